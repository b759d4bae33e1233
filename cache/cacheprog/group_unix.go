//go:build unix

package cacheprog

import (
	"os/exec"
	"syscall"
)

// killAsGroup makes the end of cmd's context kill its children too, since a helper is often a script around the real one.
func killAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

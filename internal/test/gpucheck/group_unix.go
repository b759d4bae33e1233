//go:build unix

package gpucheck

import (
	"os"
	"os/exec"
	"syscall"
)

func leadGroup(c *exec.Cmd) { c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) } // they may all have ended

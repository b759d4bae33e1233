//go:build !unix

package gpucheck

import (
	"os"
	"os/exec"
)

func leadGroup(*exec.Cmd) {}

func killGroup(leader *os.Process) { _ = leader.Kill() } // it may have ended

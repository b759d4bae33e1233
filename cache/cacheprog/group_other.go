//go:build !unix

package cacheprog

import "os/exec"

// killAsGroup has no process groups to use here. A helper's children are left to see the end of their input.
func killAsGroup(*exec.Cmd) {}

//go:build unix

package runner

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// mapCode returns an executable copy of code.
func mapCode(code []byte) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("mapping the compiled code: %w", err)
	}
	copy(memory, code)
	if err := unix.Mprotect(memory, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return nil, errors.Join(fmt.Errorf("making the compiled code executable: %w", err), unmapCode(memory))
	}
	return memory, nil
}

func unmapCode(memory []byte) error { return unix.Munmap(memory) }

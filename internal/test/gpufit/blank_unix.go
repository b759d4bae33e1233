//go:build unix

package gpufit

import (
	"errors"

	"golang.org/x/sys/unix"
)

// withBlank lends zeros that take no memory, as long as nothing reads them.
func withBlank(bytes int, use func([]byte) error) error {
	blank, err := unix.Mmap(-1, 0, max(1, bytes), unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return err
	}
	return errors.Join(use(blank[:bytes]), unix.Munmap(blank))
}

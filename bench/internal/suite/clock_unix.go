//go:build unix

package suite

import (
	"time"

	"golang.org/x/sys/unix"
)

// ownProcessorTime returns what all the threads of this process have used.
func ownProcessorTime() (time.Duration, error) {
	var usage unix.Rusage
	err := unix.Getrusage(unix.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}

//go:build unix

package testkit

import (
	"syscall"
	"time"
)

// CPUTime returns the processor time so far of this process, and of those that it has waited for.
func CPUTime(t T) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			t.Fatalf("%v", err)
		}
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

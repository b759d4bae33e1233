package suite

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// pin holds the process to the first few cores that it may use, until release is called.
func pin(cores int) (release func() error, err error) {
	var allowed, chosen unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, err
	}
	if allowed.Count() < cores {
		return nil, fmt.Errorf("this needs %d cores, and has %d", cores, allowed.Count())
	}
	for core := 0; chosen.Count() < cores; core++ {
		if allowed.IsSet(core) {
			chosen.Set(core)
		}
	}
	return func() error { return setAffinity(&allowed) }, setAffinity(&chosen)
}

// setAffinity sets that of every thread. One that starts meanwhile may inherit the old, so it goes on until none is new.
func setAffinity(cores *unix.CPUSet) error {
	done := map[int]bool{}
	for before := -1; before < len(done); {
		before = len(done)
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		for _, thread := range threads {
			id, err := strconv.Atoi(thread.Name())
			if err == nil {
				err = unix.SchedSetaffinity(id, cores)
			}
			if err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
			done[id] = true
		}
	}
	return nil
}

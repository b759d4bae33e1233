package main

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/aotc/aotc/examples/five/workload"
)

// memory checks that nothing accumulates over a million calls of each program.
func memory() error {
	const t, b, h = 200, 300, 400
	c := newCaller(t * b * h)
	calls := func(rounds, large int) error {
		for i := range large {
			if err := c.scanGrad(t, b, h); err != nil {
				return fmt.Errorf("large call %d: %w", i, err)
			}
		}
		for i := range rounds {
			if err := c.round(i); err != nil {
				return fmt.Errorf("round %d: %w", i, err)
			}
		}
		return nil
	}
	if err := calls(2, 2); err != nil {
		return err
	}
	// This ends any collection under way, whose workers would count as allocations.
	debug.FreeOSMemory()
	var before, after runtime.MemStats
	resident := workload.Resident()
	runtime.ReadMemStats(&before)
	if err := calls(1_000_000, 100); err != nil {
		return err
	}
	runtime.ReadMemStats(&after)
	allocations, growth := after.Mallocs-before.Mallocs, workload.Resident()-resident
	fmt.Printf("Run, on %d threads: %d allocations, and %d bytes more resident\n", runtime.GOMAXPROCS(0), allocations, growth)
	if allocations >= 10 || growth >= 1e6 {
		return errors.New("the reusable form accumulates")
	}

	c.plain = true
	var live [2]int64
	for i, rounds := range []int{1000, 100_000} {
		if err := calls(rounds, 2); err != nil {
			return err
		}
		// A pool lets go of its scratch memory after two collections.
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&after)
		live[i] = int64(after.HeapAlloc)
	}
	runtime.KeepAlive(c)
	fmt.Printf("the plain form: %d bytes more live\n", live[1]-live[0])
	if live[1]-live[0] > 64<<10 {
		return errors.New("the plain form accumulates")
	}
	return nil
}

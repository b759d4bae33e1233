package main

import (
	"errors"
	"io"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"time"
)

// stress makes calls from many goroutines, under forced collections, the profiler and the tracer.
func stress() error {
	const goroutines, t, b, h = 32, 20, 100, 400
	if err := errors.Join(pprof.StartCPUProfile(io.Discard), trace.Start(io.Discard)); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	defer trace.Stop()
	end := time.Now().Add(2 * time.Second)
	errs := make([]error, goroutines)
	var group sync.WaitGroup
	for g := range goroutines {
		group.Go(func() {
			c := newCaller(t * b * h)
			c.plain = g%2 == 0
			for i := 0; errs[g] == nil && (i < 100 || time.Now().Before(end)); i++ {
				errs[g] = deep(i%50, func() error {
					if i%20 == 0 {
						return c.scanGrad(t, b, h) // large enough for threads
					}
					return c.round(i + g)
				})
			}
		})
	}
	for time.Now().Before(end) {
		runtime.GC()
	}
	group.Wait()
	return errors.Join(errs...)
}

// deep calls f under n large frames, so that stacks grow, and collections shrink and move them.
func deep(n int, f func() error) error {
	if n == 0 {
		return f()
	}
	var frame [512]byte
	defer runtime.KeepAlive(&frame)
	return deep(n-1, f)
}

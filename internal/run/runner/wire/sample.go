//go:build unix

package wire

import (
	"bytes"
	"context"
	"encoding/gob"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/aotc/aotc/runtime/native"
)

// sampleRate is how many samples are asked for in a second of a thread's time. The system's clock may allow fewer.
const sampleRate = 1000

// ServeSampled is Serve that repeats the call under Go's profiler. What the first call prints goes to file descriptor 3.
func ServeSampled(p *native.Program, r io.Reader, w io.Writer) error {
	var start Message
	if err := gob.NewDecoder(r).Decode(&start); err != nil {
		return err
	}
	silence, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	var call native.Call
	putArguments := prepare(p.Params, start.In, nil)
	var profile bytes.Buffer
	runtime.GC()                          // so that the arguments' garbage is not collected during the calls
	runtime.SetCPUProfileRate(sampleRate) // the next line then complains on standard error, and keeps this rate
	if err := pprof.StartCPUProfile(&profile); err != nil {
		return err
	}
	defer func(own *os.File) { os.Stderr = own }(os.Stderr)
	os.Stderr = os.NewFile(3, "the user's standard error")
	var s *native.State
	samples, began, spent := new(Samples), time.Now(), processorTime()
	// Reading the clock takes as long as a small call, so the calls go in batches, which grow while they are short.
	for batch := 1; err == nil && (samples.Calls == 0 || samples.Elapsed < start.Repeat); {
		for i := 0; i < batch && err == nil; i++ {
			s = call.Begin(p)
			putArguments(s)
			err = s.Run(context.Background(), nil)
			os.Stderr = silence
		}
		samples.Calls, samples.Elapsed = samples.Calls+batch, time.Since(began)
		if samples.Elapsed < time.Millisecond {
			batch *= 2
		}
	}
	samples.Processor = processorTime() - spent
	pprof.StopCPUProfile()
	if err != nil {
		return gob.NewEncoder(w).Encode(Message{Err: err.Error(), Done: true})
	}
	entry, _ := p.Code()
	samples.Profile, samples.Entry = profile.Bytes(), uint64(entry)
	return gob.NewEncoder(w).Encode(Message{Out: take(s, p.Results), Samples: samples, Done: true})
}

// processorTime returns what all the threads of this process have used.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

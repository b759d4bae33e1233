package testkit

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/aotc/aotc/runtime/native"
)

// Cost is what one call of native code takes. It is counted, not timed.
type Cost struct {
	// Work counts the code's pauses, of which it makes one after each abi.FullTank of work, rounded up.
	Work int64
	// Memory is the bytes of scratch and results, to within 2%.
	Memory int64
}

// Times returns a cost that is larger by the given factors.
func (c Cost) Times(work, memory int64) Cost { return Cost{c.Work * work, c.Memory * memory} }

// A meter is a context that counts pauses, and ends the call when they pass a limit.
type meter struct {
	context.Context
	pauses atomic.Int64
	limit  int64
}

func (m *meter) Err() error {
	if m.pauses.Add(1) > m.limit {
		return fmt.Errorf("the call needs more than %d units of work", m.limit)
	}
	return nil
}

// Within calls the native code, and returns an error as soon as it passes a limit.
// The runtime asks the context once before it starts, so the work is at least 1.
func (p *Program) Within(limit Cost, args ...any) (work int64, err error) {
	p.t.Helper()
	call, m := p.open(0), &meter{Context: p.t.Context(), limit: limit.Work}
	defer func() { p.must(call.Close()) }()
	call.Program.MemoryLimit = limit.Memory
	_, err = call.Run(m, p.Host, Arrays(p.Export, args))
	return m.pauses.Load(), err
}

// Measure returns the cost of a call, or an error if that is beyond a limit.
func (p *Program) Measure(limit Cost, args ...any) (Cost, error) {
	p.t.Helper()
	work, err := p.Within(limit, args...)
	if err != nil {
		return Cost{}, err
	}
	tooLittle, enough := int64(0), limit.Memory
	for enough-tooLittle > enough/50+1 {
		try := max((tooLittle+enough)/2, 1)
		if tooLittle == 0 {
			try = max(enough/8, 1) // the limit may be far above the need
		}
		switch _, err := p.Within(Cost{limit.Work, try}, args...); {
		case err == nil:
			enough = try
		case errors.Is(err, native.ErrMemoryLimit):
			tooLittle = try
		default:
			return Cost{}, err
		}
	}
	return Cost{work, enough}, nil
}

package cuda

import (
	"cmp"
	"context"
	"time"

	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

const (
	// nap is the shortest sleep that Go can be relied on to give: asked for 50 µs, it takes about this long.
	nap = time.Millisecond
	// patience is the time for which a call that polls spins, as the driver's own wait does. After it, a nap adds about 1%.
	patience = 100 * nap
)

// synchronize waits for the launches, and returns the first fault.
func (c *Call) synchronize(ctx context.Context) error {
	c.polls = 0
	if c.launches == 0 {
		return nil
	}
	if err := c.wait(ctx); err != nil {
		return err
	}
	c.launches = 0
	switch {
	case c.mailbox == nil:
	case c.mailbox.cancelled():
		return ctx.Err()
	case !c.mailbox.takeRequest():
		c.running = true
		return nil
	}
	if err := c.readGlobals(ctx); err != nil {
		return err
	}
	status := c.globals[0]
	if c.running = status == plan.Running; c.running {
		return nil
	}
	record := c.control.address + (status%plan.MaxWarps)*recordBytes // of the first task that stopped
	c.request = c.request[:plan.RecordWords]
	if err := c.read(ctx, record, bytesOf(c.request)); err != nil {
		return err
	}
	if c.request[0] == abi.Grow {
		return errGrow
	}
	return c.state.Serve(nil, c.request)
}

// mustPoll reports whether the call can be cancelled only by its own goroutine, which must then stay out of the driver's waits.
func (c *Call) mustPoll(ctx context.Context) bool { return c.mailbox == nil && ctx.Done() != nil }

// wait returns when the launches have ended. It stops them if the call is cancelled.
func (c *Call) wait(ctx context.Context) error {
	if ctx.Err() == nil && !c.mustPoll(ctx) {
		return c.state.Fault(c.stream.Wait())
	}
	for start := time.Now(); ctx.Err() == nil; {
		if idle, err := c.stream.Idle(); idle || err != nil {
			return c.state.Fault(err)
		}
		if time.Since(start) > patience {
			time.Sleep(nap)
		}
	}
	return cmp.Or(c.state.Fault(c.abandon()), ctx.Err())
}

// abandon stops the launches, and waits until they have let go of the call's memory.
func (c *Call) abandon() error {
	c.launches = 0
	if c.mailbox != nil {
		c.mailbox.cancel() // first, since the driver may be blocked
	}
	if err := c.stream.Interrupt(c.globalsAddress()); err != nil {
		return err
	}
	return c.stream.Wait()
}

// readGlobals brings the host's copy of the global words up to date. No kernel is running.
func (c *Call) readGlobals(ctx context.Context) error {
	if !c.stale {
		return nil
	}
	c.stale = false
	return c.read(ctx, c.globalsAddress(), bytesOf(c.globals))
}

// resetStatus lets kernels run, for the first time or after some have stopped.
func (c *Call) resetStatus() error {
	if c.running {
		return nil
	}
	c.globals[0], c.globals[c.program.Plan.Globals+plan.Cancel] = plan.Running, plan.Running
	err := c.stream.Write(c.globalsAddress(), bytesOf(c.globals))
	c.running = err == nil
	return c.state.Fault(err)
}

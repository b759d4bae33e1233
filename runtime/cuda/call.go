package cuda

import (
	"cmp"
	"context"
	"errors"
	"unsafe"

	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/cuda/plan"
	"github.com/aotc/aotc/runtime/internal/engine"
	"github.com/aotc/aotc/runtime/native"
	"github.com/aotc/aotc/runtime/tensor"
)

// Call owns the memory for calls of one program on one device. Its zero value is
// ready. It is for generated code, which puts arguments and takes results with package native.
type Call struct {
	host    native.Call
	program *Program
	closed  bool

	// These are set by the first Run.
	device   *Device
	resource *resource // the stream's and the mailbox's
	stream   driver.Stream
	mailbox  *mailbox // nil if the plan or the driver has none
	control  block    // the records, the global words, and a mailbox for a driver that has none
	memory
	machine

	// These are set while it runs.
	state    *engine.Remote
	kernels  []driver.Kernel
	resident bool
	holding  []*resource
}

// Begin starts a call of p, which must be the same each time.
func (c *Call) Begin(p *Program) *native.State {
	c.program = p
	return c.host.Begin(p.Interface)
}

// PutArray is for generated code. It gives a call its next argument.
func PutArray[T tensor.Element](s *native.State, a *Array[T]) {
	var shape []int
	if a != nil {
		shape = a.shape
	}
	(*engine.Remote)(s).PutHandle(unsafe.Pointer(a), shape)
}

// TakeArray is for generated code. It takes a call's next result.
func TakeArray[T tensor.Element](c *Call, s *native.State) *Array[T] {
	return (*Array[T])(&c.results[(*engine.Remote)(s).TakeHandle()].array)
}

// Run runs a call whose arrays are on the host. It calls host as [native.State.Run] does.
func (c *Call) Run(ctx context.Context, m *Module, s *native.State, host func(callback int) error) error {
	return c.run(ctx, m, (*engine.Remote)(s), host, false)
}

// RunOnDevice runs a call whose arguments and results, but for scalars, are Arrays.
func (c *Call) RunOnDevice(ctx context.Context, m *Module, s *native.State, host func(callback int) error) error {
	return c.run(ctx, m, (*engine.Remote)(s), host, true)
}

func (c *Call) run(ctx context.Context, m *Module, s *engine.Remote, host func(int) error, resident bool) error {
	return s.Run(ctx, resident, func() error {
		if err := c.accept(m); err != nil {
			return s.Fault(err)
		}
		if err := m.device.enter(); err != nil {
			return s.Fault(err)
		}
		defer m.device.leave()
		c.state, c.kernels, c.resident = s, m.kernels[c.program], resident
		defer c.end()
		if err := c.start(ctx, m); err != nil {
			return s.Fault(err)
		}
		if err := c.placeArguments(ctx); err != nil {
			return err
		}
		c.placeConstants(m)
		if err := c.placeResults(ctx); err != nil {
			return err
		}
		if err := c.execute(ctx, host); err != nil {
			return err
		}
		return c.collect(ctx)
	})
}

func (c *Call) accept(m *Module) error {
	switch {
	case c.closed:
		return errors.New("the call is closed")
	case m == nil:
		return errors.New("the module is nil")
	case m.kernels[c.program] == nil:
		return errors.New("the module did not come from this package's Load")
	case c.device != nil && c.device != m.device:
		return errors.New("this call has run on another device; use one call for each")
	}
	return nil
}

const recordBytes = 8 * plan.RecordWords

func (c *Call) globalsAddress() uint64 { return c.control.address + plan.MaxWarps*recordBytes }

// mailboxAddress serves a plan.Mailbox.
func (c *Call) mailboxAddress() uint64 {
	if c.mailbox != nil {
		return c.mailbox.address
	}
	return c.globalsAddress() + 8*uint64(c.program.Plan.Globals)
}

// start finds what every call needs.
func (c *Call) start(ctx context.Context, m *Module) (err error) {
	if c.device == nil {
		if err := c.settleOn(m.device); err != nil {
			return err
		}
	}
	if err := cmp.Or(about("the module", c.hold(m.resource)), c.hold(c.resource)); err != nil {
		return err
	}
	if c.control.bytes == 0 {
		if c.control, err = c.device.alloc(plan.MaxWarps*recordBytes + 8*int64(len(c.globals))); err != nil {
			return err
		}
	}
	c.depth = 0
	if c.mailbox != nil {
		c.mailbox.open(ctx)
	}
	return nil
}

// settleOn makes what the call keeps for as long as it is open.
func (c *Call) settleOn(d *Device) error {
	stream, err := d.driver.NewStream()
	if err != nil {
		return err
	}
	p := c.program
	if usesOp(&p.Plan, plan.Mailbox) {
		c.mailbox = newMailbox(d.driver)
	}
	mailbox := c.mailbox // the device must not keep the whole call alive
	c.device, c.stream, c.resource = d, stream, d.own(func() error { return cmp.Or(stream.Close(), mailbox.free()) })
	c.memory, c.machine = newMemory(p.Interface, d.driver.Card()), newMachine(&p.Plan)
	return nil
}

// hold keeps r open until the call ends.
func (c *Call) hold(r *resource) error {
	err := c.device.hold(r)
	if err == nil {
		c.holding = append(c.holding, r)
	}
	return err
}

// end runs also when the host panics.
func (c *Call) end() {
	if c.launches > 0 {
		// Only a fault of the driver's leaves launches behind, and that is being reported.
		_ = c.abandon()
	}
	if c.mailbox != nil {
		c.mailbox.shut()
	}
	for _, r := range c.holding {
		c.device.drop(r)
	}
	c.holding = c.holding[:0]
}

// Close frees the call's memory on the card, with any results that are there.
func (c *Call) Close() error {
	var err error
	if c.device != nil {
		err = c.device.release(append(c.resources(), c.resource, c.control.resource)...)
	}
	c.closed = c.closed || !errors.Is(err, errInUse)
	return about("the call's memory", err)
}

package cuda

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/cuda/plan"
	"github.com/aotc/aotc/runtime/native"
)

// callback serves a Callback or a Replay, on copies of its arrays.
func (c *Call) callback(ctx context.Context, host func(int) error, step *plan.Step) error {
	if err := cmp.Or(c.synchronize(ctx), ctx.Err()); err != nil {
		return err
	}
	cb := &c.program.Interface.Callbacks[step.N]
	in, args := cb.In, step.Args
	c.request = append(c.request[:0], abi.Callback, uint64(step.N))
	if step.Op == plan.Replay {
		c.request[0] = abi.Replay
		c.request, in, args = append(c.request, c.registers[args[0]]), nil, args[1:]
	}
	for i, a := range in {
		if err := c.read(ctx, c.registers[args[i]], c.stage(i, a)); err != nil {
			return err
		}
	}
	for i, a := range cb.Out {
		c.stage(len(in)+i, a)
	}
	for _, words := range c.staged[:len(args)] {
		c.request = append(c.request, uint64(uintptr(unsafe.Pointer(unsafe.SliceData(words)))))
	}
	if err := c.state.Serve(host, c.request); err != nil {
		return err
	}
	for i, a := range cb.Out {
		if err := c.write(ctx, c.registers[args[len(in)+i]], c.stage(len(in)+i, a)); err != nil {
			return err
		}
	}
	return nil
}

// stage returns the host's memory for a callback's array number i.
func (c *Call) stage(i int, a native.Array) []byte { return c.stageBytes(i, int(c.state.Bytes(a))) }

// stageBytes returns the host's memory for a request's array number i.
func (c *Call) stageBytes(i, bytes int) []byte {
	for len(c.staged) <= i {
		c.staged = append(c.staged, nil)
	}
	words := (bytes + 7) / 8
	c.staged[i] = slices.Grow(c.staged[i][:0], words)[:words]
	return bytesOf(c.staged[i])[:bytes]
}

package cuda

import (
	"cmp"
	"context"

	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// requestFor returns one of package abi's requests, with a step's number and operands.
func (c *Call) requestFor(kind uint64, step *plan.Step) []uint64 {
	c.request = append(c.request[:0], kind, uint64(step.N))
	for _, arg := range step.Args {
		c.request = append(c.request, c.registers[arg])
	}
	return c.request
}

// place serves a plan.Place. It waits for the card only if the result's block must grow.
func (c *Call) place(ctx context.Context, step *plan.Step) (uint64, error) {
	bytes, err := c.state.Place(c.requestFor(abi.Place, step), c.resident)
	if err != nil {
		return 0, cmp.Or(c.synchronize(ctx), err) // a check that failed on the card may be the cause
	}
	return c.placeResult(ctx, int(step.N), bytes)
}

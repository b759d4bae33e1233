package cuda

import (
	"cmp"
	"context"
	"unsafe"

	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/cuda/plan"
	"github.com/aotc/aotc/runtime/internal/printout"
)

// print serves a Print, on copies of its arrays.
func (c *Call) print(ctx context.Context, step *plan.Step) error {
	if err := cmp.Or(c.synchronize(ctx), ctx.Err()); err != nil {
		return err
	}
	c.request = append(c.request[:0], abi.Print, uint64(step.N))
	args := step.Args
	for i, piece := range c.program.Interface.Prints[step.N] {
		if piece.DType == "" {
			continue
		}
		bytes := uint64(printout.ElementBytes(piece.DType))
		for _, size := range args[:piece.Rank] {
			c.request, bytes = append(c.request, c.registers[size]), bytes*c.registers[size]
		}
		elements := c.stageBytes(i, int(bytes))
		if err := c.read(ctx, c.registers[args[piece.Rank]], elements); err != nil {
			return err
		}
		c.request, args = append(c.request, uint64(uintptr(unsafe.Pointer(unsafe.SliceData(elements))))), args[piece.Rank+1:]
	}
	return c.state.Serve(nil, c.request)
}

package cuda

import (
	"context"
	"errors"
	"math/bits"

	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

const (
	// maxPolled is less than the driver queues. A launch into a full queue blocks, which a call that must poll cannot afford.
	maxPolled = 256
	// maxLaunches bounds the launches between two waits of any other call. Their numbers must fit a key.
	maxLaunches = 1 << 12

	// A warp's private memory is a multiple of privateUnit, and starts at firstPrivate.
	privateUnit  = 256
	firstPrivate = 16 * privateUnit
	// maxPrivate is more than any card has, and small enough that sums of it do not overflow.
	maxPrivate = 1 << 56
)

// errGrow stands for a Grow, which is left in the Call's request.
var errGrow = errors.New("a kernel needs more private memory")

// launch serves a plan.Run.
func (c *Call) launch(ctx context.Context, step *plan.Step) error {
	k, tasks := &c.program.Plan.Kernels[step.N], int64(c.registers[step.Args[0]])
	if tasks <= 0 {
		return nil
	}
	// A worker is what takes a task: a warp, or a block.
	workers := min(tasks, plan.MaxWarps)
	if most := int64(plan.MaxWarps / k.Warps); k.Together && workers > most {
		workers = fewer(most + 1)
	}
	if k.Private {
		return c.launchPrivate(ctx, step, workers)
	}
	return c.enqueue(ctx, step, workers)
}

// fewer returns the largest power of two below n, which is at least 2.
func fewer(n int64) int64 { return 1 << (bits.Len64(uint64(n-1)) - 1) }

func roundDown(bytes int64) int64 { return bytes &^ (privateUnit - 1) }

// launchPrivate launches a kernel until it has had enough private memory. If that is short, it uses fewer workers.
func (c *Call) launchPrivate(ctx context.Context, step *plan.Step, workers int64) error {
	bytes, room := &c.privateBytes[step.N], c.room()
	least := int64(1)
	if k := &c.program.Plan.Kernels[step.N]; !k.Together {
		least = min(workers, int64(k.Warps)) // a kernel counts on whole blocks
	}
	most := roundDown(room / least)
	*bytes = max(0, min(max(*bytes, firstPrivate), most))
	for {
		// Half of the room is left for the scratch memory that is still to come.
		for workers > least && *bytes > room/2/workers {
			workers = max(least, fewer(workers))
		}
		err := c.reserve(ctx, &c.private, workers*(*bytes))
		if workers > least && errors.Is(err, driver.ErrNoMemory) {
			workers = max(least, fewer(workers))
			continue
		}
		if err != nil {
			if !errors.Is(err, errGrow) { // which is about an earlier kernel
				*bytes = 0 // the next call may need less
			}
			return err
		}
		if err := c.enqueue(ctx, step, workers); err != nil || c.hasty {
			return err
		}
		if err := c.synchronize(ctx); !errors.Is(err, errGrow) {
			return err
		}
		need := roundDown(int64(min(c.request[1], maxPrivate)) + privateUnit - 1)
		if need > most {
			*bytes = 0
			return c.state.OverLimit(c.limit-room+least*need, c.limit)
		}
		*bytes = min(max(need, 2*(*bytes)), most)
		if err := c.resetStatus(); err != nil {
			return err
		}
	}
}

// enqueue makes a launch, once there is room for it.
func (c *Call) enqueue(ctx context.Context, step *plan.Step, workers int64) error {
	if c.launches >= maxLaunches || c.launches >= maxPolled && c.mustPoll(ctx) {
		if err := c.synchronize(ctx); err != nil {
			return err
		}
	}
	c.launches++
	c.stale, c.running = true, false
	fixed := [plan.FixedParams]uint64{
		plan.Globals: c.globalsAddress(), plan.Records: c.control.address,
		plan.Launch: uint64(c.launches) << plan.TaskBits, plan.Tasks: c.registers[step.Args[0]],
		plan.Private: c.private.address, plan.PrivateBytes: uint64(c.privateBytes[step.N]),
	}
	c.params = append(c.params[:0], fixed[:]...)
	for _, arg := range step.Args[1:] {
		c.params = append(c.params, c.registers[arg])
	}
	k := &c.program.Plan.Kernels[step.N]
	blocks, warps := int(workers), k.Warps
	if !k.Together {
		warps = min(warps, int(workers))
		blocks = (int(workers) + warps - 1) / warps
	}
	return c.state.Fault(c.stream.Launch(c.kernels[step.N], blocks, warps*plan.WarpSize, c.params))
}

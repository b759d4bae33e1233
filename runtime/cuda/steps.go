package cuda

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// A machine is the state of a plan being run.
type machine struct {
	words, registers []uint64
	launches, polls  int     // since the last synchronisation
	privateBytes     []int64 // what a warp of each kernel is given

	globals []uint64 // as they were when last read
	stale   bool     // kernels have run since then
	running bool     // the status on the card is known to be plan.Running

	// A hasty run does not wait to see whether each kernel had enough private memory. If one had not, the whole
	// plan is run again. So it is only for a plan that can be repeated, and that has already run to its end.
	hasty, repeatable bool

	params, request []uint64
	staged          [][]uint64 // the host's copies of a callback's or a Print's arrays
}

func newMachine(p *plan.Plan) machine {
	return machine{
		registers: make([]uint64, p.Registers), globals: make([]uint64, p.Globals+plan.MailboxWords),
		privateBytes: make([]int64, len(p.Kernels)), request: make([]uint64, plan.RecordWords),
		repeatable: !usesOp(p, plan.Callback) && !usesOp(p, plan.Print),
	}
}

func usesOp(p *plan.Plan, op plan.Op) bool {
	return slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Op == op })
}

// maxPolls bounds the turns that the host's loops take after a kernel has failed.
const maxPolls = 1024

// usualMultiprocessors stands for the number that a driver does not give. It is an H100's: too many parts cost less than too few.
const usualMultiprocessors = 132

// execute runs the plan, and waits for its last launch.
func (c *Call) execute(ctx context.Context, host func(int) error) error {
	err := c.runSteps(ctx, host)
	if errors.Is(err, errGrow) {
		c.hasty = false
		err = c.runSteps(ctx, host)
	}
	c.hasty = c.repeatable && err == nil
	return err
}

func (c *Call) runSteps(ctx context.Context, host func(int) error) error {
	c.depth, c.polls = 0, 0
	err := c.resetStatus()
	steps, r := c.program.Plan.Steps, c.registers
	for next := 0; next < len(steps) && err == nil; {
		step := &steps[next]
		next++
		switch step.Op {
		case plan.Const:
			r[step.To] = uint64(step.N)
		case plan.Word:
			r[step.To] = c.words[step.N]
		case plan.Processors:
			r[step.To] = uint64(cmp.Or(max(c.device.driver.Card().Multiprocessors, 0), usualMultiprocessors))
		case plan.Mailbox:
			r[step.To] = c.mailboxAddress()
		case plan.Select:
			if r[step.Args[0]] != 0 {
				r[step.To] = r[step.Args[1]]
			} else {
				r[step.To] = r[step.Args[2]]
			}
		case plan.Jump, plan.JumpUnless:
			if step.Op == plan.Jump || r[step.Args[0]] == 0 {
				next = int(step.N)
			}
		case plan.Poll:
			if c.polls++; c.polls >= maxPolls || ctx.Err() != nil {
				err = cmp.Or(c.synchronize(ctx), ctx.Err())
			}
		case plan.Alloc:
			r[step.To], err = c.push(ctx, int64(r[step.Args[0]]))
		case plan.Release:
			c.depth--
		case plan.Run:
			err = c.launch(ctx, step)
		case plan.Fetch:
			if err = c.synchronize(ctx); err == nil {
				err = c.readGlobals(ctx)
			}
			r[step.To] = c.globals[step.N]
		case plan.TooLarge:
			err = cmp.Or(c.synchronize(ctx), c.serve(abi.TooLarge, 0))
		case plan.Callback:
			err = c.callback(ctx, host, step)
		case plan.Replay:
			err = c.callback(ctx, nil, step)
			r[step.To] = c.request[0]
		case plan.Print:
			err = c.print(ctx, step)
		case plan.Place:
			r[step.To], err = c.place(ctx, step)
		case plan.Announce:
			err = c.state.Serve(nil, c.requestFor(abi.Announce, step))
		case plan.Record:
			err = c.serve(abi.Record, 0)
			r[step.To] = c.request[0]
		case plan.Recorded:
			err = c.serve(abi.Recorded, 0)
		case plan.Forget:
			err = c.serve(abi.Forget, r[step.Args[0]])
		default:
			r[step.To] = uint64(apply(step.Op, int64(r[step.Args[0]]), int64(r[step.Args[len(step.Args)-1]])))
		}
	}
	if err != nil {
		return err
	}
	return c.synchronize(ctx)
}

// serve makes a request that touches no array, and so need not wait for the card.
func (c *Call) serve(kind, operand uint64) error {
	c.request = append(c.request[:0], kind, operand)
	return c.state.Serve(nil, c.request)
}

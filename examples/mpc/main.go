// Mpc swings up a pole on a cart, and balances it, by model-predictive control. The track is
// short, and the cart's speed and the force on it are limited.
//
// It shows a constrained solver in a control loop. In every period one compiled call finds the
// cheapest trajectory that obeys the equations of motion and the limits, starting from the last
// period's, and the cart is given its first force. The call allocates nothing, so the loop gives
// the garbage collector no work. It prints and plots the motion of a simulated cart, and gives
// the median and worst time to plan. Run it with
//
//	make example NAME=mpc
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/aotc/aotc/examples/mpc/model/modelgen"
	"github.com/aotc/aotc/frontend/opt"
)

const (
	horizon = 20  // periods that a plan looks ahead
	maxIter = 100 // bounds the time that a plan can take
)

// limits are the real cart's. Plans keep a margin from those on the state, since their model is not exact.
var (
	limits  = modelgen.Limits{X: 0.5, V: 2, Force: 10}
	planned = modelgen.Limits{X: limits.X - 0.01, V: limits.V - 0.05, Force: limits.Force}
)

var hanging = modelgen.State{Angle: math.Pi}

// A record is what happened in one period.
type record struct {
	state   modelgen.State
	force   float64
	iters   int64
	solved  bool // or else the force is from an earlier plan
	latency time.Duration
}

// A controller keeps its plan, and all its memory, from one period to the next.
type controller struct{ call modelgen.ControlCall }

// firstGuess stays in a state. It pushes a little, since a hanging pole gives the solver no reason to choose a side.
func firstGuess(s modelgen.State) modelgen.Plan {
	steady := func(x float64) []float64 { return slices.Repeat([]float64{x}, horizon) }
	return modelgen.Plan{
		Trajectory:  modelgen.Trajectory{X: steady(s.X), V: steady(s.V), Angle: steady(s.Angle), Spin: steady(s.Spin), Force: steady(1)},
		Multipliers: make([]float64, 4*horizon),
	}
}

// newController makes two plans. A Call has two sets of results, so it is then warm.
func newController(ctx context.Context, now modelgen.State) (*controller, error) {
	var c controller
	c.call.Plan = firstGuess(now)
	for range 2 {
		if err := c.call.Run(ctx, now, c.call.Plan, planned, maxIter); err != nil {
			return nil, err
		}
	}
	return &c, nil
}

// drive controls the cart from a state, for as many periods as there are records to fill.
func (c *controller) drive(ctx context.Context, now modelgen.State, records []record) error {
	for i := range records {
		start := time.Now()
		if err := c.call.Run(ctx, now, c.call.Plan, planned, maxIter); err != nil {
			return err
		}
		records[i] = record{now, c.call.Plan.Trajectory.Force[0], c.call.Iters, c.call.Status == opt.Converged, time.Since(start)}
		now = advance(now, records[i].force, friction)
		if (i+1)%knockEvery == 0 {
			now.Spin += knock
		}
	}
	return nil
}

func main() {
	log.SetFlags(0)
	file := flag.String("plot", "../bin/mpc.png", "the PNG, SVG or PDF `file` to draw, if any")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *file); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, plot string) error {
	c, err := newController(ctx, hanging)
	if err != nil {
		return err
	}
	records := make([]record, 2000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := c.drive(ctx, hanging, records); err != nil {
		return err
	}
	runtime.ReadMemStats(&after)

	text := motion(records[:101]) + summary(records, after.Mallocs-before.Mallocs)
	if plot != "" {
		// This takes in the first knock.
		if err := draw(plot, records[:knockEvery*3/2]); err != nil {
			return err
		}
		text += "plotted in " + plot + "\n"
	}
	_, err = io.WriteString(w, text)
	return err
}

// motion is a table of every fifth record.
func motion(records []record) string {
	table := []byte("time (s)  cart (m)  speed (m/s)  pole (°)  force (N)  iterations\n")
	for i := 0; i < len(records); i += 5 {
		r := records[i]
		table = fmt.Appendf(table, "%8.2f %9.2f %12.2f %9.1f %10.2f %11d\n", float64(i)*period, r.state.X, r.state.V, degrees(r.state.Angle), r.force, r.iters)
	}
	return string(table)
}

func summary(records []record, allocations uint64) string {
	sorted := slices.SortedFunc(slices.Values(records), func(a, b record) int { return cmp.Compare(a.latency, b.latency) })
	unsolved := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.solved })
	return fmt.Sprintf("\n%d plans, %d of them unsolved, with %d allocations: median %v, worst %v\n",
		len(records), len(unsolved), allocations, sorted[len(sorted)/2].latency, sorted[len(sorted)-1].latency)
}

// degrees returns an angle as from -180 to 180.
func degrees(angle float64) float64 { return math.Remainder(angle*180/math.Pi, 360) }

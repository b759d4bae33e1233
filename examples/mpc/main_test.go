package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/examples/mpc/model/modelgen"
	"github.com/aotc/aotc/frontend/opt"
)

func TestThePoleIsSwungUpAndStaysUpWithinTheLimits(t *testing.T) {
	c, err := newController(t.Context(), hanging)
	if err != nil {
		t.Fatal(err)
	}
	records := make([]record, 3*knockEvery)
	if err := c.drive(t.Context(), hanging, records); err != nil {
		t.Fatal(err)
	}
	var most modelgen.Limits
	for i, r := range records {
		most = modelgen.Limits{X: max(most.X, math.Abs(r.state.X)), V: max(most.V, math.Abs(r.state.V)), Force: max(most.Force, math.Abs(r.force))}
		tilt, settled := math.Abs(degrees(r.state.Angle)), i%knockEvery > knockEvery*3/4
		if !r.solved || !(i < 60 || tilt < 20) || settled && !(tilt < 0.1 && math.Abs(r.state.X) < 0.01) {
			t.Fatalf("period %d is %+v", i, r)
		}
	}
	for _, share := range []float64{most.X / limits.X, most.V / limits.V, most.Force / limits.Force} {
		if !(0.95 < share && share <= 1) {
			t.Fatalf("the motion reaches %+v, and should come near each of %+v, and pass none", most, limits)
		}
	}
}

func TestTheLoopDoesNotAllocate(t *testing.T) {
	ctx, records := t.Context(), make([]record, knockEvery+50)
	// AllocsPerRun calls its function once before it counts, so that call gets a controller of its own.
	var fresh []*controller
	for range 2 {
		c, err := newController(ctx, hanging)
		if err != nil {
			t.Fatal(err)
		}
		fresh = append(fresh, c)
	}
	if n := testing.AllocsPerRun(1, func() {
		if err := fresh[0].drive(ctx, hanging, records); err != nil {
			t.Error(err)
		}
		fresh = fresh[1:]
	}); n != 0 {
		t.Errorf("%d periods made %v allocations", len(records), n)
	}
}

// simulate applies forces to the simulated cart, which has its own equations and integrator. It returns
// the model's objective, and the share of its limit that each place, speed and force takes.
func simulate(s modelgen.State, forces []float64) (cost float64, shares []float64) {
	for _, force := range forces {
		s = advance(s, force, 0)
		cost += 10*(1-math.Cos(s.Angle)) + 2*s.X*s.X + 0.1*(s.V*s.V+s.Spin*s.Spin) + 0.01*force*force
		shares = append(shares, math.Abs(s.X)/planned.X, math.Abs(s.V)/planned.V, math.Abs(force)/planned.Force)
	}
	return cost, shares
}

func TestAPlanIsAMinimumWithinTheLimits(t *testing.T) {
	plan, value, _, status, err := modelgen.Control(hanging, firstGuess(hanging), planned, 1000)
	if err != nil || status != opt.Converged {
		t.Fatalf("got the status %d, and %v", status, err)
	}
	// The two integrators differ a little, so a change must be large enough to show.
	const difference, change = 1e-3, 0.25
	least, shares := simulate(hanging, plan.Trajectory.Force)
	if most := slices.Max(shares); !(most < 1+difference && math.Abs(value-least) < difference*least) {
		t.Errorf("the plan costs %v, and %v on the simulated cart, where it takes %v of a limit", value, least, most)
	}
	allowed := func(share, was float64) bool { return share <= max(was, 1-difference) }
	compared := 0
	for i, force := range plan.Trajectory.Force {
		for _, other := range []float64{force - change, force + change} {
			forces := slices.Clone(plan.Trajectory.Force)
			forces[i] = other
			if cost, changed := simulate(hanging, forces); slices.EqualFunc(changed, shares, allowed) {
				if compared++; cost < least {
					t.Errorf("force %d is %v, and %v costs %v less", i, force, other, least-cost)
				}
			}
		}
	}
	if compared < horizon/4 {
		t.Errorf("only %d changes stay within the limits", compared)
	}
}

func TestAWarmStartSavesIterations(t *testing.T) {
	tilted := modelgen.State{Angle: 0.2}
	plan, _, _, _, err := modelgen.Control(tilted, firstGuess(tilted), planned, maxIter)
	if err != nil {
		t.Fatal(err)
	}
	next := advance(tilted, plan.Trajectory.Force[0], friction)
	_, coldValue, cold, _, coldErr := modelgen.Control(next, firstGuess(next), planned, maxIter)
	_, warmValue, warm, _, warmErr := modelgen.Control(next, plan, planned, maxIter)
	if coldErr != nil || warmErr != nil || warm >= cold || !(math.Abs(warmValue-coldValue) < 1e-4) {
		t.Errorf("got %v in %d iterations from the last plan (%v), and %v in %d without (%v)", warmValue, warm, warmErr, coldValue, cold, coldErr)
	}
}

func TestACartThatCannotStopKeepsItsLastPlan(t *testing.T) {
	last := firstGuess(hanging)
	last.Trajectory.Force[1] = -7
	plan, _, _, status, err := modelgen.Control(modelgen.State{X: limits.X, V: limits.V}, last, planned, 1000)
	if err != nil || status != opt.Infeasible || plan.Trajectory.Force[0] != -7 {
		t.Errorf("got the status %d, the forces %v and the error %v", status, plan.Trajectory.Force, err)
	}
}

func TestTheReportAndThePlot(t *testing.T) {
	var report strings.Builder
	file := filepath.Join(t.TempDir(), "new", "motion.svg")
	if err := run(t.Context(), &report, file); err != nil || !strings.Contains(report.String(), "2000 plans, 0 of them unsolved") {
		t.Errorf("got %v, and\n%s", err, &report)
	}
	if picture, err := os.ReadFile(file); !strings.Contains(string(picture), "force (N)") {
		t.Errorf("the plot lacks the force: %v", err)
	}
}

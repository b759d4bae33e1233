package ode_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
)

var tight = ode.Settings{RelTol: 1e-10, AbsTol: 1e-10}

// A state decays from x[0] at the rate x[1]. At x[2] it is squared, and a supply of x[3] starts. Time runs from x[4] to x[5].
func switching(x array, stiff bool, isOn func(t, from array) array) array {
	return ode.Solve(problem{
		Slope: func(t, y array) array { return aot.Where(isOn(t, x.At(2)), x.At(3), 0).Sub(y.Mul(x.At(1))) }, Stiff: stiff,
		Stops: x.Slice(0, 2, 3), AtStop: func(_, y array) array { return y.Square() },
	}, x.At(0), x.Slice(0, 4, 6), tight).Y.At(1)
}

func switched(x array) array {
	decay := func(from, to int) array { return x.At(from).Sub(x.At(to)).Mul(x.At(1)).Exp() }
	level := x.At(3).Div(x.At(1))
	return x.At(0).Mul(decay(4, 2)).Square().Sub(level).Mul(decay(2, 5)).Add(level)
}

func TestDerivativesByASwitchingTime(t *testing.T) {
	t.Parallel()
	byEachMethod(t, func(t *testing.T, stiff bool) {
		// The stop is between the times, at 0, at the first and at the last.
		at := []vector{{2, 0.7, 1.3, 3, 0.1, 2}, {2, 0.7, 0, 3, -1, 2}, {2, 0.7, 0.5, 3, 0.5, 2}, {2, 0.7, 2, 3, 0, 2}}
		for i, isOn := range []func(t, from array) array{
			func(t, from array) array { return t.Add(1).Ge(from.Add(1)) }, // which rounds more coarsely near 0
			func(t, from array) array { return t.Gt(from) },
		}[:testkit.Amount(1, 2)] {
			if i == 1 { // and both at the first and at 0
				at = append(at, vector{2, 0.7, 0, 3, 0, 2})
			}
			solve := func(x array) array { return switching(x, stiff, isOn) }
			checkSlopes(t, 1e-8, solve, switched, at...)
			if i == 1 && stiff {
				checkCurvatures(t, 1e-7, solve, switched, at...)
			}
		}
	})
}

func TestWhichStopsApply(t *testing.T) {
	t.Parallel()
	byEachMethod(t, func(t *testing.T, stiff bool) {
		// Each stop appends its number, from 1, as a digit.
		p := testkit.Trace(t, "stops:f64[m] times:f64[k]", func(stops, times array) (_, _ array) {
			r := ode.Solve(problem{
				Slope: func(_, y array) array { return y.ZerosLike() }, Stiff: stiff,
				Stops: stops, AtStop: func(i, y array) array { return y.Mul(10).Add(i.Add(1).As(aot.F64)) },
			}, times.At(0).ZerosLike(), times, ode.Settings{})
			return r.Y, r.Status
		})
		inf := math.Inf(1)
		for _, c := range []struct{ stops, times, want vector }{
			{vector{}, vector{0, 1}, vector{0, 0}},
			{vector{0, 1, 2}, vector{0, 1, 1, 1.5, 2}, vector{1, 12, 12, 12, 123}},
			{vector{-inf, -1, 0.5, 3, inf}, vector{0, 2}, vector{0, 3}},
			{vector{1, 1, 1, math.Nextafter(1, 2)}, vector{0, 1, 2}, vector{0, 123, 1234}},
			{vector{5, 5}, vector{5}, vector{12}},
			{vector{6}, vector{5}, vector{0}},
		} {
			near(t, 0, run(t, p, c.stops, c.times), c.want, ode.Done)
		}
		for _, c := range []struct {
			stops, times vector
			message      string
		}{
			{vector{2, 1}, vector{0, 3}, "stops that are ascending"},
			{vector{nan}, vector{0, 3}, "stops that are ascending"},
			{vector{1}, vector{3, 0}, "times that are ascending"},
		} {
			if _, err := p.Native(0, c.stops, c.times); err == nil || !strings.Contains(err.Error(), c.message) || !strings.Contains(err.Error(), "stop_test.go") {
				t.Errorf("stops %v and times %v: got %v, want an error about %s", c.stops, c.times, err, c.message)
			}
		}
	})
}

func TestStopsThatMoveTogether(t *testing.T) {
	t.Parallel()
	// Two stops share the time x, and the slope jumps there once. The state at 3 is 2(x + 1) + 5(3 - x).
	p := testkit.Trace(t, "x:f64", func(x array) []array {
		return bothModes(x, func(x array) array {
			return ode.Solve(problem{
				Slope: func(t, _ array) array { return aot.Where(t.Lt(x), t.OnesLike(), 5) },
				Stops: span(x, x), AtStop: func(i, y array) array { return aot.Where(i.Eq(0), y.Add(1), y.Mul(2)) },
			}, x.ZerosLike(), x.Graph().Const(vector{0, 3}), ode.Settings{}).Y.At(1)
		})
	})
	near(t, 1e-12, run(t, p, 1), -3, -3)
}

// held is a state that is driven by each of u for a period, and is raised by each of doses at its start.
func held(u, doses, period array, stiff bool) ode.Result[array] {
	g, n := u.Graph(), u.Dim(0)
	return ode.Solve(problem{
		Slope: func(t, y array) array { return u.At(t.Div(period).As(aot.I64).Clamp(0, n.Sub(1))).Sub(y) }, Stiff: stiff,
		Stops: g.Iota(aot.F64, n).Mul(period), AtStop: func(i, y array) array { return y.Add(doses.At(i)) },
	}, period.ZerosLike(), span(period.ZerosLike(), period.Mul(n)), ode.Settings{})
}

func TestAControlThatIsHeldBetweenStops(t *testing.T) {
	t.Parallel()
	byEachMethod(t, func(t *testing.T, stiff bool) {
		type inputs struct{ u, doses, period array }
		exact := func(x inputs) array {
			y, _ := aot.Scan(x.period.ZerosLike(), [2]array{x.u, x.doses}, func(y array, row [2]array) (array, aot.None) {
				return y.Add(row[1]).Sub(row[0]).Mul(x.period.Neg().Exp()).Add(row[0]), aot.None{}
			})
			return y
		}
		p := testkit.Trace(t, "u:f64[n] doses:f64[n] period:f64", func(u, doses, period array) (_, _ array) {
			x := inputs{u, doses, period}
			got, _ := aot.Ravel(aot.Grad(x, func(x inputs) array { return held(x.u, x.doses, x.period, stiff).Y.At(1) }))
			want, _ := aot.Ravel(aot.Grad(x, exact))
			return got, want
		})
		var work []int64
		for _, n := range []int{20, 200} {
			args := []any{testkit.Random(1, n), testkit.Random(2, n), 0.1}
			got := native(t, p, args...)
			near(t, 1e-7, got[:1], got[1])
			if testkit.IsLong() {
				interpret(t, p, args...)
				work = append(work, p.Work)
			}
		}
		if len(work) > 0 && work[1] > 11*work[0] {
			t.Errorf("ten times the stops take %.1f times the work", float64(work[1])/float64(work[0]))
		}
	})
}

func TestEventsAndStopsTogether(t *testing.T) {
	t.Parallel()
	byEachMethod(t, func(t *testing.T, stiff bool) {
		// A tank drains at the rate x[0], is filled to 1 when it is empty, and is halved at x[1]. The second element counts fillings.
		last := func(x array) array {
			return ode.Solve(problem{
				Slope: func(_, y array) array { return y.ZerosLike().Set(x.At(0).Neg(), 0) }, Stiff: stiff,
				Event: func(_, y array) array { return y.At(0) }, Jump: func(_, y array) array { return y.Add(1) },
				Stops: x.Slice(0, 1, 2), AtStop: func(_, y array) array { return y.Set(y.At(0).Mul(0.5), 0) },
			}, x.Graph().Const(vector{1, 0}), x.Graph().Const(vector{0, 2.5}), tight).Y.At(1).Sum()
		}
		exact := func(x array) array { // for a filling on each side of the stop
			return aot.Sub(2, x.At(0).Mul(x.At(1))).Mul(0.5).Sub(x.At(0).Mul(aot.Sub(2.5, x.At(1)))).Add(1 + 2)
		}
		checkSlopes(t, 1e-9, last, exact, vector{1, 1.5}, vector{0.9, 1.2})
	})
}

func TestAProblemThatIsIllFormed(t *testing.T) {
	t.Parallel()
	same := func(_, y array) array { return y }
	for message, change := range map[string]func(p *problem, v array){
		"has no Slope":                                    func(p *problem, _ array) { p.Slope = nil },
		"a Jump but no Event":                             func(p *problem, _ array) { p.Jump = same },
		"AtStop but no Stops":                             func(p *problem, _ array) { p.AtStop = same },
		"Event must give one f64, not f64[n]":             func(p *problem, _ array) { p.Event = same },
		"Event must give one f64, not bool":               func(p *problem, _ array) { p.Event = func(t, _ array) array { return t.Lt(1) } },
		"the stops must be a vector of f64, not f64":      func(p *problem, v array) { p.Stops = v.Sum() },
		"the stops must be a vector of f64, not f32[n]":   func(p *problem, v array) { p.Stops = v.As(aot.F32) },
		"the state has f64[n] where AtStop's result has ": func(p *problem, v array) { p.Stops, p.AtStop = v, func(_, y array) array { return y.Sum() } },
	} {
		err := testkit.BuildError("v:f64[n]", func(v array) array {
			p := problem{Slope: same}
			change(&p, v)
			return ode.Solve(p, v, v, ode.Settings{}).Y
		})
		if err == nil || !strings.Contains(err.Error(), message) || !strings.Contains(err.Error(), "stop_test.go") {
			t.Errorf("got %v, want an error that says %q", err, message)
		}
	}
}

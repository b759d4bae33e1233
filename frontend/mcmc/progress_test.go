package mcmc_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// chains runs one for each row of data, whose Progress is report if that is not nil.
func chains(data array, s mcmc.Settings, report func(chain, done, total array)) mcmc.Result[array] {
	return aot.Vmap([2]array{data.Graph().Iota(aot.I64, data.Dim(0)), data}, func(x [2]array) mcmc.Result[array] {
		if report != nil {
			s.Progress = func(done, total array) { report(x[0], done, total) }
		}
		return shifted(random.Fold(keyFor(data), x[0]), x[1], s)
	})
}

func callBack(chain, done, total array) {
	aot.Callback("Progress", aot.Stack(0, chain, done, total), aot.None{})
}

// A watchful context is cancelled once the running code has looked at it so many times.
type watchful struct {
	context.Context
	left atomic.Int64
}

func (w *watchful) Err() error {
	if w.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestProgressAndCancelling(t *testing.T) {
	t.Parallel()
	trace := func(report func(chain, done, total array)) *testkit.Program {
		return testkit.Trace(t, "data:f64[c,n] warmup draws every", func(data array, warmup, draws, every aot.Dim) mcmc.Result[array] {
			return chains(data, mcmc.Settings{Warmup: warmup, Draws: draws, ProgressEvery: every}, report)
		})
	}
	loud, quiet, data := trace(callBack), trace(nil), testkit.Random(1, 2, 3)
	wantThreads(t, loud)
	for _, c := range []struct {
		warmup, draws, every int
		want                 vector
	}{
		{150, 100, 100, vector{100, 200, 250}},
		{2, 1, 1, vector{1, 2, 3}},
		{30, 0, 15, vector{15, 30}},
		{0, 0, 100, vector{0}},
		{30, 10, 1 << 40, vector{40}},
	} {
		var got, want []vector
		loud.Host = func(_ int, in, _ []testkit.Value) error {
			got = append(got, testkit.Floats(in[0]))
			return nil
		}
		for _, done := range c.want {
			want = append(want, vector{0, done, slices.Max(c.want)}, vector{1, done, slices.Max(c.want)})
		}
		with, without := run(t, loud, data, c.warmup, c.draws, c.every), run(t, quiet, data, c.warmup, c.draws, c.every)
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got the reports %v, want %v", got, want)
		}
		if !slices.EqualFunc(ir.Map(with, testkit.Floats), ir.Map(without, testkit.Floats), slices.Equal) {
			t.Errorf("%v: reporting changes the results from %v to %v", c, without, with)
		}
	}

	const forever = 1 << 50
	stop := errors.New("enough")
	loud.Host = func(int, []testkit.Value, []testkit.Value) error { return stop }
	if _, err := try(loud, data, forever, 1, 100); !errors.Is(err, stop) {
		t.Errorf("the host's error became %v", err)
	}
	// The code looks at its context far more often than it reports.
	for _, p := range []*testkit.Program{loud, quiet} {
		ctx := &watchful{Context: t.Context()}
		ctx.left.Store(10)
		_, err := p.Load(testkit.Variants()-1).Run(ctx, loud.Host, testkit.Arrays(p.Export, []any{data, forever, 1, 100_000}))
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call gave %v", err)
		}
	}
}

func TestProgressMayPrint(t *testing.T) {
	p := testkit.Trace(t, "data:f64[c,2]", func(data array) array {
		return chains(data, mcmc.Settings{Warmup: 3, Draws: 3, ProgressEvery: 2}, func(chain, done, total array) {
			aot.Cond(done.Gt(2), func() aot.None {
				aot.Print("at", []any{chain, done, total})
				return aot.None{}
			}, func() aot.None { return aot.None{} })
		}).Draws
	})
	wantThreads(t, p)
	const want = "at: [0, 4, 6]\nat: [1, 4, 6]\nat: [0, 6, 6]\nat: [1, 6, 6]\n"
	if got := testkit.Stderr(t, func() { interpret(t, p, testkit.Random(1, 2, 2)) }); got != want {
		t.Errorf("printed %q, want %q", got, want)
	}
}

func TestProgressBesideOtherCallbacks(t *testing.T) {
	t.Parallel()
	s := mcmc.Settings{Warmup: 2, Draws: 2, ProgressEvery: 2}
	ask := func(x array) array { return aot.Callback("Ask", x.Graph().Zeros(aot.I64, 3), x.Graph().Zeros(aot.F64)) }
	for name, c := range map[string]struct {
		f    func(data array) array
		want string
	}{
		"one that has a result keeps the chains in order": {func(data array) array {
			return chains(data, s, func(chain, done, total array) {
				callBack(chain, done, total)
				ask(done)
			}).Gradients.Sum().Gt(0).As(aot.F64).Mul(7)
		}, "[[0 2 4] [0 0 0] [0 4 4] [0 0 0] [1 2 4] [0 0 0] [1 4 4] [0 0 0]]"},
		"a derivative around them makes each once": {func(data array) array {
			return aot.Grad(data.Sum(), func(x array) array {
				moved := aot.StopGradient(chains(data.Add(x), s, callBack).Gradients.Sum().Gt(0).As(aot.F64))
				return x.Mul(moved).Mul(ask(x))
			})
		}, "[[0 2 4] [1 2 4] [0 4 4] [1 4 4] [0 0 0]]"},
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.Trace(t, "data:f64[c,2]", c.f)
			var got []vector
			p.Host = func(_ int, in, out []testkit.Value) error {
				if got = append(got, testkit.Floats(in[0])); len(out) > 0 {
					out[0].Data[0] = testkit.Array(ir.F64, 7).Data[0]
				}
				return nil
			}
			for _, call := range []func(*testing.T, *testkit.Program, ...any) []testkit.Value{interpret, run}[:testkit.Amount(1, 2)] {
				got = nil
				if testkit.Expect(t, call(t, p, testkit.Random(1, 2, 2)), 7); fmt.Sprint(got) != c.want {
					t.Errorf("the host got %v, want %s", got, c.want)
				}
			}
		})
	}
}

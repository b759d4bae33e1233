package native_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/randprog"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

// TestRandomPrograms checks the whole compiler. It is in this package so that it can
// put guard pages around scratch memory. It is seeded unless given -rapid.seed.
func TestRandomPrograms(t *testing.T) {
	// Unless given a number, the quick tests take the first few of rapid's usual 100 programs.
	checks, given := flag.Lookup("rapid.checks"), false
	flag.Visit(func(f *flag.Flag) { given = given || f == checks })
	if !given && !testkit.IsLong() {
		if err := checks.Value.Set("10"); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = checks.Value.Set(checks.DefValue) })
	}
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	programs, kinked, ran := 0, 0, map[testkit.Platform]int{}
	rapid.Check(t, func(t *rapid.T) {
		program := randprog.Draw(t)
		t.Log(program)
		if programs++; !checkProgram(t, program, ran) {
			kinked++
		}
	})
	t.Logf("%d programs; finite differences were left out of %d; on other platforms: %v", programs, kinked, ran)
	if programs >= 100 && ran[testkit.Go] == 0 && len(testkit.ExtraPlatforms()) == 0 {
		t.Error("no program ran as plain Go")
	}
	if kinked*10 > programs {
		t.Errorf("finite differences were left out of %d of %d programs", kinked, programs)
	}
}

// checkProgram reports whether finite differences could be used at every size. It counts the platforms in ran.
func checkProgram(t *rapid.T, program randprog.Program, ran map[testkit.Platform]int) (smooth bool) {
	loss := func(index aot.Array, plain bool) func(randprog.Inputs) aot.Array {
		return func(in randprog.Inputs) aot.Array {
			y := program.Apply(in, index, plain)
			return y.Mul(y.Mul(0.25).Add(1)).Sum()
		}
	}
	const signature = "in index:i64[n] direction"
	all := func(plain bool) *testkit.Program {
		return testkit.Trace(t, signature, func(in randprog.Inputs, index aot.Array, direction randprog.Inputs) (value, slope aot.Array, grad randprog.Inputs) {
			_, slope = aot.JVP(in, direction, loss(index, plain))
			value, grad = aot.ValueAndGrad(in, loss(index, plain))
			return value, slope, grad
		})
	}
	p, plain := all(false), all(true)
	along := testkit.Trace(t, signature+" h:f64", func(in randprog.Inputs, index aot.Array, direction randprog.Inputs, h aot.Array) aot.Array {
		return loss(index, false)(aot.MapTree(func(v ...aot.Array) aot.Array { return v[0].Add(v[1].Mul(h)) }, in, direction))
	})
	seed := rapid.Uint64().Draw(t, "seed")
	variant := int(seed*0x9e3779b97f4a7c15>>63) % testkit.Variants()

	smooth = true
	edge := func(name string) int { return rapid.SampledFrom([]int{0, 1, 2, 3, 4, 8}).Draw(t, name) }
	sizes := [][2]int{{edge("n"), edge("m")}, {3, 11}, {9, 2}}
	// Small constant sizes are unrolled, and let divergent elements share a vector.
	p.Cases = []ir.Case{[]ir.Case{{"n": 3}, {"m": 2}, {"m": 2}, {"n": int64(sizes[0][0]), "m": int64(sizes[0][1])}}[seed*0x9e3779b97f4a7c15>>40%4]}
	p.KeepCalls = seed*0x9e3779b97f4a7c15>>10%4 > 0 // most of these callees are small enough to inline
	p.ShrinkTiles(4)
	platforms := testkit.ExtraPlatforms()
	if len(platforms) == 0 { // each is slow to build, so they share a part of the programs
		platforms = map[uint64][]testkit.Platform{0: {testkit.Go}, 1: {testkit.Go}, 2: testkit.Available(testkit.NEON)}[seed*0x9e3779b97f4a7c15>>20%12]
	}
	for _, platform := range platforms {
		ran[platform]++
	}
	for i, size := range sizes {
		args, direction := randomArguments(seed+uint64(i)*100, size[0], size[1])
		must := func(results []interp.Array, err error) []interp.Array {
			if err != nil {
				t.Fatalf("sizes %v: %v", size, err)
			}
			return results
		}
		want := must(p.Interpret(passes.Expanded, args...))
		scale := scaleOf(want)
		if math.IsNaN(scale) || math.IsInf(scale, 0) {
			t.Fatalf("sizes %v: a result is not finite: %v", size, ir.Map(want, testkit.Floats))
		}
		same := func(what string, got []interp.Array) {
			if err := compareAll(got, want); err != nil {
				t.Fatalf("sizes %v: %s, %v", size, what, err)
			}
		}
		guard(t, p, (seed+uint64(i))%2 == 0)
		compiled := must(p.Native(variant, args...))
		same("compiled against interpreted", compiled)
		for _, platform := range platforms {
			got := must(p.On(platform, args...))
			same(string(platform)+" against interpreted", got)
			for j := range got {
				if err := testkit.Compare(got[j], compiled[j], 0); err != nil && platform.Native() {
					t.Fatalf("sizes %v: %s against this machine, result %d: %v", size, platform, j, err)
				}
			}
		}
		same("PTX against interpreted", must(p.OnGPU(args...)))
		if program.HasPlainForm {
			same("loops and Go's calls against Vmap and aot.Call", must(plain.Interpret(passes.Expanded, args...)))
		}

		value, forward, reverse := testkit.Floats(want[0])[0], testkit.Floats(want[1])[0], 0.0
		for j, g := range slices.Concat(ir.Map(want[2:], testkit.Floats)...) {
			reverse += g * direction[j]
		}
		if math.Abs(forward-reverse) > 1e-9*scale {
			t.Fatalf("sizes %v: forward mode gives %v and reverse mode %v", size, forward, reverse)
		}
		const h = 1e-7
		at := func(h float64) float64 {
			return testkit.Floats(must(along.Interpret(passes.Expanded, append(args, h)...))[0])[0]
		}
		right, left := (at(h)-value)/h, (value-at(-h))/h
		switch {
		case math.Abs(right-left) > 1e-5*scale: // the step crosses a branch
			smooth = false
		case math.Abs((right+left)/2-forward) > 1e-5*scale:
			t.Fatalf("sizes %v: the derivative is %v, but finite differences give %v and %v", size, forward, left, right)
		}
	}
	aroundAWarp(t, p, seed)
	return smooth
}

// aroundAWarp checks the PTX with an axis just short of a warp and just past one, and with several if that is quick.
func aroundAWarp(t *rapid.T, p *testkit.Program, seed uint64) {
	const quick = 40_000 // of the interpreter's work
	for _, n := range []int{31 + 2*int(seed>>1%2), 257} {
		size := [][2]int{{n, 2}, {3, n}}[seed%2]
		args, _ := randomArguments(seed, size[0], size[1])
		want, wantErr := p.Interpret(passes.Expanded, args...)
		got, err := p.OnGPU(args...)
		if err := errors.Join(wantErr, err, compareAll(got, want)); err != nil {
			t.Fatalf("sizes %v: PTX against interpreted: %v", size, err)
		}
		if p.Work > quick {
			return
		}
	}
}

// scaleOf returns the largest magnitude among some results, or 1 if that is more.
func scaleOf(results []interp.Array) float64 {
	scale := 1.0
	for _, x := range slices.Concat(ir.Map(results, testkit.Floats)...) {
		scale = max(scale, math.Abs(x))
	}
	return scale
}

func compareAll(got, want []interp.Array) error {
	for i := range min(len(got), len(want)) {
		if err := testkit.CompareWithin(got[i], want[i], 1e-9*scaleOf(want)); err != nil {
			return fmt.Errorf("result %d: %w", i, err)
		}
	}
	return nil
}

// randomArguments also returns the direction as one vector.
func randomArguments(seed uint64, n, m int) (args []any, direction []float64) {
	inputs := func() (arrays []any) {
		direction = nil
		for _, shape := range [][]int{nil, {n}, {m}, {n, m}} {
			seed++
			a := testkit.Random(seed, shape...)
			arrays, direction = append(arrays, a), append(direction, testkit.Floats(a)...)
		}
		return arrays
	}
	index := ir.Map(testkit.Floats(testkit.Random(seed, n)), func(x float64) int { return int((x + 1) / 2 * float64(m+1)) })
	args = slices.Concat(inputs(), []any{index}, inputs())
	return args, direction
}

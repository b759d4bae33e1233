package mcmc

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// An orbit is a path on a normal density, which keeps all its steps and follows the definitions.
type orbit struct {
	stiffness  []float64
	step       float64
	xs, ps     [][]float64 // in order of time
	sideChecks bool        // whether halves are tested with their neighbours
}

func (o *orbit) extend(forward bool) {
	from, to, h := 0, 0, -o.step
	if forward {
		from, to, h = len(o.xs)-1, len(o.xs), o.step
	}
	x, p := slices.Clone(o.xs[from]), slices.Clone(o.ps[from])
	for i, k := range o.stiffness {
		p[i] -= k * x[i] * h / 2
		x[i] += p[i] * h
		p[i] -= k * x[i] * h / 2
	}
	o.xs, o.ps = slices.Insert(o.xs, to, x), slices.Insert(o.ps, to, p)
}

func endsTurn(ps [][]float64) bool {
	var first, last float64
	for _, p := range ps {
		for i := range p {
			first, last = first+p[i]*ps[0][i], last+p[i]*ps[len(ps)-1][i]
		}
	}
	return first <= 0 || last <= 0
}

func (o *orbit) turns(ps [][]float64) bool {
	half := len(ps) / 2
	return half > 0 && (endsTurn(ps) || o.sideChecks && (endsTurn(ps[:half+1]) || endsTurn(ps[half-1:])) || o.turns(ps[:half]) || o.turns(ps[half:]))
}

// follow doubles the orbit as the random numbers say, and returns its steps, its depth and the point drawn.
func (o *orbit) follow(uniform []float64, maxDepth int) (steps, depth int, chosen []float64) {
	weigh := func(at int) (weight float64) {
		for i, k := range o.stiffness {
			weight -= (o.ps[at][i]*o.ps[at][i] + k*o.xs[at][i]*o.xs[at][i]) / 2
		}
		return math.Exp(weight)
	}
	chosen, weight, forward := o.xs[0], weigh(0), true
	for ; depth < maxDepth && !o.turns(o.ps); depth++ {
		forward = forward != (uniform[0] < 0.5)
		var leg [][]float64
		var candidate []float64
		var legWeight float64
		for uniform = uniform[1:]; len(leg) < 1<<depth; uniform = uniform[1:] {
			o.extend(forward)
			tip := map[bool]int{true: len(o.xs) - 1}[forward]
			if legWeight += weigh(tip); uniform[0]*legWeight < weigh(tip) {
				candidate = o.xs[tip]
			}
			steps, leg = steps+1, append(leg, o.ps[tip])
			if n := len(leg); o.turns(leg[n-n&-n:]) { // the longest span that ends here
				return steps, depth, chosen
			}
		}
		if uniform[0]*weight < legWeight {
			chosen = candidate
		}
		weight, uniform = weight+legWeight, uniform[1:]
	}
	return steps, depth, chosen
}

func TestAPathIsAsItsDefinitionSays(t *testing.T) {
	t.Parallel()
	const maxDepth = 7
	p := testkit.Trace(t, "x:f64[n] momentum:f64[n] stiffness:f64[n] step:f64 seed:u64", func(x, momentum, stiffness, step, seed aot.Array) [4]aot.Array {
		g := x.Graph()
		d := dynamics{metric: unitMetric(x, false), density: func(x aot.Array) (aot.Array, aot.Array) {
			return dot(x, x.Mul(stiffness)).Mul(-0.5), x.Mul(stiffness).Neg()
		}}
		logDensity, force := d.density(x)
		p := d.follow(newPath(phase{point{x, logDensity, force}, momentum}, step, stream{seed}, table(maxDepth, mark{x, x, x})), g.Const(maxDepth))
		_, uniform := aot.Scan(stream{seed}, g.Zeros(aot.Bool, 2<<maxDepth), func(s stream, _ aot.Array) (stream, aot.Array) { return s.uniform() })
		return [4]aot.Array{p.steps, p.depth, p.whole.x, uniform}
	})
	savedBySideChecks, depths := 0, map[int]bool{}
	for seed := range uint64(400) {
		n, step := 1+int(seed%12), 0.02+float64(seed%37)/40
		x, momentum := testkit.Floats(testkit.Random(3*seed, n)), testkit.Floats(testkit.Random(3*seed+1, n))
		stiffness := ir.Map(testkit.Floats(testkit.Random(3*seed+2, n)), func(k float64) float64 { return math.Exp(k * float64(seed%5) / 4) })
		got, err := p.Native(testkit.Variants()-1, x, momentum, stiffness, step, seed)
		if err != nil {
			t.Fatal(err)
		}
		follow := func(sideChecks bool) (int, int, []float64) {
			return (&orbit{stiffness, step, [][]float64{x}, [][]float64{momentum}, sideChecks}).follow(testkit.Floats(got[3]), maxDepth)
		}
		steps, depth, chosen := follow(true)
		testkit.Expect(t, got[:3], steps, depth, chosen)
		if plain, _, _ := follow(false); plain > steps {
			savedBySideChecks++
		}
		depths[depth] = true
	}
	if savedBySideChecks < 5 || len(depths) < maxDepth {
		t.Errorf("the cases are too alike: the checks across halves end %d paths, and the depths are %v", savedBySideChecks, depths)
	}
}

func TestTheStreamIsSplitMix64(t *testing.T) {
	got, err := testkit.Trace(t, "seed:u64", func(seed aot.Array) (u [2]aot.Array) {
		s := stream{seed}
		s, u[0] = s.uniform()
		_, u[1] = s.uniform()
		return u
	}).Interpret(passes.Simplified, 0)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Expect(t, got, 0xe220a8397b1dcdaf*0x1p-64, 0x6e789e6aa1b965f4*0x1p-64)
}

func TestTheWindowsAreStans(t *testing.T) {
	p := testkit.Trace(t, "warmup:i64", func(warmup aot.Array) (bounds [7][2]aot.Array) {
		w := firstWindowOf(warmup)
		for i := range bounds {
			bounds[i], w = [2]aot.Array{w.from, w.to}, w.next()
		}
		return bounds
	})
	for warmup, want := range map[int][]float64{
		0: nil, 19: nil, 20: {3, 18}, 100: {15, 90}, 149: {22, 135}, 150: {75, 100}, 151: {75, 101}, 200: {75, 100, 150}, 299: {75, 100, 249}, 300: {75, 100, 150, 250},
		1000: {75, 100, 150, 250, 450, 950}, 2000: {75, 100, 150, 250, 450, 850, 1950},
	} {
		bounds, err := p.Interpret(passes.Simplified, warmup)
		if err != nil {
			t.Fatal(err)
		}
		var got []float64
		for w := range slices.Chunk(slices.Concat(ir.Map(bounds, testkit.Floats)...), 2) {
			if w[0] < w[1] {
				got = append(got, w...)
			}
		}
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("a warm-up of %d has windows between %v, want %v", warmup, got, want)
		}
	}
}

package mcmc_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// A target is a density under which whiten's results are independent standard normals. One program serves them all.
type target struct {
	name string
	// Each unknown is in units of its scale, and has this correlation with the one before it.
	scales      vector
	correlation float64
	bend        float64 // shifts each but the first by this times the first's square
	neck        float64 // scales each but the first by exp of this times the first
	halved      bool    // there is no density where the first is negative
}

const targetSignature = "scales:%[1]s[n] shape:%[1]s[4] seed:i64 accept:f64 warmup draws"

func (c target) args(seed int, accept float64, warmup, draws int) []any {
	floor := -inf
	if c.halved {
		floor = 0
	}
	return []any{c.scales, vector{c.correlation, c.bend, c.neck, floor}, seed, accept, warmup, draws}
}

func whiten(x, scales, shape array) (z, logDensity array) {
	correlation, bend, neck, floor := shape.At(0), shape.At(1), shape.At(2), shape.At(3)
	x = x.Div(scales)
	first, before := x.At(0), x.Pad(0, 1, 0).Slice(0, 0, x.Dim(0))
	rest := x.Sub(before.Mul(correlation)).Sub(first.Square().Mul(bend)).Div(aot.Sub(1, correlation.Square()).Sqrt().Mul(first.Mul(neck).Exp()))
	z = aot.Where(x.Graph().Iota(aot.I64, x.Dim(0)).Eq(0), x, rest)
	return z, aot.Where(first.Ge(floor), standardNormal(z).Sub(first.Mul(neck).Mul(x.Dim(0).Sub(1))), -inf)
}

// A trial is what a chain made of a target.
type trial struct {
	columns                    []vector // the draws of each whitened unknown
	divergent, step, gradients float64
}

type sampler struct{ *testkit.Program }

func newSampler(t *testing.T, dtype string, dense bool) sampler {
	return sampler{testkit.Trace(t, fmt.Sprintf(targetSignature, dtype), func(scales, shape, seed, accept array, warmup, draws aot.Dim) [4]array {
		s := mcmc.Settings{Warmup: warmup, Draws: draws, TargetAccept: accept, Dense: dense}
		r := mcmc.NUTS(random.NewKey(seed.Graph(), seed), scales, s, func(x array) array {
			_, logDensity := whiten(x, scales, shape)
			return logDensity
		})
		z := aot.Vmap(r.Draws, func(x array) array {
			z, _ := whiten(x, scales, shape)
			return z
		})
		return [4]array{z.Transpose(), r.Divergent.As(aot.I64).Sum(), r.Step, r.Gradients}
	})}
}

func (s sampler) sample(t *testing.T, c target, seed int, accept float64, warmup, draws int) trial {
	t.Helper()
	out := ir.Map(run(t, s.Program, c.args(seed, accept, warmup, draws)...), testkit.Floats)
	return trial{slices.Collect(slices.Chunk(out[0], max(draws, 1))), out[1][0], out[2][0], out[3][0]}
}

func mean(xs vector) (sum float64) {
	for _, x := range xs {
		sum += x
	}
	return sum / float64(len(xs))
}

// wantMean checks the mean of a chain's values against its Monte Carlo error, which it finds from the means of batches.
// That error must itself be small, or a chain that barely moved would pass.
func wantMean(t *testing.T, what string, xs vector, want, largestError float64) {
	t.Helper()
	const batches = 50
	got := mean(xs)
	squares := ir.Map(slices.Collect(slices.Chunk(xs, len(xs)/batches)), func(batch vector) float64 { return math.Pow(mean(batch)-got, 2) })
	if standardError := math.Sqrt(mean(squares) / (batches - 1)); !(math.Abs(got-want) < 4.5*standardError && standardError < largestError) {
		t.Errorf("%s is %.4f ± %.4f, want %.4f", what, got, standardError, want)
	}
}

// wantNormal checks the mean, the variance and both tails of each unknown.
func (r trial) wantNormal(t *testing.T, halved bool) {
	t.Helper()
	const tail, beyond = 0.0227501319, 2
	share := func(p bool) float64 { return map[bool]float64{true: 1}[p] }
	for i, z := range r.columns {
		if halved && i == 0 {
			if least := slices.Min(z); least < 0 {
				t.Errorf("drew %v, where there is no density", least)
			}
			wantMean(t, "the mean of the half", z, math.Sqrt(2/math.Pi), 0.02)
			z = ir.Map(ir.Range(0, len(z)), func(k int) float64 { return math.Copysign(z[k], r.columns[1][k]) })
		}
		name := fmt.Sprint(" of unknown ", i)
		wantMean(t, "the mean"+name, z, 0, 0.02)
		wantMean(t, "the variance"+name, ir.Map(z, func(z float64) float64 { return z * z }), 1, 0.03)
		wantMean(t, "the lower tail"+name, ir.Map(z, func(z float64) float64 { return share(z < -beyond) }), tail, 0.004)
		wantMean(t, "the upper tail"+name, ir.Map(z, func(z float64) float64 { return share(z > beyond) }), tail, 0.004)
	}
}

var (
	single     = target{name: "one unknown", scales: vector{1}}
	round      = target{name: "round", scales: slices.Repeat(vector{1}, 20)}
	correlated = target{name: "correlated", scales: vector{1, 10, 0.1, 3, 1}, correlation: 0.98}
	scaled     = target{name: "badly scaled", scales: vector{1e-6, 1e-3, 1, 1e3}}
	huge       = target{name: "huge", scales: vector{1e12, 1e13}}
	tiny       = target{name: "tiny", scales: vector{1e-12, 1e-13}}
	banana     = target{name: "banana", scales: vector{1, 1}, bend: 0.5}
	boundary   = target{name: "boundary", scales: vector{1, 2, 3}, halved: true}
	funnel     = target{name: "funnel", scales: slices.Repeat(vector{1}, 3), neck: 1.5}
)

const manyDraws = 50_000

// drawsFromEach checks a sampler on the targets that it should get right. The quick tests take only those given.
func (s sampler) drawsFromEach(t *testing.T, targets ...target) {
	if testkit.IsLong() {
		targets = []target{single, round, correlated, scaled, huge, tiny, banana, boundary}
	}
	for _, c := range targets {
		t.Run(c.name, func(t *testing.T) {
			for seed := range testkit.Amount(1, 3) {
				accept := 0.8
				if c.bend != 0 {
					accept = 0.99
				}
				r := s.sample(t, c, seed, accept, 1000, manyDraws)
				r.wantNormal(t, c.halved)
				if (r.divergent > 0) != c.halved {
					t.Errorf("%v draws are divergent", r.divergent)
				}
			}
		})
	}
}

func TestDiagonalMetric(t *testing.T) {
	t.Parallel()
	s := newSampler(t, "f64", false)
	s.drawsFromEach(t, correlated, scaled, banana, boundary)
	t.Run("the metric undoes scales", func(t *testing.T) {
		if r := s.sample(t, scaled, 1, 0.8, 1000, 0); r.step < 0.5 {
			t.Errorf("the step is %v", r.step)
		}
	})
	t.Run("a funnel diverges", func(t *testing.T) {
		if r := s.sample(t, funnel, 1, 0.8, 1000, 10_000); r.divergent < 10 {
			t.Errorf("%v draws are divergent", r.divergent)
		}
	})
	t.Run("a higher target shortens the step", func(t *testing.T) {
		steps := ir.Map(vector{0.6, 0.8, 0.95}, func(accept float64) float64 { return s.sample(t, round, 1, accept, 1000, 0).step })
		if steps[0] < 1.1*steps[1] || steps[1] < 1.1*steps[2] {
			t.Errorf("the steps are %v", steps)
		}
	})
	for _, warmup := range []int{0, 20, 151, 1, 2, 5, 19, 40, 149}[:testkit.Amount(3, 9)] {
		t.Run(fmt.Sprint("a warm-up of ", warmup), func(t *testing.T) {
			r := s.sample(t, target{scales: vector{1, 2, 3}}, warmup, 0.8, warmup, manyDraws)
			if r.wantNormal(t, false); r.divergent > 0 {
				t.Errorf("%v draws are divergent", r.divergent)
			}
		})
	}
}

func TestDenseMetric(t *testing.T) {
	t.Parallel()
	s := newSampler(t, "f64", true)
	s.drawsFromEach(t, correlated)
	t.Run("the metric undoes correlations", func(t *testing.T) {
		if r := s.sample(t, correlated, 1, 0.8, 1000, 0); r.step < 0.5 {
			t.Errorf("the step is %v", r.step)
		}
	})
	t.Run("more unknowns than the first window has draws", func(t *testing.T) {
		testkit.Long(t)
		wide := target{scales: slices.Repeat(vector{1e9}, 30), correlation: 0.5}
		s.sample(t, wide, 1, 0.8, 1000, manyDraws/2).wantNormal(t, false)
	})
}

func TestSinglePrecision(t *testing.T) {
	t.Parallel()
	newSampler(t, "f32", false).drawsFromEach(t, scaled)
	if testkit.IsLong() {
		newSampler(t, "f32", true).drawsFromEach(t)
	}
}

//go:build unix

package mcmc_test

import (
	"fmt"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
)

// BenchmarkNUTS gives a run's CPU time for each of its steps, on a standard normal density, whose gradient costs next to nothing.
func BenchmarkNUTS(b *testing.B) {
	chain := func(key, x array, dense bool) [2]array {
		r := mcmc.NUTS(key, x, mcmc.Settings{Dense: dense}, standardNormal)
		return [2]array{r.Gradients, r.Draws.At(999).Sum()}
	}
	one := func(x array) [2]array { return chain(keyFor(x), x, false) }
	four := func(x array) [2]array {
		all := aot.Vmap(random.Split(keyFor(x), 4), func(key array) [2]array { return chain(key, x, false) })
		return [2]array{all[0].Sum(), all[1]}
	}
	for _, n := range []int{2, 10, 100, 10_000} {
		b.Run(fmt.Sprint(n, "/Constant"), func(b *testing.B) { measure(b, fmt.Sprintf("x:f64[%d]", n), one, n) })
		b.Run(fmt.Sprint(n, "/RunTime"), func(b *testing.B) { measure(b, "x:f64[n]", one, n) })
		b.Run(fmt.Sprint(n, "/Vmap"), func(b *testing.B) { measure(b, "x:f64[n]", four, n) })
		if n <= 100 {
			b.Run(fmt.Sprint(n, "/Dense"), func(b *testing.B) {
				measure(b, "x:f64[n]", func(x array) [2]array { return chain(keyFor(x), x, true) }, n)
			})
		}
	}
}

func measure(b *testing.B, signature string, f func(array) [2]array, n int) {
	p := testkit.Trace(b, signature, f)
	code, args := p.Load(testkit.Variants()-1), testkit.Arrays(p.Export, []any{testkit.Random(1, n)})
	steps, start := 0.0, testkit.CPUTime(b)
	for b.Loop() {
		out, err := code.Run(b.Context(), nil, args)
		if err != nil {
			b.Fatal(err)
		}
		steps += testkit.Floats(out[0])[0]
	}
	b.ReportMetric(float64(testkit.CPUTime(b)-start)/steps, "cpu-ns/step")
}

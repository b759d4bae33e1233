//go:build unix

package ode_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// A model is solved for some rates.
type model struct {
	name, signature string
	rates           any
	solve           func(rates array) ode.Result[array]
}

// BenchmarkDormandPrince gives the CPU time to build and to call each derivative of a sum
// of squares of the states, and the memory that the first call takes.
func BenchmarkDormandPrince(b *testing.B) {
	for _, m := range []model{
		{"LotkaVolterra", "p:f64[4]", vector{1.5, 1, 3, 1}, lotkaVolterra},
		{"Fisher", "p:f64[n]", ir.Map(testkit.Floats(testkit.Random(1, 10_000)), func(x float64) float64 { return 1 + x/2 }), fisher},
		{"Network", "p:f64[n,n]", testkit.Random(1, 100, 100), network},
		{"Steered", "p:f64[n]", testkit.Random(1, 3000), steered},
	} {
		loss := func(p array) array { return m.solve(p).Y.Square().Sum() }
		for _, task := range []struct {
			name string
			f    func(array) array
		}{
			{"Value", loss},
			{"JVP", forward(loss)},
			{"Grad", reverse(loss)},
			{"HVP", func(p array) array { return aot.HVP(p, p.OnesLike(), loss) }},
		} {
			b.Run(m.name+"/"+task.name, func(b *testing.B) { measure(b, m.signature, task.f, m.rates) })
		}
	}
	loss := func(p array) array { return lotkaVolterra(p).Y.Square().Sum() }
	b.Run("LotkaVolterra/Hessian", func(b *testing.B) {
		measure(b, "p:f64[4]", func(p array) array { return aot.Hessian(p, loss) }, vector{1.5, 1, 3, 1})
	})
	b.Run("LotkaVolterra/Jacobian", func(b *testing.B) {
		measure(b, "p:f64[4]", func(p array) array { return aot.Jacobian(p, func(p array) array { return lotkaVolterra(p).Y }) }, vector{1.5, 1, 3, 1})
	})
	many := ir.Map(ir.Range(0, 1000), func(i int) vector { return vector{1 + float64(i)/1000, 1, 3, 1} })
	b.Run("Ensemble/Value", func(b *testing.B) {
		measure(b, "p:f64[n,4]", func(p array) array { return aot.Vmap(p, loss) }, many)
	})
	b.Run("Ensemble/Grad", func(b *testing.B) {
		measure(b, "p:f64[n,4]", func(p array) array { return aot.Vmap(p, reverse(loss)) }, many)
	})
	b.Run("Ensemble/GradOfSum", func(b *testing.B) {
		measure(b, "p:f64[n,4]", reverse(func(p array) array { return aot.Vmap(p, loss).Sum() }), many)
	})
}

func measure(b *testing.B, signature string, f func(array) array, rates any) {
	start := testkit.CPUTime(b)
	p := testkit.Trace(b, signature, f)
	code, args := p.Load(testkit.Variants()-1), testkit.Arrays(p.Export, []any{rates})
	building := testkit.CPUTime(b) - start
	call := func() {
		if _, err := code.Run(b.Context(), nil, args); err != nil {
			b.Fatal(err)
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	start = testkit.CPUTime(b)
	for b.Loop() {
		call()
	}
	b.ReportMetric(float64((testkit.CPUTime(b)-start).Microseconds())/float64(b.N), "cpu-µs/op")
	b.ReportMetric(building.Seconds(), "build-cpu-s")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6, "first-MB")
}

// BenchmarkSolve is BenchmarkDormandPrince for the first element of each reference problem's last state, by the stiff method.
func BenchmarkSolve(b *testing.B) {
	for _, r := range references {
		first := func(p array) array { return r.solve(p, true, ode.Settings{RelTol: 1e-6, AbsTol: 1e-10}).Y.At(1, 0) }
		one, many := fmt.Sprintf("p:f64[%d]", len(r.p)), fmt.Sprintf("p:f64[n,%d]", len(r.p))
		members := ir.Map(ir.Range(0, 1000), func(i int) vector {
			return ir.Map(r.p, func(p float64) float64 { return p * (1 + float64(i)/10_000) })
		})
		b.Run(r.name+"/Value", func(b *testing.B) { measure(b, one, first, r.p) })
		b.Run(r.name+"/JVP", func(b *testing.B) { measure(b, one, forward(first), r.p) })
		b.Run(r.name+"/Grad", func(b *testing.B) { measure(b, one, reverse(first), r.p) })
		b.Run(r.name+"/Ensemble/Value", func(b *testing.B) { measure(b, many, func(p array) array { return aot.Vmap(p, first) }, members) })
		b.Run(r.name+"/Ensemble/Grad", func(b *testing.B) {
			measure(b, many, func(p array) array { return aot.Vmap(p, reverse(first)) }, members)
		})
	}
}

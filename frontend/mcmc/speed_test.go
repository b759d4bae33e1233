//go:build unix

package mcmc_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkNUTS gives the CPU time for each step on a standard normal, whose gradient costs next to nothing.
func BenchmarkNUTS(b *testing.B) {
	for _, n := range []int{2, 10, 100, 10_000} {
		for _, size := range []string{fmt.Sprint(n), "n"} {
			b.Run(fmt.Sprintf("%d/f64[%s]", n, size), func(b *testing.B) {
				p := testkit.Trace(b, "x:f64["+size+"]", func(x aot.Array) [3]aot.Array {
					r := mcmc.NUTS(random.NewKey(x.Graph(), 1), x, mcmc.Settings{}, func(x aot.Array) aot.Array { return x.Square().Sum().Mul(-0.5) })
					return [3]aot.Array{r.Gradients, r.Step, r.Draws.Square().Mean()}
				})
				code, args := p.Load(testkit.Variants()-1), testkit.Arrays(p.Export, []any{testkit.Random(1, n)})
				var steps float64
				start := cpuTime()
				for b.Loop() {
					out, err := code.Run(b.Context(), nil, args)
					if err != nil {
						b.Fatal(err)
					}
					steps += testkit.Floats(out[0])[0]
					b.ReportMetric(testkit.Floats(out[1])[0], "step")
					b.ReportMetric(testkit.Floats(out[2])[0], "var")
				}
				b.ReportMetric(float64(cpuTime()-start)/steps, "cpu-ns/step")
				b.ReportMetric(steps/float64(b.N)/2000, "steps/draw")
			})
		}
	}
}

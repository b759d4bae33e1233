package mcmc_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

type (
	array  = aot.Array
	vector = []float64
)

var nan, inf = math.NaN(), math.Inf(1)

func standardNormal(x array) array { return x.Square().Sum().Mul(-0.5) }

// try runs p's native code. A chain is chaotic, so the targets' draws agree only for the first few.
func try(p *testkit.Program, args ...any) ([]testkit.Value, error) {
	return p.Native(testkit.Variants()-1, args...)
}

func run(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	results, err := try(p, args...)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %q", err, text)
		}
	}
}

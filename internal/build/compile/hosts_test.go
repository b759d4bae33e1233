package compile_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir/export"
)

// TestHostsAgree runs itself again on arm64. Go fuses a product into a sum there, and package math
// differs in its last bits. If either reaches a constant, a team's machines have different keys, or different code for one key.
func TestHostsAgree(t *testing.T) {
	testkit.Long(t)
	const variable = "AOTC_TEST_PRINT_DIGESTS"
	if os.Getenv(variable) != "" {
		fmt.Println(strings.Join(digests(t), "\n"))
		return
	}
	cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-exec", "qemu-aarch64 -L /usr/aarch64-linux-gnu", "-run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "GOARCH=arm64", variable+"=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, line := range digests(t) {
		if !strings.Contains(string(out), line) {
			t.Errorf("arm64 gives something else for %s", line)
		}
	}
}

// digests covers the libraries and the passes that work out constants in Go.
func digests(t *testing.T) (lines []string) {
	add := func(name, text string, err error) {
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("%s: %x", name, sha256.Sum256([]byte(text))))
	}
	trace := func(signature string, f func(aot.Array) aot.Array) *export.Export {
		e, err := testkit.TryTrace(signature, f)
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	every, _ := testkit.EveryFunction()
	lowered := map[string]*export.Export{"every function": every}
	for _, dtype := range []string{"f32", "f64"} {
		for name, f := range libraryCalls {
			structure, err := compile.Prepare(trace("x:"+dtype+"[3]", f)).Structure()
			add("the trace of "+name+" in "+dtype, structure, err)
		}
		lowered["polygamma in "+dtype] = trace("x:"+dtype, func(x aot.Array) aot.Array { return polygamma(x, 6) })
	}
	for name, e := range lowered {
		module, err := compile.Prepare(e).Module(codegen.Variants(codegen.AMD64)[0])
		add("the code of "+name, fmt.Sprint(module), err)
	}
	return lines
}

// polygamma returns the sum of the first n derivatives of Digamma.
func polygamma(x aot.Array, n int) aot.Array {
	if n == 0 {
		return x.Digamma()
	}
	return x.Digamma().Add(aot.Grad(x, func(x aot.Array) aot.Array { return polygamma(x, n-1) }))
}

func decay(stiff bool) func(aot.Array) aot.Array {
	return func(x aot.Array) aot.Array {
		return aot.Grad(x, func(x aot.Array) aot.Array {
			return ode.Solve(ode.Problem[aot.Array]{
				Slope: func(_, y aot.Array) aot.Array { return y.Mul(x).Neg() }, Stiff: stiff,
				Event: func(_, y aot.Array) aot.Array { return y.At(0).Sub(0.5) },
			}, x, x, ode.Settings{}).Y.Sum()
		})
	}
}

func waves(x aot.Array) aot.Array { return x.Sin().Sum() }

func square(x aot.Array) aot.Array { return x.Reshape(3, 1).Mul(x) }

var libraryCalls = map[string]func(aot.Array) aot.Array{
	"Solve":        decay(false),
	"stiff Solve":  decay(true),
	"LBFGS":        func(x aot.Array) aot.Array { return opt.LBFGS(x, opt.Settings{}, waves).X },
	"Newton":       func(x aot.Array) aot.Array { return opt.Newton(x, opt.Settings{}, waves).X },
	"LeastSquares": func(x aot.Array) aot.Array { return opt.LeastSquares(x, opt.Settings{}, aot.Array.Sin).X },
	"Constrained": func(x aot.Array) aot.Array {
		return opt.Constrained(x, opt.Settings{Lower: 0}, opt.Constraints[aot.Array]{NonNegative: aot.Array.Sin}, waves).X
	},
	"Expm":   func(x aot.Array) aot.Array { return linalg.Expm(square(x)) },
	"Cauchy": func(x aot.Array) aot.Array { return dist.Cauchy{Loc: 0, Scale: x}.LogProb(x) },
	"SVD": func(x aot.Array) aot.Array {
		_, s, _ := linalg.SVD(square(x))
		return s
	},
}

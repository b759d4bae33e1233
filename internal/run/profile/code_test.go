package profile_test

import (
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/test/randprog"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// These tests take no samples. They ask what a sample at each address would stand for.

// compiled is a program's module for a profile, and the object of each function.
type compiled struct {
	*codegen.Module
	objects map[*codegen.Unit]*codegen.Object
}

func compileModule(t *testing.T, m *codegen.Module) compiled {
	t.Helper()
	llvm, err := codegen.FindLLVM(t.Context(), os.Getenv("AOTC_LLVM"))
	if err != nil {
		t.Fatal(err)
	}
	distinct, c := map[[32]byte]*codegen.Unit{}, compiled{m, map[*codegen.Unit]*codegen.Object{}}
	for _, u := range m.Functions() {
		distinct[u.Digest] = u
	}
	units := slices.Collect(maps.Values(distinct))
	objects, err := llvm.Compile(t.Context(), m.Arch, units)
	if err != nil {
		t.Fatal(err)
	}
	for _, u := range m.Functions() {
		c.objects[u] = objects[slices.Index(units, distinct[u.Digest])]
	}
	return c
}

func forProfile(t *testing.T, p *testkit.Program, variant codegen.Variant) compiled {
	t.Helper()
	m, err := compile.ModuleForProfile(p.Export, variant)
	if err != nil {
		t.Fatal(err)
	}
	return compileModule(t, m)
}

// sharesIn returns each way in which a sample of p may be divided.
func sharesIn(t *testing.T, p *testkit.Program) (all [][]codegen.Share) {
	t.Helper()
	c := forProfile(t, p, codegen.Variants(codegen.AMD64)[1])
	located, err := codegen.Locate(c.Module, func(u *codegen.Unit) *codegen.Object { return c.objects[u] })
	if err != nil {
		t.Fatal(err)
	}
	for offset := range located.Size() {
		all = append(all, located.Shares(offset))
	}
	return slices.CompactFunc(all, slices.Equal)
}

// mark notes the line that it is called from.
func mark(line *int, x aot.Array) aot.Array {
	_, _, *line, _ = runtime.Caller(1)
	return x
}

// within returns the part of some shares that a line, or what it calls, is in.
func within(shares []codegen.Share, line int, derivative bool) (part float64) {
	for _, s := range shares {
		if s.Pos.Derivative == derivative && slices.ContainsFunc(append(s.Pos.Callers(), s.Pos), func(p ir.Pos) bool { return p.Line == line }) {
			part += s.Fraction
		}
	}
	return part
}

func TestLinesOfOneLoopShareByTheirCost(t *testing.T) {
	t.Parallel()
	var one, three int
	exps := func(x aot.Array) aot.Array {
		x = mark(&one, x.Exp())
		return mark(&three, x.Exp().Exp().Exp())
	}
	roots := func(_, x aot.Array) aot.Array {
		x = mark(&one, x.Sqrt())
		return mark(&three, x.Sqrt().Sqrt().Sqrt())
	}
	for name, f := range map[string]func(x aot.Array) aot.Array{
		"a nest":        func(x aot.Array) aot.Array { return exps(x).Sum() },
		"a scalar loop": func(x aot.Array) aot.Array { return aot.For(x.Dim(0), x.Sum(), roots) },
		"a loop in lanes": func(x aot.Array) aot.Array {
			return aot.Vmap(x, func(x aot.Array) aot.Array { return aot.For(x.As(aot.I64), x, roots) })
		},
	} {
		loops := 0
		for _, shares := range sharesIn(t, testkit.Trace(t, "x:f64[n]", f)) {
			if a, b := within(shares, one, false), within(shares, three, false); a > 0 && b > 0 {
				if loops++; math.Abs(b/a-3) > 0.3 || a+b < 0.8 {
					t.Errorf("%s: the lines have %.2f and %.2f, and should have about 0.25 and 0.75", name, a, b)
				}
			}
		}
		if loops == 0 {
			t.Errorf("%s: no code has both lines", name)
		}
	}
}

func power(w aot.Array, n aot.Dim) aot.Array {
	return aot.For(n, w, func(_, x aot.Array) aot.Array { return x.Dot(w).Tanh() })
}

// layers is long enough to stay a callee, and repeats a loop that the compiler shares.
func layers(w aot.Array, n aot.Dim) aot.Array {
	return aot.Call(w, func(w aot.Array) aot.Array {
		for range 12 {
			w = power(w, n).Sin()
		}
		return w
	})
}

func TestSharedCodeIsChargedToEachPlaceThatUsesIt(t *testing.T) {
	t.Parallel()
	for name, helper := range map[string]func(aot.Array, aot.Dim) aot.Array{
		"a product": func(w aot.Array, _ aot.Dim) aot.Array { return w.Dot(w) },
		"a loop":    power,
		"a callee":  layers,
		"a short callee": func(w aot.Array, _ aot.Dim) aot.Array {
			return aot.Call(w, func(w aot.Array) aot.Array { return w.Dot(w).Neg() })
		},
	} {
		var first, second int
		p := testkit.Trace(t, "w:f32[d,d] n", func(w aot.Array, n aot.Dim) aot.Array {
			w = mark(&first, helper(w, n))
			return mark(&second, helper(w, n))
		})
		var a, b float64
		for _, shares := range sharesIn(t, p) {
			a, b = a+within(shares, first, false), b+within(shares, second, false)
		}
		if a < 0.8*b || b < 0.8*a || a == 0 {
			t.Errorf("%s: the two places have %.0f and %.0f pieces of code, and should have about as many", name, a, b)
		}
	}
}

// Each level calls the next from two lines, so there are too many chains of calls for each to have a copy.
func TestCopiesOfCalleesAreBounded(t *testing.T) {
	t.Parallel()
	testkit.Long(t)
	var level func(x aot.Array, depth int) aot.Array
	level = func(x aot.Array, depth int) aot.Array {
		return aot.Call(x, func(x aot.Array) aot.Array {
			if depth == 0 {
				return x.Sin()
			}
			x = level(x, depth-1)
			return level(x, depth-1)
		})
	}
	p := testkit.Trace(t, "x:f64", func(x aot.Array) aot.Array { return level(x, 11) })
	f, err := passes.CPU.KeepingCalls().ForProfile().Run(p.Func, passes.Scheduled)
	if err != nil {
		t.Fatal(err)
	}
	if n := len(f.Callees()); n < 100 || n > 1000 {
		t.Errorf("4,095 chains of calls have %d callees", n)
	}
}

func TestADerivativeHasItsOwnCode(t *testing.T) {
	t.Parallel()
	var product int
	f := func(w aot.Array) aot.Array {
		y := mark(&product, w.Dot(w))
		return y.Tanh().Sum()
	}
	for name, c := range map[string]struct {
		f          func(aot.Array) aot.Array
		derivative bool
	}{
		"a value":      {f, false},
		"reverse mode": {func(w aot.Array) aot.Array { return aot.Grad(w, f) }, true},
		"forward mode": {func(w aot.Array) aot.Array { _, dy := aot.JVP(w, w.Sin(), f); return dy }, true},
	} {
		var value, derivative float64
		for _, shares := range sharesIn(t, testkit.Trace(t, "w:f32[d,d]", c.f)) {
			value, derivative = value+within(shares, product, false), derivative+within(shares, product, true)
		}
		if value == 0 || c.derivative != (derivative > 0) || c.derivative && derivative < value/2 {
			t.Errorf("%s: the product has %.0f pieces of code, and its derivative %.0f", name, value, derivative)
		}
	}
}

func TestProfiledCodeIsTheUsualCode(t *testing.T) {
	t.Parallel()
	programs := map[string]*testkit.Program{"calls": testkit.Trace(t, "w:f32[d,d] n", func(w aot.Array, n aot.Dim) aot.Array {
		return layers(layers(w, n), n)
	})}
	variants := codegen.Variants(codegen.AMD64)[1:]
	if testkit.IsLong() {
		variants = slices.Concat(codegen.Variants(codegen.AMD64), codegen.Variants(codegen.ARM64))
		programs["routines"] = testkit.Trace(t, "w:f32[d,d] n", func(w aot.Array, n aot.Dim) aot.Array {
			return aot.Grad(w, func(w aot.Array) aot.Array { return linalg.Cholesky(layers(layers(w, n), n)).Sum() })
		})
	}
	for seed := range testkit.Amount(1, 6) {
		drawn := rapid.Custom(randprog.Draw).Example(seed)
		programs[drawn.String()] = testkit.Trace(t, "in index:i64[n]", func(in randprog.Inputs, index aot.Array) randprog.Inputs {
			return aot.Grad(in, func(in randprog.Inputs) aot.Array { return drawn.Apply(in, index, false).Sum() })
		})
	}
	codeOf := func(c compiled) map[string]bool {
		code := map[string]bool{}
		for _, o := range c.objects {
			if c.Arch == codegen.ARM64 { // where LLVM orders a function's first instructions differently if it has lines
				code[strconv.Itoa(len(o.Bytes))] = true
			} else {
				code[string(o.Bytes)] = true
			}
		}
		return code
	}
	for name, p := range programs {
		for _, variant := range variants {
			usual, err := compile.Prepare(p.Export).Module(variant)
			if err != nil {
				t.Fatal(err)
			}
			profiled := forProfile(t, p, variant)
			if !maps.Equal(codeOf(compileModule(t, usual)), codeOf(profiled)) {
				t.Errorf("%s: for %s, the machine code differs when it is profiled", name, variant.CPU)
			}
			for u, o := range profiled.objects {
				if len(o.Lines) == 0 {
					t.Errorf("%s: for %s, a function has no lines", name, variant.CPU)
				}
				for _, source := range u.Sources {
					for _, s := range source.Block.Shares {
						if root := append([]ir.Pos{s.Pos}, s.Pos.Callers()...); s.Pos.File != "" && !strings.HasSuffix(root[len(root)-1].File, ".go") {
							t.Fatalf("%s: the chain of %s does not end in the program:%s", name, s.Pos, s.Pos.Chain())
						}
					}
				}
			}
		}
	}
}

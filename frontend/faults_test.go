package frontend_test

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

func expectBuildError(t *testing.T, err error, file, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), file) || !strings.Contains(err.Error(), "\n\t") {
		t.Errorf("got the error %v, want a line of %s, %q and a remedy", err, file, want)
	}
}

func TestBuildErrors(t *testing.T) {
	var stale array
	testkit.Trace(t, "x:f64", func(x array) { stale = x })
	for want, f := range map[string]func(x, i array) array{
		"Add: cannot broadcast f64[n] and f64[k] together: n and": func(x, i array) array { return x.Add(i.As(aot.F64)) },
		"Mul: needs elements of type f64 here, but has i32[k]":    func(x, i array) array { return x.Mul(i) },
		"cannot use the Go float64 2 as i32":                      func(_, i array) array { return i.Mul(2.0) },
		"4294967296 does not fit in i32":                          func(_, i array) array { return i.Add(1 << 32) },
		"not a string":                                            func(x, _ array) array { return x.Add("1") },
		"Exp: needs floats, not i32[k]":                           func(_, i array) array { return i.Exp() },
		"Mean: there is no axis 1 for f64[n]":                     func(x, _ array) array { return x.Mean(1) },
		"cannot reshape f64[n] to [2,(n/2)]":                      func(x, _ array) array { return x.Reshape(2, -1) },
		"a slice of f64[n] needs n+1 <= n":                        func(x, _ array) array { return x.Slice(0, 0, x.Dim(0).Add(1)) },
		"a size must be an int or a Dim":                          func(x, i array) array { return x.Reshape(i) },
		"an Array is used before it is set":                       func(x, _ array) array { return x.Add(array{}) },
		"belongs to the trace of":                                 func(x, _ array) array { return x.Add(stale) },
		"the rows have different lengths":                         func(x, _ array) array { return x.Graph().Const(matrix{{1}, {1, 2}}) },
		"Grad: the function must return a scalar, not f64[n]":     func(x, _ array) array { return aot.Grad(x, array.Exp) },
		"Cond: the condition must be a scalar":                    func(x, _ array) array { return aot.Cond(x.Gt(0), x.Neg, x.Exp) },
		"the results of the branches differ: f64[n] and i32[k]":   func(x, i array) array { return aot.Cond(x.Gt(0).All(), x.Neg, i.Neg) },
		"one that comes out differ: f64[n] and f64":               func(x, _ array) array { return aot.For(2, x, func(_, c array) array { return c.Sum() }) },
		"cannot run over f64[n] and i32[k] together":              func(x, i array) array { return aot.Vmap([]array{x, i}, func([]array) array { return x }) },
		"x.n has type int, which cannot be part of a tree":        func(x, _ array) array { aot.StopGradient(struct{ n int }{1}); return x },
		"cannot be the name of a method":                          func(x, _ array) array { return aot.Callback("host", x, x) },
		"has another signature on line":                           func(x, i array) array { aot.Callback("H", x, x); return aot.Callback("H", i, x) },
		"cannot be Reversed":                                      func(x, _ array) array { return aot.While(x.Sum(), array.IsNaN, array.Neg, aot.Reversed()) },
		"does not name the axes of f64[n]":                        func(x, _ array) array { return aot.Einsum("ij", x) },
		"Cholesky: needs a square matrix, not f64[n,k]":           func(x, i array) array { return linalg.Cholesky(aot.Outer(x, i.As(aot.F64))) },
		"LeastSquares: cannot honour bounds":                      func(x, _ array) array { return opt.LeastSquares(x, opt.Settings{Lower: 0}, array.Exp).X },
		"a key must be u32[2]":                                    func(_, i array) array { return random.Uniform(i, aot.F64) },
		"cannot differentiate through a Callback": func(x, _ array) array {
			_, dy := aot.JVP(x, x, func(x array) array { return aot.Callback("H", x, x) })
			return dy
		},
		"CustomVJP has no forward-mode derivative": func(x, _ array) array {
			_, dy := aot.JVP(x, x, func(x array) array { return aot.CustomVJP(x, array.Exp, func(_, _, dy array) array { return dy }) })
			return dy
		},
		"captures a value that is being differentiated": func(x, _ array) array {
			return aot.Grad(x, func(x array) array {
				return aot.CustomJVP(x, func(y array) array { return y.Dot(x) }, func(_, _, dx array) array { return dx.Sum() })
			})
		},
	} {
		expectBuildError(t, testkit.BuildError("x:f64[n] i:i32[k]", f), "faults_test.go:", want)
	}
}

type (
	layer struct {
		W array `aot:"f32[d,d]"`
		B array
	}
	state struct {
		Layers []layer
		Adam   opt.AdamState[[]layer]
	}
)

func TestDirectives(t *testing.T) {
	f := func(state, aot.Dim, [2]array) {}
	const layers = "s.Layers[0].B:f32[d] s.Layers[1].B:f32[h] s.Layers[1].W:f32[d,h] s.Adam.M:like(s.Layers) "
	p := testkit.Trace(t, layers+"s.Adam.V:like(s.Adam.M) s.Adam.V[0].B:f64 k pair:u64[k*(k-1)/2]", f)
	got := strings.Join(ir.Map(export.Leaves(p.Params...), func(leaf export.Tree) string { return leaf.Type.String() }), " ")
	const all = "f32[d,d] f32[d] f32[d,h] f32[h] "
	if want := all + all + "f32[d,d] f64 f32[d,h] f32[h] i64 i64[k] u64[((k*k-k)/2)] u64[((k*k-k)/2)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	for want, rest := range map[string]string{
		"the length of s.Adam.V is not known":         "k pair:f64",
		"s.Adam.V[0].B has no type":                   "s.Adam.V[0].W:f32 k pair:f64",
		"s.Adam.V is copied from itself":              "s.Adam.V:like(s.Adam.V) k pair:f64",
		"like copies between trees of one Go type":    "s.Adam.V:like(s.Adam) k pair:f64",
		"has no .Weights":                             "s.Layers[0].Weights:f32 k pair:f64",
		"has no [2]":                                  "k pair[2]:f64",
		"is given two types":                          "k pair:f64 pair:f32",
		"the size m in pair[0]:f64[2*m] cannot be":    "s.Adam.V:like(s.Layers) k pair:f64[2*m]",
		"has the size -1":                             "s.Adam.V:like(s.Layers) k pair:f64[-1]",
		"k is not an Array, so it cannot have the ty": "s.Adam.V:like(s.Layers) k:i64 pair:f64",
		`"pair:" is not a name, a colon and a type`:   "k pair:",
	} {
		expectBuildError(t, testkit.BuildError(layers+rest, f), "export.go:1:", want)
	}
}

func TestFailuresOfACall(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n,m] i:i32[k]", func(x, i array) array {
		aot.Assert(x.Lt(10), "too large")
		return aot.Vmap(x, func(row array) array { return row.AddAt(1, i).ArgMax(0) })
	})
	x := matrix{{1, 2}, {4, 3.5}}
	expectFailure(t, p, "index 2 is out of range for axis 0, of size 2", x, []int{0, 2})
	expectFailure(t, p, "index -1 is out of range", x, []int{-1, 1})
	expectFailure(t, p, "too large", matrix{{11}}, []int{0})
	expectFailure(t, p, "an empty axis has no largest", matrix{{}}, []int{})
	testkit.Expect(t, p.Run(x, []int{1}), []int{1, 1})

	p = testkit.Trace(t, "x:f64[n] i:i64[k]", func(x, i array) array { return aot.Vmap(i, func(i array) array { return x.At(i) }) })
	expectFailure(t, p, "index 7 is out of range", vector{1}, []int{0, 7, 9})
	expectFailure(t, p, "index 0 is out of range for axis 0, of size 0", vector{}, []int{0})
}

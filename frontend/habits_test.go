package frontend_test

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// A habit is a mistake that a user of NumPy would make, the advice that it must get, and the program that follows that advice.
type habit struct {
	types  string // of x and y
	wrong  func(x, y array) array
	advice string
	right  func(x, y array) array
	gives  string // the type of its result
}

// either builds a habit's two programs from one function, so that they differ only where it tests fixed.
func either(types, advice, gives string, f func(x, y array, fixed bool) array) habit {
	return habit{types, func(x, y array) array { return f(x, y, false) }, advice, func(x, y array) array { return f(x, y, true) }, gives}
}

// when applies a fix if it is wanted.
func when(fixed bool, x array, fix func(array) array) array {
	if fixed {
		return fix(x)
	}
	return x
}

func unsqueeze(axis int) func(array) array { return func(x array) array { return x.Unsqueeze(axis) } }
func transpose(axes ...int) func(array) array {
	return func(x array) array { return x.Transpose(axes...) }
}
func as(t aot.DType) func(array) array { return func(x array) array { return x.As(t) } }

// onX and onY are habits whose fix is a call on one operand of f.
func onX(types string, f func(x, y array) array, advice string, fix func(array) array, gives string) habit {
	return habit{types, f, advice, func(x, y array) array { return f(fix(x), y) }, gives}
}

func onY(types string, f func(x, y array) array, advice string, fix func(array) array, gives string) habit {
	return habit{types, f, advice, func(x, y array) array { return f(x, fix(y)) }, gives}
}

// ofX is a habit with one operand.
func ofX(types string, wrong func(x array) array, advice string, right func(x array) array, gives string) habit {
	return habit{types + " f64", func(x, _ array) array { return wrong(x) }, advice, func(x, _ array) array { return right(x) }, gives}
}

func plus(x, y array) array  { return x.Add(y) }
func times(x, y array) array { return x.Mul(y) }

func concat(axis int) func(x, y array) array {
	return func(x, y array) array { return aot.Concat(axis, x, y) }
}

func stack(axis int) func(x, y array) array {
	return func(x, y array) array { return aot.Stack(axis, x, y) }
}

func convolve(x, y array) array { return nn.Conv(x, y, nn.Window{}) }

var shapeHabits = map[string]habit{
	"keepdims": either("f64[n,d] f64", "a reduction drops its axes, and shapes line up at their last axes: give the f64[n] Unsqueeze(1)", "f64[n,d]",
		func(x, _ array, fixed bool) array { return x.Sub(when(fixed, x.Mean(1), unsqueeze(1))) }),
	"keepdims, with constant sizes": either("f64[3,4] f64", "give the f64[3] Unsqueeze(1)", "f64[3,4]",
		func(x, _ array, fixed bool) array { return x.Div(when(fixed, x.Norm(1), unsqueeze(1))) }),
	"keepdims, on the left": either("f64[b,n,d] f64", "give the f64[b,d] Unsqueeze(1)", "f64[b,n,d]",
		func(x, _ array, fixed bool) array { return when(fixed, x.Max(1), unsqueeze(1)).Sub(x) }),
	"keepdims, where sizes repeat": ofX("f64[n,n,d]", func(x array) array { return x.Sub(x.Sum(1, 2)) }, "give the f64[n] Unsqueeze(1).Unsqueeze(2)",
		func(x array) array { return x.Sub(x.Sum(1, 2).Unsqueeze(1).Unsqueeze(2)) }, "f64[n,n,d]"),
	"a bias for each channel": onY("f64[b,c,h,w] f64[c]", plus, "give the f64[c] Unsqueeze(1).Unsqueeze(2)", func(y array) array { return y.Unsqueeze(1).Unsqueeze(2) }, "f64[b,c,h,w]"),
	"a weight for each row":   onY("f64[n,d] f64[n]", times, "give the f64[n] Unsqueeze(1)", unsqueeze(1), "f64[n,d]"),
	"a mask for each row": onY("f64[n,d] bool[n]", func(x, y array) array { return aot.Where(y, x, 0) },
		"give the bool[n] Unsqueeze(1)", unsqueeze(1), "f64[n,d]"),
	"a transposed operand":     onY("f64[n,d] f64[d,n]", plus, "give the f64[d,n] Transpose()", transpose(), "f64[n,d]"),
	"a column for a row":       onY("f64[n,d] f64[d,1]", plus, "give the f64[d,1] Transpose()", transpose(), "f64[n,d]"),
	"channels in another axis": onY("f64[h,w,c] f64[c,h,w]", plus, "Transpose(1, 2, 0)", transpose(1, 2, 0), "f64[h,w,c]"),
	"Mul for a matrix product": {"f64[n,d] f64[d,k]", times, "the matrix product is Dot", array.Dot, "f64[n,k]"},
	"differences of all pairs": onX("f64[n,d] f64[m,d]", plus, "give the f64[n,d] Unsqueeze(1)", unsqueeze(1), "f64[n,m,d]"),
	"a sum along the wrong axis": {"f64[n,d] f64[n]", func(x, y array) array { return x.Sum(0).Add(y) }, "d is axis 1 of x, and n is its axis 0",
		func(x, y array) array { return x.Sum(1).Add(y) }, "f64[n]"},
	"a difference that is one short": either("f64[n] f64", "Slice the longer", "f64[n-1]", func(x, _ array, fixed bool) array {
		return x.Slice(0, 1, x.Dim(0)).Sub(when(fixed, x, func(x array) array { return x.Slice(0, 0, x.Dim(0).Sub(1)) }))
	}),

	"Dot by weights that are [out,in]": onY("f64[n,d] f64[k,d]", array.Dot, "give the right operand Transpose()", transpose(), "f64[n,k]"),
	"Dot of a batch":                   onY("f64[b,n,d] f64[b,m,d]", array.Dot, "give the right operand Transpose(0, 2, 1)", transpose(0, 2, 1), "f64[b,n,m]"),
	"Dot by residuals":                 onX("f64[n,d] f64[n]", array.Dot, "give the left operand Transpose()", transpose(), "f64[d]"),
	"Dot in the wrong order":           {"f64[d,k] f64[n,d]", array.Dot, "swap the operands", func(x, y array) array { return y.Dot(x) }, "f64[n,k]"},
	"Dot for Mul":                      {"f64[n,d] f64[n,d]", array.Dot, "element by element is Mul", times, "f64[n,d]"},
	"Dot for Outer":                    {"f64[n] f64[m]", array.Dot, "aot.Outer", aot.Outer, "f64[n,m]"},
	"Dot of a column and a vector":     onY("f64[n,1] f64[m]", array.Dot, "give the right operand Unsqueeze(0)", unsqueeze(0), "f64[n,m]"),
	"Dot by a scalar":                  {"f64[n] f64", array.Dot, "with Mul", times, "f64[n]"},
	"Dot by a batch of vectors": {"f64[b,n,d] f64[b,d]", array.Dot, "give the f64[b,d] Unsqueeze(-1), and the product Squeeze(-1)",
		func(x, y array) array { return x.Dot(y.Unsqueeze(-1)).Squeeze(-1) }, "f64[b,n]"},
	"Einsum with its letters crossed": {"f64[n,d] f64[k,d]", func(x, y array) array { return aot.Einsum("ij,jk", x, y) }, `put the letters of "jk" in the order`,
		func(x, y array) array { return aot.Einsum("ij,kj", x, y) }, "f64[n,k]"},

	"Concat for column_stack": {"f64[n] f64[n]", concat(1), "aot.Stack(1, ...)", stack(1), "f64[n,2]"},
	"Concat of scalars":       {"f64 f64", concat(0), "aot.Stack(0, ...)", stack(0), "f64[2]"},
	"append a row":            onY("f64[n,d] f64[d]", concat(0), "give the f64[d] Unsqueeze(0)", unsqueeze(0), "f64[n+1,d]"),
	"append a scalar":         onY("f64[n] f64", concat(0), "give the f64 Unsqueeze(0)", unsqueeze(0), "f64[n+1]"),
	"prepend a column":        onX("f64[n] f64[n,d]", concat(1), "give the f64[n] Unsqueeze(1)", unsqueeze(1), "f64[n,d+1]"),
	"Concat for hstack":       {"f64[n,d] f64[n,k]", concat(0), "aot.Concat(1, ...)", concat(1), "f64[n,d+k]"},
	"Stack for Concat":        {"f64[n] f64[m]", stack(0), "aot.Concat(0, ...)", concat(0), "f64[m+n]"},
	"Stack for vstack": {"f64[n,d] f64[d]", stack(0), "use Concat: give the f64[d] Unsqueeze(0)",
		func(x, y array) array { return aot.Concat(0, x, y.Unsqueeze(0)) }, "f64[n+1,d]"},

	"Transpose of two axes in three": ofX("f64[b,n,d]", transpose(1, 0), "Transpose(1, 0, 2)", transpose(1, 0, 2), "f64[n,b,d]"),
	"Transpose of the last two":      ofX("f64[b,n,d]", transpose(-1, -2), "Transpose(0, 2, 1)", transpose(0, 2, 1), "f64[b,d,n]"),
	"Transpose of a vector":          ofX("f64[n]", transpose(1, 0), "Unsqueeze(1) makes it a column", unsqueeze(1), "f64[n,1]"),
	"Sum over a missing axis":        ofX("f64[n,d]", func(x array) array { return x.Sum(2) }, "from 0 to 1", func(x array) array { return x.Sum(1) }, "f64[n]"),
	"Unsqueeze too far":              ofX("f64[n]", unsqueeze(2), "from 0 to 1", unsqueeze(1), "f64[n,1]"),
	"Squeeze of the wrong axis":      ofX("f64[n,1]", func(x array) array { return x.Squeeze(0) }, "Squeeze(1)", func(x array) array { return x.Squeeze(1) }, "f64[n]"),
	"Diagonal for diag":              ofX("f64[n]", array.Diagonal, "Diag makes the matrix", array.Diag, "f64[n,n]"),
	"Reshape that loses an axis": ofX("f64[n,h,w]", func(x array) array { return x.Reshape(x.Dim(0), x.Dim(1)) }, "write -1 for one size",
		func(x array) array { return x.Reshape(x.Dim(0), -1) }, "f64[n,h*w]"),
	"Reshape that does not divide": ofX("f64[11]", func(x array) array { return x.Reshape(-1, 4) }, "11 is not a multiple of 4; Pad",
		func(x array) array { return x.Pad(0, 0, 1).Reshape(-1, 4) }, "f64[3,4]"),
	"BroadcastTo with -1": ofX("f64[n,1]", func(x array) array { return x.BroadcastTo(-1, 3) }, "write x.Dim(axis)", func(x array) array { return x.BroadcastTo(x.Dim(0), 3) }, "f64[n,3]"),
	"BroadcastTo along rows": onY("f64[n,d] f64[n]", func(x, y array) array { return y.BroadcastTo(x.Shape()...) },
		"give the f64[n] Unsqueeze(1)", unsqueeze(1), "f64[n,d]"),
	"a shape that is not spread": ofX("f64[n,d]", func(x array) array { return x.Reshape(x.Shape()) }, "x.Shape()...", func(x array) array { return x.Reshape(x.Shape()...) }, "f64[n,d]"),
	"a shape of ints":            ofX("f64[6]", func(x array) array { return x.Reshape([]int{2, 3}) }, "[]aot.Size", func(x array) array { return x.Reshape([]aot.Size{2, 3}...) }, "f64[2,3]"),
}

var indexHabits = map[string]habit{
	"the last element": ofX("f64[n]", func(x array) array { return x.At(-1) }, "x.Dim(0).Sub(1)", func(x array) array { return x.At(x.Dim(0).Sub(1)) }, "f64"),
	"all but the last": ofX("f64[n,d]", func(x array) array { return x.Slice(1, 0, -1) }, "for -1 write x.Dim(1).Sub(1)",
		func(x array) array { return x.Slice(1, 0, x.Dim(1).Sub(1)) }, "f64[n,d-1]"),
	"the last three": ofX("f64[n]", func(x array) array { return x.Slice(0, -3, x.Dim(0)) }, "for -3 write x.Dim(0).Sub(3)",
		func(x array) array { return x.Slice(0, x.Dim(0).Sub(3), x.Dim(0)) }, "f64[3]"),
	"a negative end after a Dim": ofX("f64[n]", func(x array) array { return x.Slice(0, x.Dim(0).Sub(3), -1) }, "for -1 write x.Dim(0).Sub(1)",
		func(x array) array { return x.Slice(0, x.Dim(0).Sub(3), x.Dim(0).Sub(1)) }, "f64[2]"),
	"a slice past the end": ofX("f64[5]", func(x array) array { return x.Slice(0, 2, 100) }, "from 0 to x.Dim(0)", func(x array) array { return x.Slice(0, 2, x.Dim(0)) }, "f64[3]"),
	"a slice with no end":  ofX("f64[n]", func(x array) array { return x.Slice(0, 1, nil) }, "x.Dim(axis)", func(x array) array { return x.Slice(0, 1, x.Dim(0)) }, "f64[n-1]"),
	"a slice by length":    ofX("f64[n]", func(x array) array { return x.Slice(0, 4, 2) }, "not a length", func(x array) array { return x.Slice(0, 4, 6) }, "f64[2]"),
	"a negative step":      ofX("f64[n]", func(x array) array { return x.SliceStep(0, 0, x.Dim(0), -1) }, "use Reverse", func(x array) array { return x.Reverse(0) }, "f64[n]"),
	"a slice from a computed place": {"f64[n] i64", func(x, y array) array { return x.Slice(0, y, y.Add(3)) }, "x.At(g.Iota(aot.I64, k).Add(start))",
		func(x, y array) array { return x.At(x.Graph().Iota(aot.I64, 3).Add(y)) }, "f64[3]"},
	"a colon":          ofX("f64[n,d]", func(x array) array { return x.At(":", 0) }, "Transpose().At(j)", func(x array) array { return x.Transpose().At(0) }, "f64[n]"),
	"a mask to read":   ofX("f64[n]", func(x array) array { return x.At(x.Gt(0)).Sum() }, "aot.Where(mask, x, 0).Sum()", func(x array) array { return aot.Where(x.Gt(0), x, 0).Sum() }, "f64"),
	"a mask to write":  ofX("f64[n]", func(x array) array { return x.Set(0, x.Lt(0)) }, "aot.Where(mask, v, x)", func(x array) array { return aot.Where(x.Lt(0), 0, x) }, "f64[n]"),
	"float indices":    onY("f64[n] f64[k]", func(x, y array) array { return x.At(y) }, "As(aot.I64)", as(aot.I64), "f64[k]"),
	"a Go float index": ofX("f64[n]", func(x array) array { return x.At(1.0) }, "write a Go int", func(x array) array { return x.At(1) }, "f64"),
	"a Go slice of indices": ofX("f64[n]", func(x array) array { return x.At([]int{0, 2}) }, "g.Const",
		func(x array) array { return x.At(x.Graph().Const([]int{0, 2})) }, "f64[2]"),
	"an index for each element": ofX("f64[n]", func(x array) array { return x.At(0, 2) }, "g.Const([]int{0, 2})",
		func(x array) array { return x.At(x.Graph().Const([]int{0, 2})) }, "f64[2]"),
	"Set with its index first":  ofX("f64[n]", func(x array) array { return x.Set(0, 2.5) }, "the value comes first", func(x array) array { return x.Set(2.5, 0) }, "f64[n]"),
	"AddAt with indices first":  {"f64[n] i64[k]", func(x, y array) array { return x.AddAt(y, 1) }, "the value comes first", func(x, y array) array { return x.AddAt(1, y) }, "f64[n]"},
	"Set of a column for a row": onY("f64[n,d] f64[d,1]", func(x, y array) array { return x.Set(y, 0) }, "give the f64[d,1] Squeeze(1)", func(y array) array { return y.Squeeze(1) }, "f64[n,d]"),
	"a label for each row": {"f64[n,d] i64[n]", func(x, y array) array { return x.TakeAlong(1, y) }, "Unsqueeze(1), and the result Squeeze(1)",
		func(x, y array) array { return x.TakeAlong(1, y.Unsqueeze(1)).Squeeze(1) }, "f64[n]"},
}

var typeHabits = map[string]habit{
	"f32 with f64":         onY("f32[n] f64[n]", plus, "convert the f64[n] with As(aot.F32)", as(aot.F32), "f32[n]"),
	"floats with integers": onY("f64[n] i32[n]", plus, "convert the i32[n] with As(aot.F64)", as(aot.F64), "f64[n]"),
	"integers with floats": onX("i64[n] f32[n]", times, "convert the i64 array with As(aot.F32)", as(aot.F32), "f32[n]"),
	"times a mask":         onY("f64[n] bool[n]", times, "convert the bool[n] with As(aot.F64)", as(aot.F64), "f64[n]"),
	"a mask times":         onX("bool[n] f64[n]", times, "convert the bool array with As(aot.F64)", as(aot.F64), "f64[n]"),
	"one minus a mask":     ofX("bool[n]", func(x array) array { return aot.Sub(1, x) }, "Not", array.Not, "bool[n]"),
	"And with floats":      onY("bool[n] f64[n]", func(x, y array) array { return x.And(y) }, "Ne(0)", func(y array) array { return y.Ne(0) }, "bool[n]"),
	"Where on numbers":     onX("f64[n] f64[n]", func(x, y array) array { return aot.Where(x, y, 0) }, "Ne(0)", func(x array) array { return x.Ne(0) }, "f64[n]"),
	"the Mean of integers": onX("i64[n] f64", func(x, _ array) array { return x.Mean() }, "As(aot.F64)", as(aot.F64), "f64"),
	"the Sum of a mask":    onX("bool[n] f64", func(x, _ array) array { return x.Sum() }, "As(aot.I64) to count", as(aot.I64), "i64"),
	"true division":        onX("i64[n] f64", func(x, _ array) array { return x.Div(2.0) }, "convert the array first, with As(aot.F64)", as(aot.F64), "f64[n]"),
	"a Go slice operand": ofX("f64[2]", func(x array) array { return x.Add(vector{1, 2}) }, "g.Const",
		func(x array) array { return x.Add(x.Graph().Const(vector{1, 2})) }, "f64[2]"),
	"Const of arrays": {"f64 f64", func(x, y array) array { return x.Graph().Const([]array{x, y}) }, "aot.Stack(0, xs...)", stack(0), "f64[2]"},
}

var controlHabits = map[string]habit{
	"Cond on a vector": ofX("f64[n]", func(x array) array { return aot.Cond(x.Gt(0), x.Exp, x.Neg) }, "aot.Where",
		func(x array) array { return aot.Where(x.Gt(0), x.Exp(), x.Neg()) }, "f64[n]"),
	"Cond on one element": onY("f64[n] bool[1]", func(x, y array) array { return aot.Cond(y, x.Exp, x.Neg) }, "Reshape()", func(y array) array { return y.Reshape() }, "f64[n]"),
	"While on a vector": either("f64[n] f64", "Any or All", "f64[n]", func(x, _ array, fixed bool) array {
		return aot.While(x, func(x array) array { return when(fixed, x.Gt(1), func(p array) array { return p.Any() }) }, array.Sqrt)
	}),
	"a branch that gives a scalar": either("f64[n] f64", "give the second the shape [n], with BroadcastTo", "f64[n]", func(x, y array, fixed bool) array {
		return aot.Cond(x.Sum().Gt(0), x.Exp, when(fixed, y, func(y array) array { return y.BroadcastTo(x.Dim(0)) }).Neg)
	}),
	"Grad of a vector": either("f64[n] f64", "reduce it with Sum", "f64[n]", func(x, _ array, fixed bool) array {
		return aot.Grad(x, func(x array) array { return when(fixed, x.Sin(), func(y array) array { return y.Sum() }) })
	}),
	"Grad by an integer": onX("i64 f64", func(x, _ array) array { return aot.Grad(x, array.Square) }, "convert x with As(aot.F64) before", as(aot.F64), "f64"),
	"a Go number as a carry": ofX("f64[n]", func(x array) array {
		aot.For(x.Dim(0), 0.0, func(_ array, sum float64) float64 { return sum })
		return x
	}, "g.Const", func(x array) array {
		return aot.For(x.Dim(0), x.Graph().Const(0.0), func(i, sum array) array { return sum.Add(x.At(i)) })
	}, "f64"),
	"a carry that starts as an integer": onY("f64[n] i64", func(x, y array) array {
		return aot.For(3, y, func(_, c array) array { return c.As(aot.F64).Add(x.Sum()) })
	},
		"convert the initial carry with As(aot.F64)", as(aot.F64), "f64"),
	"a carry that starts as a scalar": either("f64[n] f64", "give the initial carry the shape [n]", "f64[n]", func(x, y array, fixed bool) array {
		return aot.For(3, when(fixed, y, func(y array) array { return y.BroadcastTo(x.Dim(0)) }), func(_, c array) array { return c.Add(x) })
	}),
	"a carry that meets a column": onY("f64[n] f64[n,1]", func(x, y array) array { return aot.For(3, x, func(_, c array) array { return c.Sub(y) }) },
		"give the column Squeeze(1)", func(y array) array { return y.Squeeze(1) }, "f64[n]"),
	"a carry that grows": ofX("f64[n]", func(x array) array {
		return aot.For(x.Dim(0), x.Slice(0, 0, 1), func(i, c array) array { return aot.Concat(0, c, x.At(i).Unsqueeze(0)) })
	}, "start from zeros of the full size and Set each", func(x array) array {
		return aot.For(x.Dim(0), x.ZerosLike(), func(i, c array) array { return c.Set(x.At(i), i) })
	}, "f64[n]"),
	"Vmap over the wrong axis": onX("f64[n,d] f64[n]", func(x, y array) array { return aot.Vmap(x, y.Dot) }, "Transpose its argument", transpose(), "f64[d]"),
	"Vmap over what is shared": {"f64[n,d] f64[d]", func(x, y array) array {
		return aot.Vmap([]array{x, y}, func(v []array) array { return v[0].Dot(v[1]) })
	}, "let the function capture", func(x, y array) array { return aot.Vmap(x, y.Dot) }, "f64[n]"},
	"Vmap that captures what it should run over": {"f64[n,d] f64[n]", func(x, y array) array { return aot.Vmap(x, func(row array) array { return row.Mul(y) }) },
		"give Vmap each array that has that axis", func(x, y array) array {
			return aot.Vmap([]array{x, y}, func(v []array) array { return v[0].Mul(v[1]) })
		}, "f64[n,d]"},
	"the batch's axis in a Vmap": ofX("f64[n,d]", func(x array) array { return aot.Vmap(x, func(row array) array { return row.Sum(1) }) }, "each other is one lower",
		func(x array) array { return aot.Vmap(x, func(row array) array { return row.Sum(0) }) }, "f64[n]"),
}

var libraryHabits = map[string]habit{
	"Solve of a tall system":      {"f64[9,2] f64[9]", linalg.Solve, "linalg.LeastSquares", linalg.LeastSquares, "f64[2]"},
	"Solve in the wrong order":    {"f64[n] f64[n,n]", linalg.Solve, "the matrix is the first argument", func(x, y array) array { return linalg.Solve(y, x) }, "f64[n]"},
	"Solve for rows":              onY("f64[n,n] f64[k,n]", linalg.Solve, "give the f64[k,n] Transpose()", transpose(), "f64[n,k]"),
	"Solve for integers":          onY("f64[n,n] i64[n]", linalg.Solve, "convert the i64[n] with As(aot.F64)", as(aot.F64), "f64[n]"),
	"LeastSquares of a transpose": onX("f64[d,n] f64[n]", linalg.LeastSquares, "give the f64[d,n] Transpose()", transpose(), "f64[d]"),
	"Inverse of a batch":          ofX("f64[b,n,n]", linalg.Inverse, "aot.Vmap", func(x array) array { return aot.Vmap(x, linalg.Inverse) }, "f64[b,n,n]"),
	"Conv of channels first":      onX("f32[b,3,8,9] f32[2,2,3,5]", convolve, "give the input Transpose(0, 2, 3, 1)", transpose(0, 2, 3, 1), "f32[b,7,8,5]"),
	"Conv by PyTorch's kernel":    onY("f32[b,8,9,3] f32[5,3,2,2]", convolve, "give it Transpose(2, 3, 1, 0)", transpose(2, 3, 1, 0), "f32[b,7,8,5]"),
	"Conv by an f64 kernel":       onY("f32[b,8,3] f64[2,3,5]", convolve, "As(aot.F32)", as(aot.F32), "f32[b,7,5]"),
	"a seed for a key": ofX("i64", func(x array) array { return random.Normal(x, aot.F64, 3) }, "random.NewKey(g, seed)",
		func(x array) array { return random.Normal(random.NewKey(x.Graph(), x), aot.F64, 3) }, "f64[3]"),
	"all the keys of a Split": either("u32[2] f64", "with At", "f64[3]", func(x, _ array, fixed bool) array {
		return random.Uniform(when(fixed, random.Split(x, 2), func(keys array) array { return keys.At(0) }), aot.F64, 3)
	}),
	"a size for the element type": ofX("u32[2]", func(x array) array { return random.Normal(x, 3) }, "the element type comes before the sizes",
		func(x array) array { return random.Normal(x, aot.F64, 3) }, "f64[3]"),
}

func signatureOf(types string) string {
	x, y, _ := strings.Cut(types, " ")
	return "x:" + x + " y:" + y
}

func remedyFor(t *testing.T, signature string, f any) string {
	t.Helper()
	_, err := testkit.TryTrace(signature, f)
	fault, ok := errors.AsType[*ir.Error](err)
	if !ok || !strings.HasSuffix(fault.Pos.File, "_test.go") && fault.Pos.File != "export.go" {
		t.Fatalf("got the error %v, want a build error at the program's line", err)
	}
	return fault.Remedy
}

func TestEachHabitIsToldItsFix(t *testing.T) {
	// Here sizes that were meant to be equal would give the same shapes.
	mayShareAName := "differences of all pairs, Dot for Outer, Concat for hstack, Stack for Concat"
	for _, habits := range []map[string]habit{shapeHabits, indexHabits, typeHabits, controlHabits, libraryHabits} {
		for name, h := range habits {
			t.Run(name, func(t *testing.T) {
				remedy := remedyFor(t, signatureOf(h.types), h.wrong)
				if !strings.Contains(remedy, h.advice) || strings.Contains(remedy, "same name") != strings.Contains(mayShareAName, name) {
					t.Errorf("got the remedy %q, want %q", remedy, h.advice)
				}
				p := testkit.Trace(t, signatureOf(h.types), h.right)
				if got := p.Results[0].Type.String(); got != h.gives || len(p.Warnings) > 0 {
					t.Errorf("the fix gives %s and the warnings %v, want %s", got, p.Warnings, h.gives)
				}
			})
		}
	}
}

// attempt returns the fault in a part of a trace, which then goes on.
func attempt(f func()) (err error) {
	defer ir.Catch(&err)
	f()
	return nil
}

var (
	advisedCalls = regexp.MustCompile(`give (?:the )?(f64\S*|left operand|right operand) ((?:\.?\w+\([-\d, ]*\))+)(?:, and join along axis (\d))?`)
	advisedCall  = regexp.MustCompile(`(\w+)\(([-\d, ]*)\)`)
)

func applyCalls(x array, calls string) array {
	for _, call := range advisedCall.FindAllStringSubmatch(calls, -1) {
		args := ir.Map(strings.Fields(strings.ReplaceAll(call[2], ",", " ")), func(text string) int { n, _ := strconv.Atoi(text); return n })
		switch call[1] {
		case "Transpose":
			x = x.Transpose(args...)
		case "Unsqueeze":
			x = x.Unsqueeze(args[0])
		default:
			x = x.Squeeze(args[0])
		}
	}
	return x
}

// Each pair of small shapes meets in each op. Any call that a remedy names must mend the fault.
func TestEveryAdvisedCallWorks(t *testing.T) {
	ops := map[string]func(x, y array) array{
		"Mul": times, "Dot": array.Dot, "Concat 0": concat(0), "Concat 1": concat(1), "Stack": stack(0),
		"BroadcastTo": func(x, y array) array { return x.BroadcastTo(y.Shape()...) },
		"For":         func(x, y array) array { return aot.For(1, x, func(_, _ array) array { return y }) },
	}
	followed := 0
	testkit.Trace(t, "n d", func(g *aot.Graph, n, d aot.Dim) {
		arrays := []array{g.Zeros(aot.F64)}
		for i := 0; arrays[i].Rank() < 3; i++ {
			for _, size := range []aot.Size{n, d, 1} {
				arrays = append(arrays, g.Zeros(aot.F64, append(arrays[i].Shape(), size)...))
			}
		}
		for name, op := range ops {
			for pair := range len(arrays) * len(arrays) {
				x, y := arrays[pair/len(arrays)], arrays[pair%len(arrays)]
				fault, failed := errors.AsType[*ir.Error](attempt(func() { op(x, y) }))
				if !failed {
					continue
				}
				if fault.Remedy == "" {
					t.Errorf("%s of %s and %s has no remedy", name, x, y)
				}
				for _, advised := range advisedCalls.FindAllStringSubmatch(fault.Remedy, -1) {
					x, y, op := x, y, op
					if advised[1] == x.String() || advised[1] == "left operand" {
						x = applyCalls(x, advised[2])
					} else {
						y = applyCalls(y, advised[2])
					}
					if axis, err := strconv.Atoi(advised[3]); err == nil {
						op = concat(axis)
					}
					if followed++; attempt(func() { op(x, y) }) != nil {
						t.Errorf("%s: %v\nstill fails as %s and %s", name, fault, x, y)
					}
				}
			}
		}
	})
	if followed < 1000 {
		t.Errorf("only %d remedies named a call", followed)
	}
}

func TestAdviceOnTheDirectiveWorks(t *testing.T) {
	pairs := func(x, _ array, _ aot.Dim) array { return x.Reshape(-1, 2) }
	for _, c := range []struct {
		f                    any
		wrong, advice, right string
	}{
		{array.Dot, "x:f64[n,d] y:f64[k]", "give them the same name", "x:f64[n,d] y:f64[d]"},
		{plus, "x:f64[n,d] y:f64[k]", "give them the same name", "x:f64[n,d] y:f64[d]"},
		{plus, "x:f64[n,3] y:f64[k]", "if k is always 3, write that in its place", "x:f64[n,3] y:f64[3]"},
		{aot.Cross, "x:f64[n] y:f64[3]", "if n is always 3", "x:f64[3] y:f64[3]"},
		{linalg.Solve, "x:f64[n,m] y:f64[n]", "give them the same name", "x:f64[n,n] y:f64[n]"},
		{pairs, "x:f64[n] y:f64 k", "as in 2*k, and add a parameter k aot.Dim", "x:f64[2*k] y:f64 k"},
	} {
		if remedy := remedyFor(t, c.wrong, c.f); !strings.Contains(remedy, c.advice) {
			t.Errorf("%s: got the remedy %q, want %q", c.wrong, remedy, c.advice)
		}
		testkit.Trace(t, c.right, c.f)
	}
}

func TestAGradientByIntegersAloneIsAWarning(t *testing.T) {
	loss := func(x []array) array { return x[0].As(aot.F64).Square() }
	p := testkit.Trace(t, "x:i64 y:f64", func(x, y array) (_, _ []array) {
		counted := aot.Grad([]array{x, y}, loss)
		return counted, aot.Grad([]array{x}, loss)
	})
	if len(p.Warnings) != 1 || p.Warnings[0].Message != "Grad: the gradient is always zero, as x holds no floats" {
		t.Errorf("got the warnings %v, want one", p.Warnings)
	}
}

package sparse

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/internal/structure"
	"github.com/aotc/aotc/ir"
)

// A kind says which derivative of a function is meant. Stored patterns hold these numbers.
type kind int

const (
	jacobian kind = 1
	hessian  kind = 2
)

func (k kind) String() string { return [...]string{jacobian: "Jacobian", hessian: "Hessian"}[k] }

// A derivative is that of f at x. The callbacks and Prints of f have been made, so it can be evaluated there many times.
type derivative struct {
	kind          kind
	x             aot.Array
	f             func(aot.Array) aot.Array
	written       func(aot.Array) aot.Array // f as it was given, which the search for a pattern traces in a way of its own
	rows, columns aot.Dim
	dtype         aot.DType  // of the entries
	traced        *ir.Region // of f
}

func jacobianOf(x aot.Array, f func(aot.Array) aot.Array) derivative {
	d := derivative{kind: jacobian, x: x, written: f, columns: jacobian.vector("x", x)}
	d.f, d.traced = common.Tracer.Once(x, func(x aot.Array) aot.Array {
		y := f(x)
		d.rows, d.dtype = jacobian.vector("f(x)", y), y.DType()
		return y
	})
	return d
}

func hessianOf(x aot.Array, f func(aot.Array) aot.Array) derivative {
	n := hessian.vector("x", x)
	again, traced := common.Tracer.Once(x, func(x aot.Array) aot.Array {
		y := f(x)
		if y.Rank() > 0 {
			common.Refuse("reduce it with Sum or Mean, or use sparse.Jacobian", "sparse.Hessian: f(x) must be a scalar, not %s", y)
		}
		common.NeedFloats("sparse.Hessian", y.DType())
		return y
	})
	return derivative{kind: hessian, x: x, f: again, written: f, rows: n, columns: n, dtype: x.DType(), traced: traced}
}

// vector returns the size of v, which must be a vector of floats.
func (k kind) vector(name string, v aot.Array) aot.Dim {
	if v.Rank() != 1 {
		common.Refuse("Reshape(-1) makes a vector of an array, and aot.Ravel of a tree", "sparse.%s: %s must be a vector, not %s", k, name, v)
	}
	common.NeedFloats("sparse."+k.String(), v.DType())
	return v.Dim(0)
}

// entries returns the places of those that may not be 0.
func (d derivative) entries() (row, col aot.Array) {
	if d.kind == hessian {
		return structure.Hessian(d.x, d.written)
	}
	return structure.Jacobian(d.x, func(x aot.Array) aot.Array {
		y := d.written(x)
		if y.Dim(0) == d.rows {
			return y
		}
		// The function has computed its size, and this time at a point that is not known.
		return x.Graph().Zeros(d.dtype, d.rows).Set(y, x.Graph().Iota(aot.I64, y.Dim(0)))
	})
}

// times returns the product of the matrix and a vector.
func (d derivative) times(v aot.Array) aot.Array {
	if d.kind == hessian {
		return aot.HVP(d.x, v.As(d.x.DType()), d.f)
	}
	_, product := aot.JVP(d.x, v.As(d.x.DType()), d.f)
	return product
}

// transposedTimes returns the product of a Jacobian's transpose and a vector.
func (d derivative) transposedTimes(v aot.Array) aot.Array {
	_, pullback := aot.VJP(d.x, d.f)
	return pullback(v.As(d.dtype)).As(d.dtype)
}

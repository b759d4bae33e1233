package aot

import (
	"reflect"

	"github.com/aotc/aotc/ir"
)

// Dim is a size: a constant, or arithmetic on names that are bound at run time. Two
// Dims of one trace are == if they are provably the same size.
type Dim struct {
	g    *Graph
	text string // the size's canonical form
}

func (g *Graph) dim(n ir.Size) Dim {
	g.sizes[n.String()] = n
	return Dim{g, n.String()}
}

func (g *Graph) dims(shape ir.Shape) []Size {
	return ir.Map(shape, func(n ir.Size) Size { return g.dim(n) })
}

func (d Dim) size() ir.Size {
	if d.g == nil {
		fail("get it from Array.Dim, or take it as a parameter", "a Dim is used before it is set")
	}
	return d.g.needInScope(d.g.sizes[d.text])
}

// isSize reports whether x is a Dim or a signed Go integer.
func isSize(x Operand) bool {
	_, isDim := x.(Dim)
	return isDim || reflect.ValueOf(x).CanInt()
}

func (g *Graph) size(n Size) ir.Size {
	if d, ok := n.(Dim); ok {
		if size := d.size(); d.g == g {
			return size
		}
		fail("do not keep sizes in package variables", "the size %s belongs to the trace of %s", d, d.g.export.Name)
	}
	v := reflect.ValueOf(n)
	if !v.CanInt() {
		fail(sizeRemedy(n), "a size must be an int or a Dim, not a %T", n)
	}
	return ir.Int(v.Int())
}

func (g *Graph) shape(sizes []Size) ir.Shape {
	return ir.Map(sizes, func(n Size) ir.Size {
		size := g.size(n)
		g.requireOr("a size cannot be negative: only Reshape takes -1, for one of its sizes; to keep an axis as it is, write x.Dim(axis)", ir.Size{}, size, "a size")
		return size
	})
}

func (d Dim) combine(f func(ir.Size, ir.Size) ir.Size, e Size) Dim {
	n := d.size()
	return d.g.dim(f(n, d.g.size(e)))
}

// Add returns d+e.
func (d Dim) Add(e Size) Dim { return d.combine(ir.Size.Add, e) }

// Sub returns d-e.
func (d Dim) Sub(e Size) Dim { return d.combine(ir.Size.Sub, e) }

// Mul returns d*e.
func (d Dim) Mul(e Size) Dim { return d.combine(ir.Size.Mul, e) }

// Div returns d/e, rounded down. The divisor must be positive.
func (d Dim) Div(e Size) Dim {
	return d.combine(func(n, divisor ir.Size) ir.Size {
		d.g.require(ir.Int(1), divisor, "dividing a size")
		return n.Div(divisor)
	}, e)
}

// Static returns d's value if it is known at build time. It does not see the cases of an
// //aotc:specialize line, since an export is traced only once.
func (d Dim) Static() (n int, ok bool) {
	v, ok := d.size().Static()
	return int(v), ok
}

// String returns d as a directive would spell it. A size that the call computes goes by the place where it does so.
func (d Dim) String() string { return d.g.labelled(d.text) }

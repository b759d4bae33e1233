package randprog

import (
	"fmt"

	"github.com/aotc/aotc/frontend/aot"
)

var unaries = []struct {
	name string
	f    func(aot.Array) aot.Array
}{
	{"neg", aot.Array.Neg}, {"squash", squash}, {"abs", aot.Array.Abs}, {"tanh", aot.Array.Tanh},
	{"affine", func(x aot.Array) aot.Array { return x.Mul(0.7).Add(0.1) }},
	{"bell", func(x aot.Array) aot.Array { return x.Square().Neg().Exp() }},
	{"guardedRoot", func(x aot.Array) aot.Array { return aot.Where(x.Gt(0.11), x.Sqrt(), 0) }},
}

func (g generator) unary(s shape) expr {
	u, x := unaries[g.pick(len(unaries))], g.expr(s)
	return node(u.name, func(e env) aot.Array { return u.f(x.trace(e)) }, x)
}

var binaries = []struct {
	name string
	f    func(x aot.Array, y aot.Operand) aot.Array
}{
	{"add", aot.Array.Add}, {"sub", aot.Array.Sub}, {"mul", aot.Array.Mul},
	{"max", func(x aot.Array, y aot.Operand) aot.Array { return aot.Maximum(x.Mul(0.93).Add(0.017), y) }},
}

// stretchable returns an expression that broadcasts to shape s.
func (g generator) stretchable(s shape) expr {
	own := g.shape() & s
	x := g.expr(own)
	if own != alongN || s != matrix {
		return x
	}
	return node("column", func(e env) aot.Array { return x.trace(e).Unsqueeze(1) }, x)
}

func (g generator) binary(s shape) expr {
	b, x, y := binaries[g.pick(len(binaries))], g.expr(s), g.stretchable(s)
	return node(b.name, func(e env) aot.Array { return b.f(x.trace(e), y.trace(e)) }, x, y)
}

func (g generator) where(s shape) expr {
	p, x, y := g.small().stretchable(s), g.expr(s), g.small().stretchable(s)
	if len(x.text)%2 == 0 {
		return node("nonzero", func(e env) aot.Array { return whereByPlaces(p.trace(e).Gt(0.0123), x.trace(e), y.trace(e)) }, p, x, y)
	}
	return node("where", func(e env) aot.Array { return aot.Where(p.trace(e).Gt(0.0123), x.trace(e), y.trace(e)) }, p, x, y)
}

// whereByPlaces is aot.Where by way of a size that the call computes, and an inequality on it.
func whereByPlaces(p, x, y aot.Array) aot.Array {
	flat := func(v aot.Array) aot.Array { return v.BroadcastTo(x.Shape()...).Reshape(x.Reshape(-1).Dim(0)) }
	places := flat(p).Nonzero()
	order := x.Graph().Iota(aot.I64, flat(x).Dim(0)).Slice(0, 0, places.Dim(0))
	return flat(y).Set(flat(x).At(places.At(order)), places).Reshape(x.Shape()...)
}

// let makes a value that is used more than once.
func (g generator) let(s shape) expr {
	bound := g.shape()
	x, body := g.expr(bound), g.with(bound).binary(s)
	return node("let", func(e env) aot.Array { return body.trace(e.with(x.trace(e))) }, x, body)
}

// reshaped makes a value from one of another shape.
func (g generator) reshaped(s shape) expr {
	if s == matrix {
		x, y, a := g.small().expr(alongN), g.small().expr(alongM), g.expr(matrix)
		switch g.pick(3) {
		case 0:
			return node("outer", func(e env) aot.Array { return x.trace(e).Unsqueeze(1).Dot(y.trace(e).Unsqueeze(0)) }, x, y)
		case 1:
			return node("shuffle", func(e env) aot.Array { return a.trace(e).Transpose().Reshape(e.sizes(matrix)...) }, a)
		}
		return node("gram", func(e env) aot.Array { return squash(a.trace(e).Dot(e.A.Transpose())).Dot(e.A) }, a)
	}
	from := matrix
	axes := [][]int{nil, {1}, {0}}[s]
	if s == scalar {
		from = shape(1 + g.pick(3))
	}
	x := g.expr(from)
	switch how := g.pick(3); {
	case how == 0:
		return node("largest", func(e env) aot.Array { return aot.Maximum(x.trace(e).Max(axes...), -1.5) }, x)
	case how == 1 && s != scalar:
		v := g.small().expr(matrix - s)
		return node("matvec", func(e env) aot.Array {
			if s == alongN {
				return x.trace(e).Dot(v.trace(e))
			}
			return v.trace(e).Dot(x.trace(e))
		}, x, v)
	}
	return node("sum", func(e env) aot.Array { return squash(x.trace(e).Sum(axes...)) }, x)
}

// indexed reads or writes a table of m+1 rows, which the index input always fits.
func (g generator) indexed(s shape) expr {
	table := func(e env, y expr) aot.Array { return aot.Concat(0, y.trace(e), e.S.Unsqueeze(0)) }
	y := g.small().expr(alongM)
	switch s {
	case scalar:
		return node("pick", func(e env) aot.Array { return table(e, y).At(e.index.Sum().Rem(e.Y.Dim(0).Add(1))) }, y)
	case alongN:
		y = g.expr(alongM)
		return node("gather", func(e env) aot.Array { return table(e, y).At(e.index) }, y)
	case alongM:
		x, how := g.expr(alongN), g.pick(2)
		update := []func(aot.Array, aot.Operand, ...aot.Operand) aot.Array{aot.Array.Set, aot.Array.AddAt}[how]
		return node(fmt.Sprint("scatter", how), func(e env) aot.Array {
			return update(table(e, y), x.trace(e), e.index).Slice(0, 0, e.Y.Dim(0))
		}, y, x)
	default:
		a := g.expr(matrix)
		return node("rows", func(e env) aot.Array {
			rows, i := aot.Concat(0, a.trace(e), y.trace(e).Unsqueeze(0)), e.index.Rem(e.X.Dim(0).Add(1))
			return rows.AddAt(e.A, i).At(i)
		}, a, y)
	}
}

// shifted moves the elements of an axis up by one.
func (g generator) shifted(s shape) expr {
	if s == scalar {
		return g.reshaped(s)
	}
	x, axis := g.expr(s), -g.pick(2)
	return node(fmt.Sprint("shift", axis), func(e env) aot.Array {
		v := x.trace(e)
		edge := v.Shape()
		edge[(axis+v.Rank())%v.Rank()] = 1
		return aot.Concat(axis, e.S.BroadcastTo(edge...), v).Slice(axis, 0, v.Dim(axis))
	}, x)
}

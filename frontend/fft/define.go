package fft

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
)

// define is the definition of the transform. One method serves every length: since jk = (j² + k² - (k-j)²)/2, it is
// a convolution between two products with the chirp exp(-πik²/n), and that is done by transforms of a power of two.
//
// That power is not a size, so the arrays have room for 4n, and what lies beyond it is not used. The work is in f64.
func define(params []aot.Array) []aot.Array {
	g, n, t := params[0].Graph(), params[0].Dim(0), params[0].DType()
	i := g.Iota(aot.I64, n.Mul(4))
	length := aot.While(g.Ones(aot.I64), func(m aot.Array) aot.Array { return m.Lt(n.Mul(2)) }, func(m aot.Array) aot.Array { return m.Mul(2) })
	chirp := func(k aot.Array) Complex { return turn(k.Square().Rem(n.Mul(2)), g.Full(aot.I64, n.Mul(2))) }

	// The signal and the filter go through the transform together, as two rows.
	signal := Complex{params[0].As(aot.F64), params[1].As(aot.F64)}.mul(chirp(i.Slice(0, 0, n)))
	away := aot.Minimum(i, length.Sub(i))
	filter := chirp(away).conjugate()
	// The inverse transform's division comes first, so that nothing on the way is much larger than the result.
	filter = Complex{filter.Re.Div(length.As(aot.F64)), filter.Im.Div(length.As(aot.F64))}
	both := powerOfTwo(aot.MapTree(func(part ...aot.Array) aot.Array {
		return aot.Stack(0, part[0].Pad(0, 0, n.Mul(3)), aot.Where(away.Lt(n), part[1], 0))
	}, signal, filter), length)

	row := func(x Complex, i int) Complex { return Complex{x.Re.Slice(0, i, i+1), x.Im.Slice(0, i, i+1)} }
	back := powerOfTwo(row(both, 0).mul(row(both, 1)).conjugate(), length).conjugate()
	y := Complex{back.Re.At(0).Slice(0, 0, n), back.Im.At(0).Slice(0, 0, n)}.mul(chirp(i.Slice(0, 0, n)))
	return []aot.Array{y.Re.As(t), y.Im.As(t)}
}

// powerOfTwo transforms the first length elements of each row, by Stockham's passes of radix 2.
func powerOfTwo(x Complex, length aot.Array) Complex {
	type pass struct {
		x      Complex
		stride aot.Array
	}
	g := length.Graph()
	i, rows, half := g.Iota(aot.I64, x.Re.Dim(1)), g.Iota(aot.I64, x.Re.Dim(0)).Unsqueeze(1), length.Div(2)
	return aot.While(pass{x, g.Ones(aot.I64)}, func(p pass) aot.Array { return p.stride.Lt(length) }, func(p pass) pass {
		// Element i is the sum of a pair, or its difference times a root. A definition has no checks, so an index out of range gives 0.
		place, difference := i.Div(p.stride.Mul(2)).Mul(p.stride), i.And(p.stride).Ne(0)
		first := place.Add(i.Rem(p.stride))
		mixed := aot.MapTree(func(part ...aot.Array) aot.Array {
			a, b := part[0].At(rows, first), part[0].At(rows, first.Add(half))
			return aot.Where(difference, a.Sub(b), a.Add(b))
		}, p.x)
		return pass{mixed.mul(turn(aot.Where(difference, place, 0), length)), p.stride.Mul(2)}
	}).x
}

// turn returns exp(-2πik/n).
func turn(k, n aot.Array) Complex {
	nearest := aot.Where(k.Mul(2).Gt(n), k.Sub(n), k) // a smaller angle has a smaller rounding error
	angle := nearest.As(aot.F64).Div(n.As(aot.F64)).Mul(-2 * math.Pi)
	return Complex{angle.Cos(), angle.Sin()}
}

func (x Complex) mul(y Complex) Complex {
	return Complex{x.Re.Mul(y.Re).Sub(x.Im.Mul(y.Im)), x.Re.Mul(y.Im).Add(x.Im.Mul(y.Re))}
}

func (x Complex) conjugate() Complex { return Complex{x.Re, x.Im.Neg()} }

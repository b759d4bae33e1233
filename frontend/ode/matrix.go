package ode

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/internal/hook"
	_ "github.com/aotc/aotc/frontend/linalg" // which sets hook.Linalg
	"github.com/aotc/aotc/ir"
)

// A matrix is the Jacobian J of a slope.
type matrix interface {
	transposed() matrix
	diagonal() aot.Array
	// resolvent returns the function that solves (I - scale J) x = b. If that is singular, x is not finite.
	resolvent(scale aot.Array) func(b aot.Array) aot.Array
}

// maxTiny is the longest state whose matrix is worked on as separate numbers, which stay in
// registers and suit the lanes of a Vmap. The code for that grows as the cube of the length.
const maxTiny = 10

func isTiny(y aot.Array) bool {
	n, static := y.Dim(0).Static()
	return static && n > 0 && n <= maxTiny
}

// jacobianAt returns the slope's Jacobian. An element that is not finite, such as that of a root at 0, counts as 0.
func jacobianAt(slope function, t, y aot.Array) matrix {
	f := func(y aot.Array) aot.Array { return slope.call(t, y) }
	if !isTiny(y) || slope.f.ReverseOnly() {
		return dense{finiteOnly(aot.Jacobian(y, f))}
	}
	// Each column moves one number, so the compiler can see which of its elements are 0.
	state := elements(y)
	return tiny(ir.Map(ir.Range(0, len(state)), func(j int) []aot.Array {
		_, column := aot.JVP(state[j], state[j].OnesLike(), func(moved aot.Array) []aot.Array {
			all := elements(y)
			all[j] = moved
			return elements(f(aot.Stack(0, all...)))
		})
		return ir.Map(column, finiteOnly)
	})).transposed()
}

// finiteOnly puts 0 in place of each element of x, and of each of its derivatives, that is not finite.
func finiteOnly(x aot.Array) aot.Array {
	return adaptive.AsLinear(func(d ...aot.Array) aot.Array { return aot.Where(isFinite(d[0]), d[0], 0) }, x)
}

// elements takes apart a vector of constant length.
func elements(x aot.Array) []aot.Array {
	n, _ := x.Dim(0).Static()
	return ir.Map(ir.Range(0, n), func(i int) aot.Array { return x.At(i) })
}

// solving gives a solver the derivatives of the equation that it solves. A step is only ever differentiated forward.
func solving(multiply, divide func(aot.Array) aot.Array) func(b aot.Array) aot.Array {
	return func(b aot.Array) aot.Array {
		return aot.LinearSolve(multiply, b, divide, func(b aot.Array) aot.Array { return b.Mul(math.NaN()) })
	}
}

type dense struct{ elements aot.Array }

func (m dense) transposed() matrix { return dense{m.elements.Transpose()} }

func (m dense) diagonal() aot.Array { return m.elements.Diagonal() }

func (m dense) resolvent(scale aot.Array) func(b aot.Array) aot.Array {
	a := scale.Graph().Eye(scale.DType(), m.elements.Dim(0)).Sub(m.elements.Mul(scale))
	return solving(a.Dot, hook.Linalg.(hook.Factors[aot.Array]).Divider(aot.StopGradient(a)))
}

// A tiny is a matrix of scalars, by rows.
type tiny [][]aot.Array

func (m tiny) each(f func(i, j int) aot.Array) tiny {
	return ir.Map(ir.Range(0, len(m)), func(i int) []aot.Array {
		return ir.Map(ir.Range(0, len(m)), func(j int) aot.Array { return f(i, j) })
	})
}

func (m tiny) transposed() matrix { return m.each(func(i, j int) aot.Array { return m[j][i] }) }

func (m tiny) diagonal() aot.Array {
	return aot.Stack(0, ir.Map(ir.Range(0, len(m)), func(i int) aot.Array { return m[i][i] })...)
}

func (m tiny) resolvent(scale aot.Array) func(b aot.Array) aot.Array {
	a := m.each(func(i, j int) aot.Array {
		if i == j {
			return aot.Sub(1, m[i][j].Mul(scale))
		}
		return m[i][j].Mul(scale.Neg())
	})
	return solving(a.multiply, aot.StopGradient(a).factors().divide)
}

func (m tiny) multiply(x aot.Array) aot.Array {
	terms := elements(x)
	return aot.Stack(0, ir.Map(m, func(row []aot.Array) aot.Array {
		sum := row[0].Mul(terms[0])
		for j := 1; j < len(row); j++ {
			sum = sum.Add(row[j].Mul(terms[j]))
		}
		return sum
	})...)
}

// factors returns L, D and U in one matrix, where m = L D⁻¹ U and the triangles have diagonals of 1. No rows are
// exchanged: m tends to I as the step shrinks, so a small pivot is made NaN, and the step is tried again shorter.
func (m tiny) factors() tiny {
	f := m.each(func(i, j int) aot.Array { return m[i][j] })
	leastPivot := math.Cbrt(common.Epsilon(m[0][0])) // which costs a third of the digits of a step's change
	for k, row := range f {
		row[k] = aot.Where(row[k].Abs().Ge(leastPivot), aot.Div(1, row[k]), math.NaN())
		for _, below := range f[k+1:] {
			below[k] = below[k].Mul(row[k])
			for j := k + 1; j < len(f); j++ {
				below[j] = below[j].Sub(below[k].Mul(row[j]))
			}
		}
		for j := k + 1; j < len(f); j++ {
			row[j] = row[j].Mul(row[k])
		}
	}
	return f
}

// divide solves for b, given the factors. Each sum takes last the number that was found last, so as not to wait for it.
func (m tiny) divide(b aot.Array) aot.Array {
	x := elements(b)
	for i, row := range m {
		for j := range i {
			x[i] = x[i].Sub(row[j].Mul(x[j]))
		}
	}
	for i := len(m) - 1; i >= 0; i-- {
		x[i] = x[i].Mul(m[i][i])
		for j := len(m) - 1; j > i; j-- {
			x[i] = x[i].Sub(m[i][j].Mul(x[j]))
		}
	}
	return aot.Stack(0, x...)
}

package interior

import "github.com/aotc/aotc/frontend/aot"

// The problem's functions are each used in several places, which share one copy of the code.

// unscaled returns the objective and the constraints.
func (m method) unscaled(x aot.Array) (f, c aot.Array) {
	found := aot.Call(x, func(x aot.Array) [2]aot.Array {
		f, c := m.Values(x)
		return [2]aot.Array{f, c}
	})
	return found[0], found[1]
}

// values returns the scaled objective and constraints.
func (m method) values(x aot.Array) (f, c aot.Array) {
	f, c = m.unscaled(x)
	return f.Mul(m.scales.objective), c.Mul(m.scales.constraints)
}

// slopes returns first derivatives that are not scaled.
func (m method) slopes(x aot.Array) (gradient, jacobian aot.Array) {
	found := aot.Call(x, func(x aot.Array) [2]aot.Array {
		return silently(m.g, func() [2]aot.Array {
			gradient, jacobian := m.Slopes(x)
			return [2]aot.Array{gradient, jacobian}
		})
	})
	return found[0], found[1]
}

// A model is the scaled derivatives at a point.
type model struct {
	gradient aot.Array // of the objective, by all the unknowns
	entries  aot.Array // of the [system]
}

// model returns the derivatives of weight·f + lambda·c. The Hessian is 0 unless curved is true.
func (m method) model(x, weight, lambda, curved aot.Array) model {
	return aot.Call([4]aot.Array{x, weight, lambda, curved}, func(a [4]aot.Array) model {
		x, weight, lambda, curved := a[0], a[1].Mul(m.scales.objective), a[2].Mul(m.scales.constraints), a[3]
		gradient, jacobian := m.slopes(x)
		hessian := aot.Cond(curved,
			func() aot.Array { return silently(m.g, func() aot.Array { return m.Curvature(x, weight, lambda) }) },
			func() aot.Array { return m.g.Zeros(aot.F64, m.HessianRow.Dim(0)) })
		return model{join(gradient.Mul(weight), lambda.ZerosLike()), join(hessian, jacobian.Mul(m.scales.constraints.At(m.JacobianRow)))}
	})
}

// pull returns the gradient of the Lagrangian by all the unknowns, without the terms of the bounds.
func (m method) pull(d model, lambda aot.Array) aot.Array {
	padded := m.padded(lambda)
	return aot.Where(m.box.fixed, 0, d.gradient.Add(m.times(d.entries, padded)).Sub(padded))
}

// A local is all that an iteration knows of the functions around its iterate.
type local struct {
	model
	pull, terms aot.Array // see the methods of those names
}

func (m method) local(at iterate, p phase) local {
	d := m.model(m.head(at.v), p.weight(), at.lambda, m.g.Ones(aot.Bool))
	return local{d, m.pull(d, at.lambda), m.terms(at, d)}
}

// A point is a value of the unknowns, with the functions' scaled values there.
type point struct{ v, gaps, f, c aot.Array }

// residual returns c(x) - s.
func (m method) residual(at point) aot.Array { return at.c.Sub(m.tail(at.v)) }

// breach returns the amount by which each constraint is not met, whatever its slack is.
func (m method) breach(c aot.Array) aot.Array {
	return aot.Where(m.Inequality, aot.Minimum(c, 0), c).Abs()
}

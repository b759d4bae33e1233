package hlo

import (
	"strings"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/hook"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/ir"
)

// For the CPU, JAX calls LAPACK by names such as lapack_dpotrf_ffi, where the d stands for f64. A routine's flags are letters,
// and its last result is most often a status, by which JAX fills the others with NaNs.

var factors = hook.Linalg.(hook.Factors[aot.Array])

// A routine is a rule for one matrix of a batch. It is told the shapes of its results.
type routine func(s site, shapes []ir.Shape) []value

// lapackRule takes a name such as dpotrf_ffi.
func lapackRule(name string) routine {
	name, ffi := strings.CutSuffix(name, "_ffi")
	if !ffi || name == "" {
		return nil
	}
	switch name[1:] {
	case "potrf":
		return site.potrf
	case "trsm":
		return site.trsm
	case "getrf":
		return site.getrf
	case "gtsv":
		return site.gtsv
	case "syevd", "heevd":
		return site.syevd
	case "gesdd":
		return site.gesdd
	}
	return nil
}

func (s site) lapack(r routine, shapes []ir.Shape) []value {
	batch := s.args[0].Rank() - 2
	if strings.Contains(s.attribute("call_target_name").Text, "gtsv") {
		batch++
	}
	return s.mapped(batch, s.args, func(e emitter, args []value) []value {
		return r(site{e, s.op, args, s.env}, ir.Map(shapes, func(shape ir.Shape) ir.Shape { return shape[batch:] }))
	})
}

func (s site) flag(name string) byte {
	return byte(s.attribute("mhlo.backend_config").Member(name).Int)
}

func (e emitter) status(failed *ir.Value) value { return plain(e.Convert(failed, ir.I32)) }

func (e emitter) success() value { return plain(e.Zeros(ir.Type{DType: ir.I32})) }

func (e emitter) transposed(a value) value {
	return a.each(func(v *ir.Value) *ir.Value { return e.Transpose(v, []int{1, 0}) })
}

func (e emitter) adjoint(a value) value { return e.conjugate(e.transposed(a)) }

// where compares the column of each element of a matrix with its row.
func (e emitter) where(fn ir.Fn, shape ir.Shape) *ir.Value {
	return e.Apply(fn, e.positions(shape, 1), e.positions(shape, 0))
}

func (e emitter) diagonal(a value) value {
	i := e.Iota(e.lesser(a.Shape[0], a.Shape[1]))
	return a.each(func(v *ir.Value) *ir.Value { return e.Gather(v, i, i) })
}

// hermitian returns the matrix that has the lower or the upper triangle of a.
func (e emitter) hermitian(a value, lower bool) value {
	if a = e.conformParts(a, ir.Shape{a.Shape[0], a.Shape[0]}); !lower {
		a = e.adjoint(a)
	}
	return e.choose(e.where(ir.Le, a.Shape), a, e.adjoint(a))
}

var two = ir.Int(2)

// asReal returns a real matrix as it is. Of a complex one, it makes each element a block of two by two that multiplies as it does.
func (e emitter) asReal(a value) *ir.Value {
	if !a.isComplex() {
		return a.Value
	}
	blocks := e.stack(e.realColumns(a), e.realColumns(value{e.Apply(ir.Neg, a.im), a.Value}))
	return e.Reshape(blocks, ir.Shape{blocks.Shape[0], a.Shape[1].Mul(two)})
}

// realColumns puts the two parts of each element one above the other, and asComplex undoes that.
func (e emitter) realColumns(a value) *ir.Value {
	return e.Reshape(e.Transpose(e.stack(a.Value, a.im), []int{0, 2, 1}), ir.Shape{a.Shape[0].Mul(two), a.Shape[1]})
}

func (e emitter) asComplex(columns *ir.Value, shape ir.Shape) value {
	pairs := e.reshape(columns, ir.Shape{shape[0], two, shape[1]})
	return value{e.Reshape(e.Slice(pairs, 1, zero, one), shape), e.Reshape(e.Slice(pairs, 1, one, one), shape)}
}

// A triangle says how the matrix of a triangular system is to be read.
type triangle struct {
	left, lower, unit bool // it is on the left of the unknowns; it is the lower one; its diagonal is taken as 1
	turn              byte // N for as it is, T for transposed, and C for conjugated too
}

func (s site) trsm([]ir.Shape) []value {
	if len(s.args) != 2 {
		s.lacks("export with JAX 0.9 or later", "a trsm that scales its result")
	}
	return []value{s.solve(s.args[0], s.args[1], s.triangle())}
}

func (s site) triangle() triangle {
	return triangle{s.flag("side") == 'L', s.flag("uplo") == 'L', s.flag("diag") == 'U', s.flag("trans_x")}
}

func (s site) triangularSolveOp() value {
	t := triangle{s.number("left_side") != 0, s.number("lower") != 0, s.number("unit_diagonal") != 0, "?NTC"[s.number("transpose_a")]}
	return s.mapped(s.args[0].Rank()-2, s.args, func(e emitter, ab []value) []value { return []value{e.solve(ab[0], ab[1], t)} })[0]
}

func (e emitter) solve(a, b value, t triangle) value {
	if t.turn == 'C' {
		a = e.conjugate(a)
	}
	if (t.turn != 'N') == t.left {
		a, t.lower = e.transposed(a), !t.lower
	}
	if !t.left {
		return e.transposed(e.solve(a, e.transposed(b), triangle{true, t.lower, t.unit, 'N'}))
	}
	a = e.conformParts(a, ir.Shape{b.Shape[0], b.Shape[0]})
	substitute := func(a, b *ir.Value, unit bool) *ir.Value {
		return e.library([]*ir.Value{a, b}, func(ab []aot.Array) []aot.Array {
			switch {
			case unit:
				return []aot.Array{factors.SolveUnit(ab[0], ab[1], t.lower)}
			case t.lower:
				return []aot.Array{linalg.SolveLower(ab[0], ab[1])}
			}
			return []aot.Array{linalg.SolveUpper(ab[0], ab[1])}
		})[0]
	}
	if !a.isComplex() {
		return plain(substitute(a.Value, b.Value, t.unit))
	}
	// With ones on its diagonal, the real form of a triangle is a triangle too.
	if !t.unit {
		pivots := e.diagonal(a)
		a, b = e.over(a, e.perRow(pivots, a.Shape)), e.over(b, e.perRow(pivots, b.Shape))
	}
	a = e.choose(e.where(ir.Eq, a.Shape), e.filled(a, 1), a)
	return e.asComplex(substitute(e.asReal(a), e.realColumns(b), true), b.Shape)
}

// perRow repeats a vector so that each row of a matrix has one of its elements, and perColumn each column.
func (e emitter) perRow(v value, shape ir.Shape) value {
	return e.spread(labelled{v, []int{0}}, []int{0, 1}, shape)
}

func (e emitter) perColumn(v value, shape ir.Shape) value {
	return e.spread(labelled{v, []int{1}}, []int{0, 1}, shape)
}

// getrf never fails: JAX takes no notice of the status by which LAPACK reports a zero pivot.
func (s site) getrf([]ir.Shape) []value {
	a := s.args[0]
	var packed value
	var swaps *ir.Value
	if a.isComplex() || !a.Shape[0].Equal(a.Shape[1]) {
		packed, swaps = s.eliminate(a)
	} else {
		found := s.library([]*ir.Value{a.Value}, func(a []aot.Array) []aot.Array { return factors.LU(a[0]) })
		packed, swaps = plain(found[0]), s.swapsFor(found[1])
	}
	return []value{packed, plain(s.Convert(s.Apply(ir.Add, swaps, s.Int(1)), ir.I32)), s.success()}
}

// swapsFor returns the row that each is exchanged with, in turn, to bring the rows into an order.
func (e emitter) swapsFor(order *ir.Value) *ir.Value {
	all := e.Iota(order.Shape[0])
	return e.Scan(order.Shape[0], []*ir.Value{all, all}, []*ir.Value{order}, func(b *ir.Builder, i *ir.Value, carries, wanted []*ir.Value) []*ir.Value {
		rowAt, placeOf := carries[0], carries[1]
		place, displaced := b.Gather(placeOf, wanted[0]), b.Gather(rowAt, i)
		return []*ir.Value{b.Scatter(ir.NoFn, rowAt, displaced, place), b.Scatter(ir.NoFn, placeOf, place, displaced), place}
	})[2]
}

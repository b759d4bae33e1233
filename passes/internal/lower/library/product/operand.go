package product

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// An Operand is a matrix whose rows, and whose columns, may each run over several axes of an array.
// So the patches of an image are a matrix, and need not be copied to be multiplied.
type Operand struct {
	Start         code.Num
	Rows, Columns []Axis // outermost first
}

// An Axis is a length and a stride.
type Axis struct{ Size, Stride code.Num }

func matrixOperand(m code.Matrix, rows, columns code.Num) Operand {
	return Operand{m.Start, []Axis{{rows, m.Down}}, []Axis{{columns, m.Across}}}
}

// matrix returns o as a plain matrix, if it is one.
func (o Operand) matrix() (code.Matrix, bool) {
	return code.Matrix{Start: o.Start, Down: o.Rows[0].Stride, Across: o.Columns[0].Stride, Lanes: 1}, len(o.Rows)+len(o.Columns) == 2
}

// passTo makes o the argument of a function, which knows none of its strides.
func (o *Operand) passTo(f code.Function) code.Function {
	o.Rows, o.Columns = slices.Clone(o.Rows), slices.Clone(o.Columns)
	for _, group := range [][]Axis{o.Rows, o.Columns} {
		for i := range group {
			if i > 0 { // the outermost axis is as long as the product needs
				f.With(&group[i].Size)
			}
			f.With(&group[i].Stride)
		}
	}
	return f.With(&o.Start).For(len(o.Rows), len(o.Columns))
}

func isUnit(stride code.Num) code.Num { return stride.Eq(stride.Like(1)) }

// copyAny is [code.Copy] to dense rows from a matrix whose strides are known only to the call.
func copyAny(to, from code.Matrix, rows, columns code.Num) {
	w := rows.Writer()
	to = to.Loose()
	w.Serial("copy of an operand", &to, &from.Start, &from.Down, &from.Across, &rows, &columns).Body(func() {
		byRows, byColumns := from, from
		byRows.Across, byColumns.Down = w.Int(1), w.Int(1)
		w.IfElse(isUnit(from.Across), func() { code.Copy(to, byRows, rows, columns) }, func() {
			w.IfElse(isUnit(from.Down), func() { code.Copy(to, byColumns, rows, columns) }, func() { code.Copy(to, from, rows, columns) })
		})
	})
}

// tabulate writes the offsets of some consecutive indices of a group of axes. The table has room for a vector more.
func tabulate(table code.Num, group []Axis, first, count code.Num) {
	w, inner := table.Writer(), group[len(group)-1]
	lanes := w.Lanes(ir.I64.Bytes())
	run := func(to, offset, count code.Num) {
		next := w.Var(w.Count(ir.I64, lanes).Mul(inner.Stride).Add(offset))
		w.Steps(w.Int(0), count, lanes, func(i code.Num) {
			to.Set(i, next.Get())
			next.Add(inner.Stride.Times(lanes))
		}).Short()
	}
	if len(group) == 1 {
		run(table, first.Mul(inner.Stride), count)
		return
	}
	done := w.Var(w.Int(0))
	w.While(func() code.Num { return done.Get().Lt(count) }, func() {
		index, offset := first.Add(done.Get()), w.Int(0)
		length := inner.Size.Sub(index.Rem(inner.Size)).Min(count.Sub(done.Get()))
		for _, axis := range slices.Backward(group[1:]) {
			index, offset = index.Div(axis.Size), offset.Add(index.Rem(axis.Size).Mul(axis.Stride))
		}
		run(table.Move(done.Get()), offset.Add(index.Mul(group[0].Stride)), length)
		done.Add(length)
	})
}

package gpuspectral

import (
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuproduct"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// QR is the kernel for [ir.QR].
func QR(b code.Batch) {
	m, n := b.Dim(b.Dims(0)[0]), b.Dim(b.Dims(0)[1])
	run(b, n, func(j job, arrays []code.Stack) {
		operand, q, r := arrays[0], arrays[1], arrays[2]
		j.smallOr(small{m.Plus(1), n, func(g group, a grid) {
			g.read(a, operand, m, n)
			g.sync()
			g.triangularise(a, m, n, n)
			g.write(r, a, n, n, grid.upper)
			g.sync()
			g.formQ(a, m, n)
			g.write(q, a, m, n, grid.at)
		}}, func() {
			f, free := j.takeFactors(m, n, n)
			defer free()
			j.copy(f.work, operand, m, n, operand.At)
			f.factorise()
			j.fill(r, n, n, f.triangle)
			j.fill(q, m, n, func(c code.Cell) code.Num { return c.Row.Eq(c.Column).As(j.dtype) })
			f.multiply(q, true)
		})
	})
}

// Triangularise is the kernel for [ir.Triangularise]. The right side is reflected as more columns of the matrix.
func Triangularise(b code.Batch) {
	m, n, k, zero := b.Dim(b.Dims(0)[0]), b.Dim(b.Dims(0)[1]), b.Dim(b.Dims(1)[1]), b.Int(0)
	run(b, n, func(j job, arrays []code.Stack) {
		operand, sides, r, reflected, all := arrays[0], arrays[1], arrays[2], arrays[3], n.Add(k)
		j.smallOr(small{m.Plus(1), all, func(g group, a grid) {
			g.read(a, operand, m, n)
			g.read(a.from(zero, n), sides, m, k)
			g.sync()
			g.triangularise(a, m, n, all)
			g.write(r, a, n, n, grid.upper)
			g.write(reflected, a.from(zero, n), n, k, grid.at)
		}}, func() {
			f, free := j.takeFactors(m, n, all)
			defer free()
			j.copy(f.work, operand, m, all, func(c code.Cell) code.Num {
				first := c.Column.Lt(n)
				return first.Choose(operand.At(c.Only(first)), sides.At(c.On(c.Row, c.Column.Sub(n)).Only(first.Not())))
			})
			f.factorise()
			j.fill(r, n, n, f.triangle)
			j.fill(reflected, n, k, f.work.From(zero, n).At)
		})
	})
}

// A factors is the QR of the first n of all the columns of a large matrix, which has m rows.
type factors struct {
	job
	m, n, all code.Num
	// work starts as the matrix. Each panel, from the diagonal down, becomes the vectors of its reflections. What is above is part of R.
	work code.Stack
	// corners has the squares on R's diagonal, one below another.
	corners code.Stack
	// along has some rows for each panel: its vectors' products with each other, and then with what is being reflected.
	along code.Stack
	// tree has the upper levels of the present panel.
	tree code.Stack
}

func (j job) panelWidth() int { return tuning.QRPanelBytes / j.dtype.Bytes() }

// takeFactors returns room for them, and what frees it.
func (j job) takeFactors(m, n, all code.Num) (_ factors, free func()) {
	// Rows of several panels start on sectors. Those of one are better left dense.
	pitch := func(n code.Num) code.Num {
		return n.AtMost(j.panelWidth()).Choose(n, n.RoundUp(code.SectorLength(j.dtype)))
	}
	width := n.Min(j.Int(j.panelWidth()))
	f := factors{job: j, m: m, n: n, all: all}
	free = j.scratches(wanted{&f.work, m, pitch(all)}, wanted{&f.corners, n, width},
		wanted{&f.along, n, pitch(width.Add(all))}, wanted{&f.tree, m.CeilOver(treeShrinks - 1), width})
	return f, free
}

func (f factors) factorise() {
	f.Blocks(f.n, f.panelWidth(), func(first, width code.Num) {
		p, end := panel{f, first, width}, first.Add(width)
		p.reduce()
		// The vectors lie just before the columns that they will reflect, so one product serves for both.
		product(f.along.Below(first), p.vectors().T(), p.vectors(), width, p.rows(), f.all.Sub(first)).Store()
		p.subtract(f.work.From(first, end), end.Lt(f.n).Choose(p.rows(), width), f.all.Sub(end), false)
	})
}

// triangle reads R.
func (f factors) triangle(c code.Cell) code.Num {
	first := c.Row.RoundDown(f.panelWidth())
	near := c.Column.Lt(first.Plus(f.panelWidth()))
	return near.Choose(f.corners.At(c.On(c.Row, c.Column.Sub(first)).Only(near.And(c.Row.Le(c.Column)))), f.work.At(c.Only(near.Not())))
}

// multiply replaces x, which is m by n, with Q x. If x is diagonal, no panel changes the columns before its own.
func (f factors) multiply(x code.Stack, diagonal bool) {
	f.BlocksDown(f.n, f.panelWidth(), func(first, width code.Num) {
		p, skipped := panel{f, first, width}, f.Int(0)
		if diagonal {
			skipped = first
		}
		part, columns := x.From(first, skipped), f.n.Sub(skipped)
		product(p.weights(), p.vectors().T(), part, width, p.rows(), columns).Store()
		p.subtract(part, p.rows(), columns, true)
	})
}

// product has the same kernels wherever its stacks are.
func product(out, x, y code.Stack, m, k, n code.Num) gpuproduct.Product {
	loose := func(s code.Stack) code.Stack {
		s.Start, s.Batch = s.Start.Loose(), s.Batch.Loose()
		for _, stride := range []*code.Num{&s.Down, &s.Across} {
			if !stride.Is(1) { // the way that it lies is worth a kernel of its own
				code.Loosen(stride)
			}
		}
		return s
	}
	return gpuproduct.Of(loose(out), loose(x), loose(y), m, k, n)
}

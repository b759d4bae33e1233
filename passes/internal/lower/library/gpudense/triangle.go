package gpudense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuproduct"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Triangle is the part of a matrix that a solve reads.
type Triangle dense.Triangle

// Solve is the kernel for [ir.SolveLower] and its kin.
func (t Triangle) Solve(b code.Batch) {
	n, r := b.Dim(b.Dims(1)[0]), b.Dim(b.Dims(1)[1])
	b.If(n.AtLeast(1).And(r.AtLeast(1)), func() {
		smallOrLarge(b,
			func(item code.Item) { t.inWarp(item, b.Dims(1)[0], r) },
			func() { t.leaves(b.StackOf(2), b.StackOf(0), b.StackOf(1), n, r, !t.Unit) },
			func() { t.large(b.StackOf(2), b.StackOf(0), b.StackOf(1), n, r) })
	})
}

// turnRows reverses the equations, or the unknowns, of an upper system. Together those make it a lower one.
func (t Triangle) turnRows(s code.Stack, rows code.Num) code.Stack {
	if !t.Lower {
		return s.Upended(rows)
	}
	return s
}

// turn reverses the rows and the columns of an upper system's matrix.
func (t Triangle) turn(s code.Stack, rows, columns code.Num) code.Stack {
	return t.turnRows(t.turnRows(s, rows).T(), columns).T()
}

// A system is a x = b, where a is lower triangular. b and x may be the same.
type system struct {
	a, b, x grid
	n       code.Num
	unit    code.Num // the diagonal is taken as 1
	// If it is scaled, there is headroom for each equation and then for each column of b. Scales has a row for the first.
	scaled code.Num
	scales grid
}

func (t Triangle) inWarp(item code.Item, size ir.Size, r code.Num) {
	w, dtype := r.Writer(), item[0].DType()
	n := w.Dim(size)
	a, b, x := t.turn(code.Stack{Matrix: item[0]}, n, n), t.turnRows(code.Stack{Matrix: item[1]}, n), t.turnRows(code.Stack{Matrix: item[2]}, n)
	inTask(dtype, []array{{&a.Matrix, nil, n, n}, {&b.Matrix, &x.Matrix, n, r}, {nil, nil, w.Int(1), n}}, func(c crew, at []workplace) {
		s := system{at[0].from, at[1].from, at[1].to, n, w.Bool(t.Unit), w.Bool(!t.Unit), at[2].to}
		if !t.Unit {
			if s.scales.offset == nil {
				s.scales = gridOf(code.Rows(w.Take(dtype, size), n))
			}
			c.wholeWarp().scaleEquations(s)
		}
		c.teams(r, func(t team, column code.Num) { t.solve(s, column) })
	})
}

func (t team) scaleEquations(s system) {
	t.rounds(t.Int(0), s.n, func(first, i, mine code.Num) {
		top := t.LaneVar(s.a.start.Like(0))
		t.For(t.Int(0), first.Add(t.size).Min(s.n), func(k code.Num) { top.Set(dense.Greater(s.a.at(i, k.Min(i)).Abs(), top.Get())) }).Short()
		scale, _ := dense.Headroom(top.Get(), 1)
		s.scales.set(t.Int(0), i, scale, mine)
	})
}

// solve finds one column of x. Each member takes an equation. It subtracts the terms of earlier
// rounds by itself, and those of this round as the other members find their unknowns.
func (t team) solve(s system, column code.Num) {
	one := s.a.start.Like(1)
	scaleOf := func(i code.Num) code.Num {
		scale := t.LaneVar(one)
		t.If(s.scaled, func() { scale.Set(s.scales.at(t.Int(0), i)) })
		return scale.Get()
	}
	top := t.LaneVar(one)
	t.If(s.scaled, func() {
		top.Set(t.largest(one.DType(), s.n, func(i code.Num) code.Num { return s.b.at(i, column).Mul(s.scales.at(t.Int(0), i)) }))
	})
	columnScale, inverse := dense.Headroom(top.Get(), 1)
	t.rounds(t.Int(0), s.n, func(first, i, mine code.Num) {
		scale := scaleOf(i)
		coefficient := func(k code.Num) code.Num { return s.a.at(i, k).Mul(scale) }
		side, pivot := s.b.at(i, column).Mul(scale).Mul(columnScale), coefficient(i)
		rest := t.LaneVar(t.lessProducts(side, t.Int(0), first, func(k code.Num) (_, _ code.Num) { return coefficient(k), s.x.at(k, column) }))
		finish := func(divide func(rest code.Num) code.Num) {
			t.For(first, first.Add(t.size).Min(s.n).Plus(-1), func(k code.Num) {
				known := t.of(k.Sub(first), divide(rest.Get()))
				rest.Set(k.Lt(i).Choose(rest.Get().LessProduct(coefficient(k.Min(i)), known), rest.Get()))
			}).Short()
			s.x.set(i, column, divide(rest.Get()), mine)
		}
		// Each unknown waits for the one before, so the division is done beforehand unless its result is out of range.
		by := reciprocalOf(s.unit.Choose(one, pivot))
		t.IfElse(dense.IsPositive(by.value.Abs()).Not().Fold(ir.Or),
			func() { finish(func(rest code.Num) code.Num { return dense.Unknown(rest, by.of) }) },
			func() { finish(by.divide) })
	})
	t.If(s.scaled.And(columnScale.Ne(one).Fold(ir.Or)), func() {
		t.each(t.Int(0), s.n, func(i, mine code.Num) { s.x.set(i, column, s.x.at(i, column).Mul(inverse), mine) })
	})
}

// substitute replaces x by the solution of a system whose matrix fits a room, with no scaling.
func (t Triangle) substitute(a, x code.Stack, n, r code.Num) { t.leaves(x, a, x, n, r, false) }

// leaves launches [team.solve] for matrices that fit a room. A block takes several items, or some of the columns of one.
func (t Triangle) leaves(x, a, b code.Stack, n, r code.Num, scales bool) {
	const warps = tuning.SolveWarps
	w, items := n.Writer(), x.Items
	unit, scaled := w.Bool(t.Unit), w.Bool(scales)
	a, b, x = t.turn(a, n, n), t.turnRows(b, n), t.turnRows(x, n)
	code.Loosen(&items, &n, &r, &unit, &scaled)
	sides := triangular(n).Add(n) // where they start, after the triangle and the scales
	fit := w.Int(tuning.GPURoom - 1).Sub(sides).Div(n).Plus(-1).Min(w.Int(warps * w.Warp))
	// Fewer columns than a warp's width waste sectors, which matters unless most of those are the matrix's.
	least := n.AtLeast(w.Warp).Choose(w.Int(warps), w.Int(w.Warp))
	columns := fit.Min(items.Mul(r).Div(w.FullCard().Over(warps))).RoundDown(warps).Max(least).Min(r)
	pitch := columns.Odd()
	size := sides.Add(n.Mul(pitch)).Odd()
	together := columns.Eq(r).Choose(itemsInRoom(items, size, warps), w.Int(1))
	most, byColumns := place{together, n, columns}, divisorOf(columns)
	matrices, from, to := boxOf(a, place{together, n, n}), boxOf(b, most), boxOf(x, most)
	launchParts(place{items, n, r}, most, warps, func(c crew, p part) {
		room := c.Shared(x.DType(), tuning.GPURoom)
		matrix := layout(func(item code.Num) grid { return triangleAt(room, item.Mul(size)) })
		side := layout(func(item code.Num) grid { return rectangleAt(room, item.Mul(size).Add(sides), pitch) })
		systemOf := func(item code.Num) system {
			return system{matrix(item), side(item), side(item), n, unit, scaled, rectangleAt(room, item.Mul(size).Add(sides).Sub(n), n)}
		}
		c.load(matrices, part{place{p.first.item, c.Int(0), c.Int(0)}, place{p.size.item, n, n}}, matrix.putLower)
		c.load(from, p, side.put)
		c.Barrier()
		c.If(scaled, func() {
			c.teams(p.size.item, func(t team, item code.Num) { t.scaleEquations(systemOf(item)) })
			c.Barrier()
		})
		c.teams(p.size.item.Mul(p.size.column), func(t team, problem code.Num) {
			item := byColumns.divide(problem)
			t.solve(systemOf(item), problem.Sub(item.Mul(columns)))
		})
		c.Barrier()
		c.store(to, p, side.get)
	})
}

// large works on a copy of the matrix, whose rows are dense. That is scaled whether it needs it or not, since the host would have to wait to know.
func (t Triangle) large(x, a, b code.Stack, n, r code.Num) {
	withStack(x, x.DType(), n, n, func(copied code.Stack) {
		matrix, side := mapOf(t.turn(copied, n, n), n, n, t.turn(a, n, n)), mapOf(t.turnRows(x, n), n, r, t.turnRows(b, n))
		matrix.lower = true
		if t.Unit {
			matrix.copy()
			side.copy()
			t.blocked(copied, x, n, r)
			return
		}
		withHeadroom(matrix, side, func() { t.blocked(copied, x, n, r) })
	})
}

// withHeadroom copies a lower system with a scale for each equation and each column, solves that, and scales the solution back.
func withHeadroom(matrix, side tileMap, solve func()) {
	x, n, r := side.out, side.rows, side.columns
	headroom := func(top code.Num) code.Num {
		scale, _ := dense.Headroom(top, 1)
		return scale
	}
	withStack(x, x.DType(), n.Like(1), n.Add(r), func(scales code.Stack) {
		rows, columns := scales.Loose(), scales.From(n.Like(0), n).Loose()
		rowMaxima{rows, matrix.sources[0], n, n, true}.launch(func(_ spot, x code.Num) code.Num { return x }, headroom)
		rowMaxima{columns, side.sources[0].T(), r, n, false}.launch(func(s spot, x code.Num) code.Num { return x.Mul(entry(rows, s, s.column)) }, headroom)
		matrix.launch(func(s spot, x []code.Num) code.Num { return x[0].Mul(entry(rows, s, s.row)) })
		side.launch(func(s spot, x []code.Num) code.Num {
			return x[0].Mul(entry(rows, s, s.row)).Mul(entry(columns, s, s.column))
		})
		solve()
		mapOf(x, n, r, x).launch(func(s spot, x []code.Num) code.Num { return x[0].Div(entry(columns, s, s.column)) })
	})
}

// blocked is substitute for any size. It finds each part in the lower form of the system, and turns that back.
func (t Triangle) blocked(a, x code.Stack, n, r code.Num) {
	w := n.Writer()
	a, x = t.turn(a, n, n), t.turnRows(x, n)
	rowsOf := func(first, count code.Num) code.Stack { return t.turnRows(x.Below(first), count) }
	w.Blocks(n, leaf, func(i, height code.Num) {
		t.substitute(t.turn(a.From(i, i), height, height), rowsOf(i, height), height, r)
		u := updateAfter(x, i, n, r)
		w.If(u.End.Lt(n), func() {
			later, known := rowsOf(u.End, u.Count), rowsOf(u.First, u.Span())
			coefficients := t.turn(a.From(u.End, u.First), u.Count, u.Span())
			w.IfElse(r.AtMost(tuning.FewColumns),
				func() { subtractByRows(later, coefficients, known, u.Count, u.Span(), r) },
				func() { gpuproduct.Of(later, coefficients, known, u.Count, u.Span(), r).Subtract() })
		})
	})
}

// subtractByRows takes x[m,k] y[k,n] from out, where x has dense rows, k is a multiple of a leaf, and n is small.
// It has a warp for each row, and a team for each result.
func subtractByRows(out, x, y code.Stack, m, k, n code.Num) {
	w := m.Writer()
	out, x, y = out.Loose(), x.Loose(), y.Loose()
	code.Loosen(&m, &k, &n)
	w.Launch(out.Items.Mul(m), func(task code.Num) {
		at := code.Digits(task, out.Items, m)
		results, row, right := gridOf(out.Item(at[0])), x.Item(at[0]).Row(at[1]), gridOf(y.Item(at[0]))
		loneWarp(w).teams(n, func(t team, j code.Num) {
			old, sum := results.at(at[1], j), t.LaneVar(row.Like(0))
			t.For(t.Int(0), k.Shr(t.bits), func(round code.Num) {
				term := round.Shl(t.bits).Add(t.member)
				sum.AddProduct(row.Gather(term, t.Bool(true)), right.at(term, j))
			}).Short()
			t.meet(func(partner code.Num) { sum.Add(sum.Get().Permute(partner)) })
			results.set(at[1], j, old.Sub(sum.Get()), t.leads())
		})
	})
}

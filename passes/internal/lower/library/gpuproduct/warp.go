package gpuproduct

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A warp holds a square of each matrix in a few vectors, each of which has some whole rows. The rows of
// an operand's square lie as they do in memory, and shuffles bring each element to the lanes that need it.

// warpSide returns the side of a square. Its rows are two sectors long, so that they seldom touch more than three.
func (p Product) warpSide() int { return 2 * code.SectorLength(p.dtype) }

// isTiny reports whether a square of TinyTile is better, if that is smaller. Its rows are short, so they must be whole ones.
func (p Product) isTiny() code.Num {
	const side = tuning.TinyTile
	wholeRows := p.k.AtMost(side).Or(p.x.alongTerms.Or(p.y.alongTerms).Not())
	return p.writer().Bool(side < p.warpSide()).And(p.m.AtMost(side)).And(p.n.AtMost(side)).And(wholeRows)
}

// inTask takes the tiles in turn.
func (p Product) inTask() {
	w, at := p.writer(), piece{from: p.writer().Int(0), to: p.k}
	w.For(w.Int(0), p.items, func(item code.Num) {
		at.out, at.x, at.y = p.starts(item)
		tiles := func(side int) {
			w.Steps(w.Int(0), p.m, side, func(top code.Num) {
				w.Steps(w.Int(0), p.n, side, func(left code.Num) {
					at.top, at.left = top, left
					p.onWarp(at, side)
				})
			})
		}
		w.IfElse(p.isTiny(), func() { tiles(tuning.TinyTile) }, func() { tiles(p.warpSide()) })
	})
}

// A square says where each lane is in one.
type square struct {
	side, height int // the second is the rows in a vector
	row, column  code.Num
}

func (s square) vectors() int { return s.side / s.height }

// onWarp computes a piece.
func (p Product) onWarp(at piece, side int) {
	w := p.writer()
	s := square{side, w.Warp / side, w.Lane().Over(side), w.Lane().And(w.Int(side - 1))}
	vectors := s.vectors()
	if m, known := p.m.Static(); known {
		vectors = min(vectors, (m+s.height-1)/s.height)
	}
	p.ifWanted(at, side, side, func() {
		sums := p.inRuns(at, vectors, func(sums []code.Var, from, to code.Num) {
			w.Steps(from, to, side, func(first code.Num) {
				terms := to.Sub(first)
				s.multiply(sums, s.load(p.x, at.x, at.top, p.m, first, to), s.load(p.y, at.y, at.left, p.n, first, to), terms)
			})
		})
		var offsets, wanted []code.Num
		for i := range sums {
			row, column := at.top.Add(s.row).Plus(i*s.height), at.left.Add(s.column)
			offsets = append(offsets, row.Mul(p.down).Add(column.Mul(p.across)))
			wanted = append(wanted, p.wants(row.Lt(p.m).And(column.Lt(p.n)), row.Sub(column)))
		}
		p.write(at.out, p.adds, offsets, sums, wanted)
	})
}

// inRuns returns n vectors of sums, to which add adds a run of terms. The runs of a long f32 sum are combined in f64.
func (p Product) inRuns(at piece, n int, add func(sums []code.Var, from, to code.Num)) []code.Num {
	w := p.writer()
	run := func(from, to code.Num) []code.Num {
		sums := w.ZeroVars(p.dtype, n)
		add(sums, from, to)
		return code.GetAll(sums)
	}
	if p.dtype == p.wide() || p.k.AtMost(tuning.ProductRun).Is(1) {
		return run(at.from, at.to)
	}
	totals := w.ZeroVars(p.wide(), n)
	w.Steps(at.from, at.to, tuning.ProductRun, func(from code.Num) {
		for i, sum := range run(from, from.Plus(tuning.ProductRun).Min(at.to)) {
			totals[i].Add(sum.As(p.wide()))
		}
	})
	return ir.Map(totals, func(total code.Var) code.Num { return total.Get().As(p.dtype) })
}

// multiply adds the products of so many terms to the sums. It skips those that are past the end, a few at a time.
func (s square) multiply(sums []code.Var, x, y fragment, terms code.Num) {
	const together = 4
	for first := 0; first < s.side; first += together {
		terms.Writer().If(terms.AtLeast(first+1), func() {
			values := code.GetAll(sums)
			for term := first; term < first+together; term++ {
				factor := y(s.column, term)
				for i := range values {
					values[i] = x(s.row.Plus(i*s.height), term).MulAdd(factor, values[i])
				}
			}
			code.SetAll(sums, values)
		})
	}
}

// A fragment gives each lane a term of any line of an operand's square.
type fragment func(line code.Num, term int) code.Num

// load reads a square, with zeros past the ends of the lines and the terms.
func (s square) load(o operand, start, line, endLine, term, endTerm code.Num) fragment {
	if o.alongTerms.Is(0) {
		vectors := s.loadRows(start, o.terms, term, endTerm, o.lines, line, endLine)
		return func(line code.Num, term int) code.Num {
			return vectors[term/s.height].Permute(line.Plus(term % s.height * s.side))
		}
	}
	vectors := s.turn(s.loadRows(start, o.lines, line, endLine, o.terms, term, endTerm))
	return func(line code.Num, term int) code.Num {
		low := line.And(line.Like(float64(s.height - 1)))
		return vectors[term/s.height].Permute(low.Times(s.side - 1).Add(line).Plus(term % s.height))
	}
}

func (s square) loadRows(start code.Num, rows code.Span, top, bottom code.Num, columns code.Span, left, right code.Num) []code.Num {
	column := left.Add(s.column)
	across, rowsLeft := columns.Offset(column), upTo(bottom.Sub(top).Sub(s.row), s.side)
	rowsLeft = column.Lt(right).Choose(rowsLeft, rowsLeft.Like(0))
	return ir.Map(ir.Range(0, s.vectors()), func(i int) code.Num {
		down := rows.Offset(top.Add(s.row)).Add(rows[0].Stride.Times(i * s.height))
		if !rows.IsPlain() { // each lane divides once
			down = rows.Offset(top.Add(s.column)).Permute(s.row.Plus(i * s.height))
		}
		return start.Gather(down.Add(across), rowsLeft.AtLeast(i*s.height+1))
	})
}

// turn exchanges the high bits of each element's row, which number its vector, with those of its column.
// A shuffle takes from only one vector, and all the lanes ask for the same term.
func (s square) turn(vectors []code.Num) []code.Num {
	lane := s.row.Writer().Lane()
	for bit := 1; bit < len(vectors); bit *= 2 {
		laneBit := lane.Like(float64(bit * s.height))
		stays := lane.And(laneBit).IsZero()
		for i, low := range vectors {
			if i&bit == 0 {
				high := vectors[i+bit]
				swapped := stays.Choose(high, low).Permute(lane.Xor(laneBit))
				vectors[i], vectors[i+bit] = stays.Choose(low, swapped), stays.Choose(swapped, high)
			}
		}
	}
	return vectors
}

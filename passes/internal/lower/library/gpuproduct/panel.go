package gpuproduct

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A panel is a step's terms of a tile's lines, and a thread's part in copying them. In shared memory it has a row
// for each term, in which the lines of one thread are neighbours, as far as one access can reach.
type panel struct {
	operand
	start, thread code.Num
	count         int // of lines for each thread
	shared        code.Num
	run, rowSize  int

	line, term code.Num // the first that this thread copies
	linesLeft  code.Num // from that on
	// The next element to be fetched is at offset. Where a distance is not a multiple of one stride, it would
	// take divisions to find. It is then left out of offset, and the block keeps a table in shared memory.
	offset               code.Var
	lineTable, termTable code.Num
}

func (o operand) hasTables() bool { return !o.lines.IsPlain() || !o.terms.IsPlain() }

// newPanel returns the panel for so many of an operand's lines. They start at first and stop at end, and their terms start at from.
func newPanel(o operand, start, thread, first, end, from code.Num, lines int) panel {
	w, t := start.Writer(), start.DType()
	p := panel{operand: o, start: start, thread: thread, count: lines / gridSide, run: code.RunLength(t), offset: w.LaneVar(w.Int(0))}
	if p.count < p.run {
		p.run = 1
	}
	p.rowSize = lines + max(p.run, 2) // so that the threads of neighbouring terms write to different banks
	p.shared = w.Shared(t, gridSide*p.rowSize)
	fast, slow := thread.Rem(thread.Like(gridSide)), thread.Over(gridSide)
	p.line, p.term = o.alongTerms.Choose(slow, fast), o.alongTerms.Choose(fast, slow)
	p.linesLeft = upTo(end.Sub(first), lines).Sub(p.line.As(ir.I32))
	if o.lines.IsPlain() {
		p.offset.Add(o.lines.Offset(first.Add(p.line.As(ir.I64))))
	} else {
		p.lineTable = p.tabulate(o.lines, first, w.Int(lines), lines)
	}
	if o.terms.IsPlain() {
		p.offset.Add(o.terms.Offset(from.Add(p.term.As(ir.I64))))
	}
	return p
}

// inRun returns the panel for the next run of terms, of which there are at most so many.
func (p panel) inRun(first, terms code.Num, most int) panel {
	if !p.terms.IsPlain() {
		p.termTable = p.tabulate(p.terms, first, terms, most)
	}
	return p
}

func (p panel) tabulate(s code.Span, first, count code.Num, most int) code.Num {
	w := count.Writer()
	table := w.Shared(ir.I64, most)
	w.Steps(w.Int(0), count, blockWarps*w.Warp, func(done code.Num) {
		i := p.thread.As(ir.I64).Add(done)
		table.Scatter(i, s.Offset(first.Add(i)), i.Lt(count))
	}).Short()
	return table
}

// advance moves on by a step.
func (p panel) advance() {
	if p.terms.IsPlain() {
		p.offset.Add(p.terms[0].Stride.Times(gridSide))
	}
}

// fetch loads this thread's elements for the step that starts at a term of a run. Those past the end of a line or of the run are 0.
func (p panel) fetch(first, terms code.Num) []code.Num {
	inside, offset := p.term.As(ir.I32).Lt(terms.Sub(first).As(ir.I32)), p.offset.Get()
	if !p.terms.IsPlain() {
		offset = offset.Add(p.termTable.Gather(p.term.As(ir.I64).Add(first), inside))
	}
	left := inside.Choose(p.linesLeft, p.linesLeft.Like(0))
	return ir.Map(ir.Range(0, p.count), func(i int) code.Num {
		inside := left.AtLeast(i*gridSide + 1)
		if !p.lines.IsPlain() {
			return p.start.Gather(offset.Add(p.lineTable.Skip(i*gridSide).GatherRun(p.line.As(ir.I64), 1)[0]), inside)
		}
		if i > 0 {
			offset = offset.Add(p.lines[0].Stride.Times(gridSide))
		}
		return p.start.Gather(offset, inside)
	})
}

// share stores what fetch gave.
func (p panel) share(elements []code.Num) {
	offsets := p.term.Times(p.rowSize).Add(p.line.Times(p.run)).As(ir.I64)
	for i := 0; i < p.count; i += p.run {
		p.shared.Skip(i*gridSide).ScatterRun(offsets, elements[i:i+p.run])
	}
}

// read returns a term of every 16th line, from a given one on.
func (p panel) read(term int, line code.Num) (elements []code.Num) {
	for i := 0; i < p.count; i += p.run {
		elements = append(elements, p.shared.Skip(term*p.rowSize+i*gridSide).GatherRun(line.Times(p.run).As(ir.I64), p.run)...)
	}
	return elements
}

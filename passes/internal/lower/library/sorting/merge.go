package sorting

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/machine"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// blockVectors is how many vectors a merge takes from a run at once. Two blocks fill half of AVX2's registers.
const blockVectors = 4

func lanesOf(x code.Num) int { return x.Writer().RegisterLanes(x.DType().Bytes()) }

func blockOf(x code.Num) int { return blockVectors * lanesOf(x) }

// spareFor returns the scratch memory that sortFloats needs for n of them.
func spareFor(n ir.Size) ir.Size {
	const largestBlock = blockVectors * machine.VectorBytes / 4
	return n.Div(ir.Int(2)).Add(ir.Int(largestBlock))
}

// sortFloats sorts n floats, of which none is NaN or -0, in place. It needs only half as much spare memory, because
// the first half ends up there, and the second can then work in the place that the first has left.
func sortFloats(x, spare, n code.Num) {
	w := n.Writer()
	w.Function("sort", &x, &spare, &n).Body(func() {
		w.IfElse(n.AtMost(blockOf(x)), func() { sortBlocks(x, x, n) }, func() {
			half := n.CeilOver(2).RoundUp(blockOf(x))
			sortPart(x, spare, x, half)
			sortPart(x.Move(half), x.Move(half), x, n.Sub(half))
			merge(x, spare, half, x.Move(half), n.Sub(half))
		})
	})
}

// sortPart sorts n floats into home, by passes that go to and fro between there and away. The source is one of the two.
func sortPart(source, home, away, n code.Num) {
	w := n.Writer()
	w.Function("part of a sort", &source, &home, &away, &n).Body(func() {
		block, chunk := w.Int(blockOf(source)), tuning.SortBytes/source.DType().Bytes()
		// holder returns where runs of a length are, for the last pass to end at home.
		holder := func(length code.Num) code.Num {
			isAway := w.Var(w.Bool(false))
			doubling(length, n, func(code.Num) { isAway.Set(isAway.Get().Not()) })
			return isAway.Get().Choose(away, home)
		}
		pass := func(first, end, length code.Num) {
			from, to := holder(length), holder(length.Times(2))
			w.For(w.Int(0), end.Sub(first).CeilDiv(length.Times(2)), func(i code.Num) {
				left := first.Add(i.Mul(length).Times(2))
				right := left.Add(length).Min(end)
				merge(to.Move(left), from.Move(left), right.Sub(left), from.Move(right), right.Add(length).Min(end).Sub(right))
			})
		}
		// The first passes are made on a chunk at a time, while it is in the cache.
		w.Tasks(n, n.As(ir.F64).Times(tuning.PassesCost), chunk, func(from, to code.Num) {
			w.Steps(from, to, chunk, func(first code.Num) {
				end := first.Plus(chunk).Min(to)
				sortBlocks(holder(block).Move(first), source.Move(first), end.Sub(first))
				doubling(block, n.Min(w.Int(chunk)), func(length code.Num) { pass(first, end, length) })
			})
		})
		doubling(w.Int(chunk), n, func(length code.Num) {
			pair := length.Times(2)
			w.Tasks(n.CeilDiv(pair), n.As(ir.F64).Times(2*tuning.MoveCost), 1, func(from, to code.Num) { pass(from.Mul(pair), to.Mul(pair).Min(n), length) })
		})
	})
}

// doubling runs body for first, 2*first, and so on while that is less than end.
func doubling(first, end code.Num, body func(code.Num)) {
	w := first.Writer()
	length := w.Var(first)
	w.While(func() code.Num { return length.Get().Lt(end) }, func() {
		body(length.Get())
		length.Add(length.Get())
	})
}

func loadBlock(p code.Num) []code.Num {
	return ir.Map(ir.Range(0, blockVectors), func(v int) code.Num { return p.Skip(v * lanesOf(p)).Load(lanesOf(p)) })
}

func storeBlock(p code.Num, vectors []code.Num) {
	for v, x := range vectors {
		p.Skip(v * lanesOf(p)).Store(x)
	}
}

// A tail is a whole block on the stack, which stands in for the last few elements of a run.
type tail struct {
	room, start, count code.Num // start is their place in the run
}

func newTail(run, n code.Num) tail {
	start := n.RoundDown(blockOf(run))
	return tail{n.Writer().Stack(run.DType(), blockOf(run)), start, n.Sub(start)}
}

// read fills the tail from its run, and then with infinities.
func (t tail) read(run code.Num) {
	w := run.Writer()
	w.If(t.count.AtLeast(1), func() {
		storeBlock(t.room, slices.Repeat([]code.Num{run.Like(math.Inf(1)).Splat(lanesOf(run))}, blockVectors))
		w.For(w.Int(0), t.count, func(i code.Num) { t.room.Set(i, run.At(t.start.Add(i))) }).Short()
	})
}

func (t tail) write(run code.Num) {
	run.Writer().For(t.count.Like(0), t.count, func(i code.Num) { run.Set(t.start.Add(i), t.room.At(i)) }).Short()
}

// block returns the address of the block that starts at i.
func (t tail) block(run, i code.Num) code.Num { return i.Lt(t.start).Choose(run.Move(i), t.room) }

// sortBlocks sorts each block by itself.
func sortBlocks(to, from, n code.Num) {
	w := n.Writer()
	w.Serial("sorted blocks", &to, &from, &n).Body(func() {
		last := newTail(from, n)
		last.read(from)
		w.Steps(w.Int(0), n, blockOf(from), func(i code.Num) {
			net := inAnyOrder(loadBlock(last.block(from, i)), lanesOf(from))
			net.sort()
			storeBlock(last.block(to, i), net.sequence())
		})
		last.write(to)
	})
}

// merge merges two sorted runs. The first is whole blocks, unless the second is empty. The second may be the end of the result.
//
// The registers hold the greatest block so far. It is merged with the next block of the run whose next element is less, and the lesser half is final.
func merge(to, left, m, right, n code.Num) {
	w := n.Writer()
	w.Serial("merge", &to, &left, &m, &right, &n).Body(func() {
		w.IfElse(n.IsZero(), func() { code.Copy(code.Rows(to, m), code.Rows(left, m), w.Int(1), m) }, func() {
			block, last, ending := blockOf(to), newTail(right, n), newTail(to, m.Add(n))
			last.read(right)
			held, i, j := ir.Map(loadBlock(left), w.Var), w.Var(w.Int(block)), w.Var(w.Int(0))
			end := m.Add(n).RoundUp(block).Plus(-block)
			w.Steps(w.Int(0), end, block, func(done code.Num) {
				leftRest, rightRest := i.Get().Lt(m), j.Get().Lt(n)
				first, second := left.Move(i.Get().Min(m.Plus(-block))), last.block(right, j.Get().Min(n.RoundUp(block).Plus(-block)))
				fromLeft := leftRest.And(rightRest.Not().Or(first.Load(1).Le(second.Load(1))))
				step := fromLeft.As(ir.I64).Times(block)
				i.Add(step)
				j.Add(w.Int(block).Sub(step))
				net := inOrder(slices.Concat(ir.Map(held, code.Var.Get), loadBlock(fromLeft.Choose(first, second))), lanesOf(to))
				net.merge(block)
				merged := net.sequence()
				storeBlock(to.Move(done), merged[:blockVectors])
				for v, x := range merged[blockVectors:] {
					held[v].Set(x)
				}
			})
			storeBlock(ending.block(to, end), ir.Map(held, code.Var.Get))
			ending.write(to)
		})
	})
}

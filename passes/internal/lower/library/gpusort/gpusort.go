// Package gpusort has a GPU's kernels that sort. The method is a stable merge sort, in which each thread finds by a search
// where its share of a merged run starts in the two runs that make it (a merge path), and then needs no other thread.
//
// The first launch sorts tiles in shared memory: several short rows to a tile, or a part of a long one. Each further launch
// merges pairs of runs, again a tile at a time, so device memory is read and written only in order.
//
//	merge.go  the search and the merge, for one thread
//	tile.go   the first launch
//	pass.go   the others
//	warp.go   the sort within one warp's task
package gpusort

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Rows are keys that are to be sorted, each row by itself.
type Rows struct {
	Items, Length code.Num
	// Key gives, in the lanes where a bool is true, the keys at some places. Those count through all the rows.
	Key func(at, where code.Num) code.Num
}

// Sort is the kernel for [ir.Sort]. Its result is dense.
func Sort(b code.Batch) { rowsOf(b).Sort(b.Wrap(b.Arrays[1].Pointer)) }

// ArgSort is the kernel for [ir.ArgSort]. Its result is dense.
func ArgSort(b code.Batch) {
	sorter{Writer: b.Writer, Rows: rowsOf(b), dtype: b.DType(), ordering: true}.sort(b.Wrap(b.Arrays[1].Pointer))
}

func rowsOf(b code.Batch) Rows {
	x := b.Arrays[0]
	elements := b.SpanOf(x, ir.Range(0, len(x.Shape)))
	return Rows{b.Items(), b.Dim(b.Dims(0)[0]), func(at, where code.Num) code.Num { return b.Wrap(x.Pointer).Gather(elements.Offset(at), where) }}
}

// Sort writes the sorted rows, one after another, from a pointer on.
func (r Rows) Sort(to code.Num) { sorter{Writer: to.Writer(), Rows: r, dtype: to.DType()}.sort(to) }

type sorter struct {
	*code.Writer
	Rows
	dtype    ir.DType
	ordering bool     // the result is the keys' indices, and not the keys
	share    code.Num // the keys that each thread of a block takes
}

// A store holds all the rows between two passes. It has the keys' indices only if they are wanted.
type store struct{ keys, order code.Num }

func (s sorter) sort(result code.Num) {
	if s.Length.Is(0) || s.Items.Is(0) {
		return
	}
	first, merge, run := s.sortVectors, s.mergeVectors, s.Int(s.Warp)
	if !s.Confined() {
		s.share = s.chooseShare()
		first, merge, run = s.sortTiles, s.mergeTiles, s.tileLength()
	}
	passes := s.Length.Max(s.Int(1)).CeilDiv(run).CeilLog2()
	s.withStores(result, passes, func(last, other store) {
		// The two stores change places in each pass, and the last pass must write the result.
		before := func(pass code.Num) store {
			odd := passes.Sub(pass).And(s.Int(1)).Eq(s.Int(1))
			return store{odd.Choose(other.keys, last.keys), odd.Choose(other.order, last.order)}
		}
		first(before(s.Int(0)), s.keepsKeys(passes))
		s.If(passes.AtLeast(1), func() {
			s.For(s.Int(0), passes, func(pass code.Num) {
				merge(before(pass.Plus(1)), before(pass), pass, s.keepsKeys(passes.Sub(pass).Plus(-1)))
			})
		})
	})
}

// keepsKeys returns whether a launch must write the keys, if so many passes follow it.
func (s sorter) keepsKeys(passes code.Num) code.Num { return s.Bool(!s.ordering).Or(passes.AtLeast(1)) }

// withStores finds the memory for so many passes, which is none if there are none.
func (s sorter) withStores(result, passes code.Num, body func(last, other store)) {
	if passes.Is(0) {
		only := store{result.PointerTo(s.dtype), result}
		body(only, only)
		return
	}
	n := s.Items.Mul(s.Length).Mul(passes.Min(s.Int(1)))
	s.WithScratch(result.DType(), n, func(spare code.Num) {
		if !s.ordering {
			body(store{result, result}, store{spare, spare})
			return
		}
		n := n.RoundUp(s.Warp)
		s.WithScratch(s.dtype, n.Times(2), func(keys code.Num) { body(store{keys, result}, store{keys.Move(n), spare}) })
	})
}

func (s sorter) threads() int { return tuning.SortWarps * s.Warp }

func (s sorter) tileLength() code.Num { return s.share.Times(s.threads()) }

// chooseShare returns the most keys for a thread that still fill the card. If that cannot be done, or a row fits in a tile,
// it takes enough to spare launches.
func (s sorter) chooseShare() code.Num {
	one, most := s.Int(1), s.Int(tuning.SortShare)
	filling := s.Items.Mul(s.Length).Over(tuning.LeastFullCard * s.Warp)
	whole := s.Length.CeilOver(s.threads())
	least := filling.IsZero().Or(whole.Le(most)).Choose(whole, one)
	return filling.Plus(-1).Max(least).Or(one).Min(most).Min(s.Length).Max(one)
}

// mostShare returns the number of registers that a thread needs for its keys.
func (s sorter) mostShare() int {
	if n, static := s.share.Static(); static {
		return n
	} else if n, static := s.Length.Static(); static {
		return min(n, tuning.SortShare)
	}
	return tuning.SortShare
}

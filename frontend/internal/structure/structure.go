// Package structure finds the entries of a derivative that may not be 0, from the program and not from its values.
//
// Its one tool is a sweep, which gives each element of x a word of 64 bits, and tells which bits reach each element of f(x).
// With a bit for each column, n columns would take n/64 sweeps. So a bit first stands for a wide block of columns. Blocks that
// share no row are then cut into 64 parts, all in the same sweep, and so on until the parts are columns. A row that meets
// most blocks would keep them all apart, so it is set aside, and found by a sweep in reverse.
package structure

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/internal/stock"
	"github.com/aotc/aotc/frontend/plain"
)

// Jacobian lists the entries of the Jacobian of f, from vectors like x to vectors, by column and then by row.
func Jacobian(x aot.Array, f func(aot.Array) aot.Array) (row, col aot.Array) {
	traced := trace(x, f)
	g, rows, columns := x.Graph(), traced.y.Dim(0), x.Dim(0)
	if traced.region.ReverseOnly() {
		col, row = search{g, columns, rows, traced.reverse, nil}.entries()
	} else {
		row, col = search{g, rows, columns, traced.forward, traced.reverse}.entries()
	}
	return inOrder(rows, columns, row, col)
}

// Hessian lists the entries of the lower triangle of the Hessian of f, from vectors like x to scalars, by column and then by row.
func Hessian(x aot.Array, f func(aot.Array) aot.Array) (row, col aot.Array) {
	traced, n := trace(x, f), x.Dim(0)
	row, col = search{x.Graph(), n, n, traced.second, traced.second}.entries()
	lower := row.Ge(col).Nonzero()
	return inOrder(n, n, row.At(lower), col.At(lower))
}

// A search is for the entries of a matrix, given a sweep that takes a word for each column and gives one for each row, and perhaps the reverse.
type search struct {
	g                *aot.Graph
	rows, columns    aot.Dim
	forward, reverse func(seeds aot.Array) aot.Array
}

// blockWidths are those of the blocks that are cut up, in turn. The first takes a sweep for each block, and so a few more for a million columns.
var blockWidths = []int{wordBits * wordBits * wordBits, wordBits * wordBits, wordBits}

// entries returns the places of the entries, in no order.
func (s search) entries() (row, col aot.Array) {
	widths := blockWidths
	for len(widths) > 1 && s.hasAtMost(widths[1]) {
		widths = widths[1:]
	}
	if s.hasAtMost(wordBits) {
		return cut(s.g.Iota(aot.I64, s.rows), s.g.Zeros(aot.I64, s.rows), s.forward(bit(s.g.Iota(aot.I64, s.columns))))
	}
	// At first, every row may meet every block.
	blocks := s.blocks(widths[0])
	pair := s.g.Iota(aot.I64, stock.Size(s.g, s.rows.Mul(blocks)))
	row, col = pair.Div(blocks), pair.Rem(blocks)
	dense := s.g.Zeros(aot.Bool, stock.Size(s.g, s.rows))
	for _, width := range widths {
		var words, setAside aot.Array
		words, setAside = s.sweepBlocks(dense.Dim(0), row, col, width)
		row, col = cut(row, col, words)
		dense = dense.Or(setAside)
	}
	if s.reverse == nil {
		return row, col
	}
	denseRow, denseCol := s.denseEntries(dense)
	return aot.Concat(0, row, denseRow), aot.Concat(0, col, denseCol)
}

// hasAtMost reports whether the number of columns is known to be so small. Code that it would not need is then left out.
func (s search) hasAtMost(columns int) bool {
	n, static := s.columns.Static()
	return static && n <= columns
}

func (s search) blocks(width int) aot.Dim { return s.columns.Add(width - 1).Div(width) }

// sweepBlocks gives a word for each pair of a row and a block that it may meet, with a bit for each part of the block that it does meet.
// It also says which rows it has set aside. Their words are 0.
func (s search) sweepBlocks(rows aot.Dim, row, block aot.Array, width int) (words, dense aot.Array) {
	mostDense := 0
	if s.reverse != nil {
		mostDense = mostDenseRows
	}
	coloured := stock.Call(colourBlocks, rows, stock.Size(s.g, s.blocks(width)), row, block, mostDense)
	colour, colours, dense := coloured[0], coloured[1], coloured[2]
	column := s.g.Iota(aot.I64, s.columns)
	ofColumn, ofPair := colour.At(column.Div(width)), aot.Where(dense.At(row), -1, colour.At(block))
	parts := bit(column.Div(width / wordBits).Rem(wordBits))
	return aot.For(colours, s.g.Zeros(aot.U64, row.Dim(0)), func(c, words aot.Array) aot.Array {
		return aot.Where(ofPair.Eq(c), s.forward(aot.Where(ofColumn.Eq(c), parts, 0)).At(row), words)
	}), dense
}

// denseEntries returns the entries of the rows that are marked. A sweep in reverse finds those of 64.
func (s search) denseEntries(dense aot.Array) (row, col aot.Array) {
	chosen := dense.Nonzero()
	k := s.g.Iota(aot.I64, chosen.Dim(0))
	sweeps := s.g.Iota(aot.I64, chosen.Dim(0).Add(wordBits-1).Div(wordBits))
	_, words := aot.Scan(aot.None{}, sweeps, func(none aot.None, sweep aot.Array) (aot.None, aot.Array) {
		return none, s.reverse(s.g.Zeros(aot.U64, s.rows).Set(aot.Where(k.Div(wordBits).Eq(sweep), bit(k.Rem(wordBits)), 0), chosen))
	})
	each := func(x aot.Array) aot.Array {
		return x.BroadcastTo(sweeps.Dim(0), s.columns).Reshape(sweeps.Dim(0).Mul(s.columns))
	}
	col, which := cut(each(s.g.Iota(aot.I64, s.columns)), each(sweeps.Unsqueeze(1)), each(words))
	return chosen.At(which), col
}

// bit returns words with one bit set in each.
func bit(place aot.Array) aot.Array { return place.Graph().Ones(aot.U64).Shl(place) }

// cut returns a pair of a row and a part, for each bit of the words. The parts of block b are numbered from 64b.
func cut(row, block, words aot.Array) (_, part aot.Array) {
	pairs := stock.Call(listBits, row, block, words, common.Computed(plain.Map(countBits, words).Sum()))
	return pairs[0], pairs[1]
}

func inOrder(rows, columns aot.Dim, row, col aot.Array) (_, _ aot.Array) {
	g := row.Graph()
	n := stock.Size(g, row.Dim(0))
	ordered := stock.Call(sortEntries, g.Full(aot.I64, rows), g.Full(aot.I64, columns), row.Slice(0, 0, n), col.Slice(0, 0, n))
	return ordered[0], ordered[1]
}

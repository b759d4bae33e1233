package structure

import (
	"math"

	"github.com/aotc/aotc/frontend/internal/colouring"
)

// The functions in this file are in the subset of Go that package plain translates.

const wordBits = 64

// mostDenseRows bounds the rows that are set aside at each width of block, since each 64 of them take a word for every column.
const mostDenseRows = 4 * wordBits

// colourBlocks sets aside the rows that meet the most blocks, if that saves sweeps. It gives other colours to any two blocks that another row meets.
func colourBlocks(rows, blocks int, row, block []int, mostDense int) (colour []int, colours int, dense []bool) {
	met := make([]int, rows)
	for _, i := range row {
		met[i]++
	}
	limit := denseLimit(met, blocks, mostDense)
	dense = make([]bool, rows)
	for i := range dense {
		dense[i] = met[i] > limit
	}
	colour, colours = colouring.Columns(blocks, dense, row, block)
	return colour, colours, dense
}

// denseLimit returns the most blocks that a row should meet and not be set aside. That is about the number of sweeps forward.
func denseLimit(met []int, blocks, mostDense int) (best int) {
	// A sweep in reverse runs the loops twice, and its words are then listed for every column.
	const reverseCost = 3
	rowsThatMeet := make([]int, blocks+1)
	for _, n := range met {
		rowsThatMeet[n]++
	}
	least, aside := math.MaxInt, 0
	for limit := blocks; limit >= 0 && aside <= mostDense; limit-- {
		if cost := limit + reverseCost*((aside+wordBits-1)/wordBits); cost < least {
			best, least = limit, cost
		}
		aside += rowsThatMeet[limit]
	}
	return best
}

// countBits is bits.OnesCount64 in a form that becomes vector code. It adds neighbouring bits, then pairs, then nibbles, and then all the bytes.
func countBits(word uint64) int {
	const bytes = math.MaxUint64 / 0xff
	word -= word >> 1 & (0x55 * bytes)
	word = word&(0x33*bytes) + word>>2&(0x33*bytes)
	word = (word + word>>4) & (0x0f * bytes)
	return int(word * bytes >> (wordBits - 8))
}

// listBits lists a row and a part for each of the words' bits, of which there are so many in all.
func listBits(row, block []int, words []uint64, total int) (rows, parts []int) {
	rows, parts = make([]int, total), make([]int, total)
	next := 0
	for k, word := range words {
		for ; word != 0; word &= word - 1 {
			below := ^word & (word - 1) // the bits under the lowest that is set
			rows[next], parts[next] = row[k], block[k]*wordBits+countBits(below)
			next++
		}
	}
	return rows, parts
}

// sortEntries orders entries by column, and then by row.
func sortEntries(rows, columns int, row, col []int) (_, _ []int) {
	row, col = sortPairs(rows, row, col)
	col, row = sortPairs(columns, col, row)
	return row, col
}

// sortPairs is a stable counting sort, of keys that are less than limit.
func sortPairs(limit int, key, other []int) (sortedKey, sortedOther []int) {
	next := make([]int, limit+1)
	for _, k := range key {
		next[k+1]++
	}
	for k := range limit {
		next[k+1] += next[k]
	}
	sortedKey, sortedOther = make([]int, len(key)), make([]int, len(key))
	for e, k := range key {
		sortedKey[next[k]], sortedOther[next[k]] = k, other[e]
		next[k]++
	}
	return sortedKey, sortedOther
}

package sim

import (
	"math/bits"
	"slices"
)

const warpSize = 32

// A mask has a bit for each lane.
type mask uint32

const allLanes mask = 1<<warpSize - 1

func (m mask) first() int { return bits.TrailingZeros32(uint32(m)) }

func (m mask) each(yield func(lane int) bool) {
	for m != 0 && yield(m.first()%warpSize) {
		m &= m - 1
	}
}

// lanes holds a register in every thread. A predicate is 0 or 1, and 32 bits are extended with zeros.
type lanes [warpSize]uint64

// Most registers are the same in all lanes. Those are computed once, and spread only on demand.
type register struct {
	value  uint64 // of every lane, unless it varies
	set    mask   // the lanes that have been written
	varies bool
	spread bool // its lanes are up to date
}

// A path is some lanes that are at the same instruction.
type path struct {
	next  int
	lanes mask
}

type warp struct {
	number    int  // in its block
	present   mask // the last warp of a block may be short
	registers []register
	spread    []lanes
	paths     []path // of the lanes that are not running and have not ended, furthest on first

	instructions int64 // that it has run in this block
	busy         bool  // it has touched memory, other than to poll
}

// reset readies the warp to run a kernel from its start, with no register set.
func (w *warp) reset(registers, threads int) {
	if len(w.spread) < registers {
		w.registers, w.spread = make([]register, registers), make([]lanes, registers)
	}
	clear(w.registers[:registers])
	w.instructions, w.busy = 0, false
	w.present = allLanes >> max(0, (w.number+1)*warpSize-threads)
	w.paths = append(w.paths[:0], path{0, w.present})
}

// lanes returns a register's lanes. After writing to them, call changed.
func (w *warp) lanes(r slot) *lanes {
	all := &w.spread[r]
	if reg := &w.registers[r]; !reg.spread {
		value := reg.value
		for i := range all {
			all[i] = value
		}
		reg.spread = true
	}
	return all
}

func (w *warp) setAll(r slot, x uint64) { w.registers[r] = register{value: x, set: w.present} }

func (w *warp) changed(r slot, written mask) {
	reg, all := &w.registers[r], &w.spread[r]
	*reg = register{value: all[0], set: reg.set | written, spread: true}
	for _, x := range all[1:] {
		if x != reg.value {
			reg.varies = true
			return
		}
	}
}

// truth returns the lanes in which a predicate holds.
func (w *warp) truth(r slot) (m mask) {
	if reg := &w.registers[r]; !reg.varies {
		return -mask(reg.value)
	}
	for lane, x := range &w.spread[r] {
		m |= mask(x) << lane
	}
	return m
}

// park leaves lanes to go on later, along with any that are already at the same place.
func (w *warp) park(p path) {
	i, found := slices.BinarySearchFunc(w.paths, p.next, func(q path, next int) int { return next - q.next })
	if found {
		w.paths[i].lanes |= p.lanes
	} else if p.lanes != 0 {
		w.paths = slices.Insert(w.paths, i, p)
	}
}

// resume takes the lanes that are furthest behind, so that those which parted meet again.
func (w *warp) resume() (p path) {
	last := len(w.paths) - 1
	p, w.paths = w.paths[last], w.paths[:last]
	return p
}

package sim

import (
	"fmt"
	"sync/atomic"
)

// Map returns an address at which kernels find some words of the host's, with volatile loads and stores
// only. The host may use them at any time.
func (d *Device) Map(words []atomic.Uint64) uint64 {
	d.windows++
	d.mapped[d.windows] = words
	return d.windows << windowBits
}

// Unmap takes an address that Map returned.
func (d *Device) Unmap(address uint64) { delete(d.mapped, address>>windowBits) }

// accessHost runs a volatile load or store, and reports true, if its address is among the host's words.
func (l *launch) accessHost(in *instr, active mask) bool {
	w, data := l.warp, in.operands[1]
	window, _ := split(w.lanes(in.operands[0])[active.first()])
	words := l.device.mapped[window]
	if words == nil {
		return false
	}
	l.device.Stats.HostAccesses++
	for lane := range active.each {
		offset := w.lanes(in.operands[0])[lane] + in.offset - window<<windowBits
		switch {
		case offset/8 >= uint64(len(words)):
			panic(l.fault(in, lane, Overrun, fmt.Sprintf("offset %d of %d mapped words", int64(offset), len(words))))
		case offset%8 != 0:
			panic(l.fault(in, lane, Misaligned, describe(8, int(offset))))
		case in.loads():
			w.lanes(data)[lane] = words[offset/8].Load()
		default:
			words[offset/8].Store(w.lanes(data)[lane])
		}
	}
	if in.loads() {
		w.changed(data, active)
	}
	return true
}

package sim

import (
	"encoding/binary"
	"fmt"
	"slices"
)

const sectorBytes = 32

// zeros is what a load finds where nothing was written, if that is not a fault.
var zeros [sectorBytes]byte

// access runs a load, store or reduction. Its first operand is the address, and the rest are the data.
func (l *launch) access(in *instr, active mask) {
	w, data, size := l.warp, in.operands[1:in.count], in.width
	bytes := size * len(data)
	if base := &w.registers[in.operands[0]]; !base.varies && active == allLanes && in.loads() {
		// Every lane reads the same bytes, so one look serves them all.
		address := base.value + in.offset
		memory := l.touch(in, address, bytes, manyLanes)
		for i, r := range data {
			w.setAll(r, decode(memory[i*size:], size))
		}
		l.count(in, []uint64{address}, bytes)
		return
	}
	var values [maxOperands]*lanes
	for i, r := range data {
		values[i] = w.lanes(r)
	}
	base, addresses := w.lanes(in.operands[0]), make([]uint64, 0, warpSize)
	for lane := range active.each {
		address := base[lane] + in.offset
		memory := l.touch(in, address, bytes, lane)
		for i, v := range values[:len(data)] {
			switch element := memory[i*size:]; in.use {
			case writing, flagging:
				encode(element, size, v[lane])
			case reducing:
				encode(element, size, min(v[lane], decode(element, size)))
			default:
				v[lane] = decode(element, size)
			}
		}
		addresses = append(addresses, address)
	}
	if in.loads() {
		for _, r := range data {
			w.changed(r, active)
		}
	}
	l.count(in, addresses, bytes)
}

// touch checks one lane's access, and returns its bytes.
func (l *launch) touch(in *instr, address uint64, bytes, lane int) []byte {
	window, offset := split(address)
	b, thread := l.buffer(window, in.shared), lane%warpSize
	switch {
	case !b.holds(offset, bytes):
		panic(l.fault(in, thread, Overrun, l.device.stray(b, address, bytes)))
	case offset&(bytes-1) != 0:
		panic(l.fault(in, thread, Misaligned, describe(bytes, offset)))
	case b.readOnly && !in.loads():
		panic(l.fault(in, thread, ReadOnly, describe(bytes, offset)))
	}
	if l.device.Mode != Checked {
		if in.loads() && !b.stored(offset) {
			return zeros[:bytes]
		}
		p := b.page(offset)
		if l.gaps != nil && in.use == writing && !in.shared {
			l.gaps.note(in, p, address, bytes)
		}
		return p.data[offset%pageBytes:][:bytes]
	}
	p, at, c := b.page(offset), offset%pageBytes, &l.device.clock
	if !b.readOnly {
		if race := p.history.record(c, in.use, at, bytes, c.stamp(in.line, lane)); race != "" {
			panic(l.fault(in, thread, Race, describe(bytes, offset)+": "+race))
		}
	}
	if word, flags := p.flags(at, bytes); in.use == writing || in.use == flagging {
		*word |= flags
	} else if *word&flags != flags {
		panic(l.fault(in, thread, Uninitialised, describe(bytes, offset)))
	}
	return p.data[at : at+bytes]
}

// buffer returns what a window holds in the shared or the global space, or nil.
func (l *launch) buffer(window uint64, shared bool) *buffer {
	if shared {
		if n := window - sharedWindow; n < uint64(len(l.shared)) {
			return &l.shared[n]
		}
		return nil
	}
	if window != l.lastWindow {
		l.lastWindow, l.lastBuffer = window, l.device.buffers[window]
	}
	return l.lastBuffer
}

// count adds a warp's access to the statistics. Being aligned, no lane's bytes straddle sectors.
func (l *launch) count(in *instr, addresses []uint64, bytes int) {
	l.warp.busy = l.warp.busy || in.use != polling
	if in.shared || in.use == reducing {
		return
	}
	if !slices.IsSorted(addresses) {
		slices.Sort(addresses)
	}
	addresses = slices.Compact(addresses)
	stats := &l.device.Stats
	for i, address := range addresses {
		if i == 0 || address/sectorBytes != addresses[i-1]/sectorBytes {
			stats.Sectors++
		}
	}
	stats.NeededSectors += int64((len(addresses)*bytes + sectorBytes - 1) / sectorBytes)
}

func describe(bytes, offset int) string {
	return fmt.Sprintf("%d bytes at offset %d", bytes, offset)
}

func decode(memory []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(memory[0])
	case 4:
		return uint64(binary.LittleEndian.Uint32(memory))
	}
	return binary.LittleEndian.Uint64(memory)
}

func encode(memory []byte, size int, x uint64) {
	switch size {
	case 1:
		memory[0] = byte(x)
	case 4:
		binary.LittleEndian.PutUint32(memory, uint32(x))
	default:
		binary.LittleEndian.PutUint64(memory, x)
	}
}

package sim

import "math/bits"

// gaps clears what the blocks that a sample leaves out would have written. Scratch memory is used again for arrays of
// other types, so a later kernel might otherwise take an old float for an index. It takes the gaps to be whatever
// lies between the addresses that one store instruction wrote to.
type gaps struct {
	spans map[*instr]span
	pages map[*page]bool // those that this launch wrote to, whose flags say where
}

type span struct{ start, end uint64 }

// note records a store to a page.
func (g *gaps) note(in *instr, p *page, address uint64, bytes int) {
	if !g.pages[p] {
		g.pages[p] = true
		clear(p.written[:])
	}
	word, flags := p.flags(int(address%pageBytes), bytes)
	*word |= flags
	s, seen := g.spans[in]
	if !seen || s.start>>windowBits != address>>windowBits {
		s = span{address, address}
	}
	g.spans[in] = span{min(s.start, address), max(s.end, address+uint64(bytes))}
}

func (g *gaps) clear(d *Device) {
	for _, s := range g.spans {
		window, offset := split(s.start)
		for start, length := range pieces(offset, int(s.end-s.start), pageBytes) {
			switch p, at := d.buffers[window].touched(start), start%pageBytes; {
			case p == nil:
			case !g.pages[p]:
				clear(p.data[at:][:length])
			default:
				p.clearUnwritten(at, length)
			}
		}
	}
}

// clearUnwritten zeroes those of some bytes whose flags are not set. It takes a word of flags at a time, since most are all alike.
func (p *page) clearUnwritten(start, length int) {
	for at, n := range pieces(start, length, 64) {
		word, mask := p.flags(at, n)
		if *word&mask == 0 {
			clear(p.data[at:][:n])
			continue
		}
		for unwritten := mask &^ *word; unwritten != 0; unwritten &= unwritten - 1 {
			p.data[at-at%64+bits.TrailingZeros64(unwritten)] = 0
		}
	}
}

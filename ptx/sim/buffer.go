package sim

import (
	"iter"
	"math"
)

const pageBytes = 4096

// A buffer is an allocation, a table or a block's shared array. Its pages are made when first touched.
type buffer struct {
	size     int
	readOnly bool
	pages    []*page
	fill     func(offset int, into []byte) // if set, gives a new page its contents
}

type page struct {
	data    []byte
	written [pageBytes / 64]uint64 // a bit for each byte
	history history
}

func (b *buffer) holds(offset, bytes int) bool {
	return b != nil && bytes >= 0 && bytes <= b.size-offset
}

// touched returns the page that holds an offset, or nil if it has not been made.
func (b *buffer) touched(offset int) *page {
	if n := offset / pageBytes; n < len(b.pages) {
		return b.pages[n]
	}
	return nil
}

// stored reports whether an offset's page may hold anything but zeros.
func (b *buffer) stored(offset int) bool { return b.fill != nil || b.touched(offset) != nil }

func (b *buffer) page(offset int) *page {
	if p := b.touched(offset); p != nil {
		return p
	}
	n := offset / pageBytes
	b.pages = append(b.pages, make([]*page, max(0, n+1-len(b.pages)))...)
	size := min(pageBytes, b.size-n*pageBytes)
	p := &page{data: make([]byte, size), history: newHistory(size)}
	if b.fill != nil {
		b.fill(n*pageBytes, p.data)
		for i := range p.written {
			p.written[i] = math.MaxUint64
		}
	}
	b.pages[n] = p
	return p
}

// pieces cuts a range at the multiples of unit, and yields each piece's start and length.
func pieces(start, length, unit int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at, end := start, start+length; at < end; {
			n := min(end-at, unit-at%unit)
			if !yield(at, n) {
				return
			}
			at += n
		}
	}
}

// flags returns the word of written for some bytes that share one, and their bits in it.
func (p *page) flags(at, bytes int) (word *uint64, mask uint64) {
	return &p.written[at/64], (1<<uint(bytes) - 1) << (uint(at) % 64)
}

func (b *buffer) write(offset int, data []byte) {
	for at, n := range pieces(offset, len(data), 64) {
		p := b.page(at)
		copy(p.data[at%pageBytes:], data[at-offset:][:n])
		word, mask := p.flags(at%pageBytes, n)
		*word |= mask
	}
}

func (b *buffer) read(offset int, into []byte) {
	for at, n := range pieces(offset, len(into), pageBytes) {
		part := into[at-offset:][:n]
		if b.stored(at) {
			copy(part, b.page(at).data[at%pageBytes:])
		} else {
			clear(part)
		}
	}
}

// forget marks bytes as unwritten, and may also make them zeros.
func (b *buffer) forget(offset, bytes int, zero bool) {
	for start, length := range pieces(offset, min(bytes, len(b.pages)*pageBytes-offset), pageBytes) {
		switch p := b.touched(start); {
		case p == nil:
		case zero:
			clear(p.data[start%pageBytes:][:length])
		default:
			for at, n := range pieces(start%pageBytes, length, 64) {
				word, mask := p.flags(at, n)
				*word &^= mask
			}
		}
	}
}

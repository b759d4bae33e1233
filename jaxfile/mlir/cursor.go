package mlir

import (
	"fmt"
	"math/bits"
)

// A fault is what the reader panics with, since it sits under many levels of recursion. [Read] returns it as an error.
type fault struct{ error }

func damaged(format string, args ...any) {
	panic(fault{fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))})
}

func limit(n, most int, what string) {
	if n > most {
		panic(fault{fmt.Errorf("%w: it has more than %d %s", ErrTooLarge, most, what)})
	}
}

// A cursor reads one part of the bytecode from its start to its end.
type cursor struct {
	rest   []byte
	offset int // of rest in the whole, by which sections are aligned
}

func (c *cursor) empty() bool { return len(c.rest) == 0 }

// part takes the next n bytes.
func (c *cursor) part(n uint64) cursor {
	if n > uint64(len(c.rest)) {
		damaged("%d bytes are needed at byte %d, and %d are left", n, c.offset, len(c.rest))
	}
	taken := cursor{c.rest[:n:n], c.offset}
	c.rest, c.offset = c.rest[n:], c.offset+int(n)
	return taken
}

func (c *cursor) byte() byte { return c.part(1).rest[0] }

// number reads an integer of one to nine bytes. The zeros at the low end of the first say how many more there are.
func (c *cursor) number() (n uint64) {
	first := c.byte()
	more := bits.TrailingZeros8(first)
	for i, b := range c.part(uint64(more)).rest {
		n |= uint64(b) << (8 * i)
	}
	if first == 0 {
		return n
	}
	return n<<(7-more) | uint64(first>>more>>1)
}

// flagged reads a number whose lowest bit is a flag.
func (c *cursor) flagged() (n uint64, flag bool) {
	n = c.number()
	return n >> 1, n&1 == 1
}

// signed reads a number whose lowest bit is its sign.
func (c *cursor) signed() int64 {
	n, negative := c.flagged()
	if negative {
		return ^int64(n)
	}
	return int64(n)
}

// count reads the length of a list whose items take at least a byte each, so that it is safe to allocate for.
func (c *cursor) count() int { return c.fitting(c.number()) }

func (c *cursor) fitting(n uint64) int {
	if n > uint64(len(c.rest)) {
		damaged("a list of %d items at byte %d has only %d bytes", n, c.offset, len(c.rest))
	}
	limit(int(n), maxItems, "items in one list")
	return int(n)
}

// blob reads a length, and takes that many bytes.
func (c *cursor) blob() cursor { return c.part(c.number()) }

// section reads a section's header, and takes its content.
func (c *cursor) section() (id byte, content cursor) {
	const aligned = 0x80
	id, length := c.byte(), c.number()
	if id&aligned != 0 {
		alignment := c.number()
		if bits.OnesCount64(alignment) != 1 {
			damaged("a section is aligned to %d bytes", alignment)
		}
		c.part(-uint64(c.offset) % alignment)
	}
	return id &^ aligned, c.part(length)
}

// list reads a count, and then that many items.
func list[T any](c *cursor, item func(*cursor) T) []T {
	items := make([]T, c.count())
	for i := range items {
		items[i] = item(c)
	}
	return items
}

// at returns an entry of one of the bytecode's tables.
func at[T any](table []T, i uint64, what string) T {
	if i >= uint64(len(table)) {
		damaged("there is no %s number %d", what, i)
	}
	return table[i]
}

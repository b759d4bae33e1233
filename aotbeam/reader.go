package aotbeam

import "encoding/binary"

// A reader takes a codec's bytes apart. Once it has found them damaged, it gives only zeros.
type reader struct {
	data    []byte
	damaged bool
}

func (r *reader) check(ok bool) bool {
	if !ok {
		r.data, r.damaged = nil, true
	}
	return ok
}

// take returns the next n bytes, or none.
func (r *reader) take(n int) []byte {
	if !r.check(n <= len(r.data)) {
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) unsigned() uint64 { return varint(r, binary.Uvarint) }

func (r *reader) signed() int64 { return varint(r, binary.Varint) }

func varint[T int64 | uint64](r *reader, parse func([]byte) (T, int)) T {
	n, size := parse(r.data)
	if r.check(size > 0) {
		r.data = r.data[size:]
	}
	return n
}

func (r *reader) bool() bool {
	n := r.unsigned()
	return r.check(n <= 1) && n == 1
}

// length reads what putLength wrote, for elements of at least that many bytes. It returns false for nil.
func (r *reader) length(least int) (n int, ok bool) {
	if coded := r.unsigned(); coded > 0 {
		return r.bound(coded-1, least), true
	}
	return 0, false
}

// bound returns n if there are bytes enough for so many elements, so that damage cannot cause a huge allocation.
func (r *reader) bound(n uint64, least int) int {
	if !r.check(n <= uint64(len(r.data)/least)) {
		return 0
	}
	return int(n)
}

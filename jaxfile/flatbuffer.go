package jaxfile

import "encoding/binary"

// The file is a flatbuffer. Google's reader for Go trusts its input, and frontend/ brings no dependency into a user's build.

// A buffer is the file, and what may still be read from it. Parts can be referred to many times, so its size alone bounds nothing.
type buffer struct {
	bytes []byte
	left  int // items and bytes of text
}

// from returns the n bytes at a place.
func (b *buffer) from(at, n int64) []byte {
	if at < 0 {
		refuse(copyAgain, "it is damaged: it refers to a place before its start")
	}
	if at+n > int64(len(b.bytes)) {
		refuse(copyAgain, "it is cut short or damaged: it refers to byte %d, and has %d", at+n, len(b.bytes))
	}
	return b.bytes[at : at+n : at+n]
}

// unsigned reads an integer of at most four bytes.
func (b *buffer) unsigned(at, width int64) int64 {
	var word [4]byte
	copy(word[:], b.from(at, width))
	return int64(binary.LittleEndian.Uint32(word[:]))
}

// follow returns the place that the offset at another points to. That is always further on.
func (b *buffer) follow(at int64) int64 { return at + b.unsigned(at, offsetBytes) }

const offsetBytes = 4

func (b *buffer) spend(n int64) {
	if n > int64(b.left) {
		refuse("pass many arrays that are alike as one, with another axis", "the description of its arguments and results is longer than %d", maxDescription)
	}
	b.left -= int(n)
}

// A table is a struct. It starts with the distance back to a list of its fields' places.
type table struct {
	*buffer
	start int64
}

// A field is the number of one in its table.
type field int64

// place returns where a field is, or 0 if it is left out.
func (t table) place(f field) int64 {
	const header, entry = 4, 2
	places := t.start - int64(int32(t.unsigned(t.start, offsetBytes)))
	if at := header + entry*int64(f); at < t.unsigned(places, entry) {
		if offset := t.unsigned(places+at, entry); offset != 0 {
			return t.start + offset
		}
	}
	return 0
}

func (t table) has(f field) bool { return t.place(f) != 0 }

// number returns an integer field, which is left out if it is 0.
func (t table) number(f field, width int64) int {
	if !t.has(f) {
		return 0
	}
	return int(t.unsigned(t.place(f), width))
}

func (t table) table(f field) table {
	if !t.has(f) {
		refuse(exportAgain, "it is damaged: a part of its description is missing")
	}
	return table{t.buffer, t.follow(t.place(f))}
}

// vector returns the content of the list that the offset at a place points to.
func (b *buffer) vector(at, width int64) (start int64, content []byte) {
	if at == 0 {
		return 0, nil
	}
	at = b.follow(at)
	return at + offsetBytes, b.from(at+offsetBytes, width*b.unsigned(at, offsetBytes))
}

func (t table) blob(f field) []byte {
	_, content := t.vector(t.place(f), 1)
	return content
}

func (b *buffer) textAt(at int64) string {
	_, content := b.vector(at, 1)
	b.spend(int64(len(content)))
	return string(content)
}

func (t table) text(f field) string { return t.textAt(t.place(f)) }

// each reads the items of a list, given the place of each.
func each[T any](t table, f field, width int64, item func(at int64) T) []T {
	start, content := t.vector(t.place(f), width)
	t.spend(int64(len(content)))
	items := make([]T, int64(len(content))/width)
	for i := range items {
		items[i] = item(start + width*int64(i))
	}
	return items
}

func (t table) numbers(f field, width int64) []int {
	return each(t, f, width, func(at int64) int { return int(t.unsigned(at, width)) })
}

func (t table) texts(f field) []string { return each(t, f, offsetBytes, t.textAt) }

func (t table) tables(f field) []table {
	return each(t, f, offsetBytes, func(at int64) table { return table{t.buffer, t.follow(at)} })
}

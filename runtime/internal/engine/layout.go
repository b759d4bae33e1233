package engine

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// A layout is what follows from the arguments' sizes. It is kept, since most calls
// have the sizes of the one before.
type layout struct {
	valid   bool
	dims    []int
	sizes   []int64 // the value of each of Program.Sizes
	bound   int     // how many of them the code is given
	offsets []int64 // of each result's elements in the block of results, or unplaced
	bytes   int64   // of that block
}

var errOverflow = errors.New("a size overflows")

func (l *layout) update(p *Program, dims []int) error {
	if l.valid && slices.Equal(l.dims, dims) {
		return nil
	}
	l.valid, l.dims = false, append(l.dims[:0], dims...)
	if !l.evaluate(p) {
		return l.explain(p, errOverflow)
	}
	for _, param := range p.Params {
		for axis, size := range param.Shape {
			if int64(dims[axis]) != l.sizes[size] {
				return l.mismatch(p, param, dims[:len(param.Shape)], size)
			}
		}
		dims = dims[len(param.Shape):]
	}
	for _, r := range p.Requires {
		if l.sizes[r.Size] < 0 {
			return l.unmet(p, r)
		}
	}
	if !l.placeResults(p) {
		return l.explain(p, errOverflow)
	}
	l.valid = true
	return nil
}

// evaluate works out the sizes, and reports whether they fit.
func (l *layout) evaluate(p *Program) bool {
	l.sizes, l.bound = l.sizes[:0], 0
	for _, s := range p.Sizes {
		n, ok := s.X, true
		switch s.Op {
		case Bound:
			first := 0
			for _, param := range p.Params[:s.X] {
				first += len(param.Shape)
			}
			n = int64(l.dims[first+int(s.Y)])
			l.bound++
		case Number, Computed:
		default:
			n, ok = s.Op.apply(l.sizes[s.X], l.sizes[s.Y])
		}
		if !ok {
			return false
		}
		l.sizes = append(l.sizes, n)
	}
	return true
}

func (op Op) apply(x, y int64) (n int64, ok bool) {
	switch op {
	case Add:
		return x + y, (x+y > x) == (y > 0)
	case Mul:
		high, low := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y)))
		return x * y, high == 0 && low <= math.MaxInt64
	case Min:
		return min(x, y), true
	case Max:
		return max(x, y), true
	default:
		if y == 0 {
			return 0, true // a Requirement reports this
		}
		if x%y != 0 && (x < 0) != (y < 0) {
			return x/y - 1, true
		}
		return x / y, true
	}
}

// byteSize returns the size of an array, and reports whether it fits with room to spare.
func (l *layout) byteSize(a Array) (int64, bool) {
	n, fits := int64(a.Bytes), true
	for _, size := range a.Shape {
		if l.sizes[size] == 0 {
			return 0, true
		}
		var ok bool
		n, ok = Mul.apply(n, l.sizes[size])
		fits = fits && ok
	}
	return n, fits && n < math.MaxInt64/4
}

// placeResults lays the results out in one block, but for those of a Computed size.
func (l *layout) placeResults(p *Program) bool {
	l.offsets, l.bytes = l.offsets[:0], 0
	for _, r := range p.Results {
		if p.hasComputedSize(r) {
			l.offsets = append(l.offsets, unplaced)
			continue
		}
		n, ok := l.byteSize(r)
		if !ok || l.bytes > math.MaxInt64/4 {
			return false
		}
		l.bytes = offsetAfter(l.bytes, r, n)
		l.offsets = append(l.offsets, l.bytes)
		l.bytes = (l.bytes + n + 7) &^ 7
	}
	return true
}

// offsetAfter returns where the elements of a result go, in a block that is taken up to end. They are preceded by room for its shape.
func offsetAfter(end int64, r Array, bytes int64) int64 {
	align := int64(8)
	if bytes >= 256 {
		align = 64
	}
	if len(r.Shape) > 2 {
		end += 8 * int64(len(r.Shape))
	}
	return (end + align - 1) &^ (align - 1)
}

func (l *layout) mismatch(p *Program, param Array, dims []int, size int) error {
	var want []string
	for _, s := range param.Shape {
		want = append(want, p.Sizes[s].Text)
	}
	text := fmt.Sprintf("%s has shape %v but must have shape [%s]", param.Name, dims, strings.Join(want, " "))
	if s := p.Sizes[size]; s.Op != Bound && s.Op != Number {
		text += fmt.Sprintf(", and %s is %d", s.Text, l.sizes[size])
	}
	return l.explain(p, errors.New(text))
}

// unmet returns the error for a requirement. The sizes belong on its first line, before the calls that led to it.
func (l *layout) unmet(p *Program, r Requirement) error {
	first, _, _ := strings.Cut(r.Message, "\n")
	return fmt.Errorf("%w%s", l.explain(p, errors.New(first)), r.Message[len(first):])
}

// explain adds to err the sizes of the call and the arguments that they came from.
func (l *layout) explain(p *Program, err error) error {
	var sizes []string
	for i, s := range p.Sizes[:l.bound] {
		sizes = append(sizes, fmt.Sprintf("%s = %d from %s", s.Text, l.sizes[i], p.Params[s.X].Name))
	}
	if len(sizes) == 0 {
		return err
	}
	return fmt.Errorf("%w (%s)", err, strings.Join(sizes, ", "))
}

func (f Failure) format(values []uint64) error {
	text := f.Message
	for i, v := range values[:f.Values] {
		text = strings.ReplaceAll(text, "{"+strconv.Itoa(i)+"}", strconv.FormatInt(int64(v), 10))
	}
	return errors.New(text)
}

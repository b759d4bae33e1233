package interp

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

// While NaNs are traced, each NaN and each infinity is held as a mark, which has the number of the event that made it.
// Marks move through arrays as any element does, so one that Where discards is not blamed for another that reaches a result.
//
//	bits 48 to 63   markTag, which no f32 has, and which as an f64 is a NaN
//	bit 40          the sign of a NaN, which a program can read
//	bits 32 and 33  the class
//	bits 0 to 31    the event

const (
	markTag    = 0x7ff9
	tagShift   = 48
	classShift = 32
	negative   = 1 << 40
)

type class uint8

const (
	finite class = iota
	notANumber
	plusInfinity
	minusInfinity
)

func isMark(t ir.DType, x ir.Scalar) bool { return x>>tagShift == markTag && t.IsFloat() }

func mark(c class, event int) ir.Scalar {
	return markTag<<tagShift | ir.Scalar(c)<<classShift | ir.Scalar(event)
}

// signed returns a mark with the sign of the element x that it is to stand for.
func signed(mark ir.Scalar, t ir.DType, x ir.Scalar) ir.Scalar {
	if math.Signbit(t.Float(x)) {
		return mark | negative
	}
	return mark
}

func eventOf(mark ir.Scalar) int { return int(uint32(mark)) }

// classOf takes a mark or a plain element.
func classOf(t ir.DType, x ir.Scalar) class {
	if !t.IsFloat() {
		return finite
	}
	switch f := t.Float(x); {
	case isMark(t, x):
		return class(x >> classShift)
	case math.IsNaN(f):
		return notANumber
	case math.IsInf(f, 1):
		return plusInfinity
	case math.IsInf(f, -1):
		return minusInfinity
	}
	return finite
}

// unmarked returns the element that x stands for.
func unmarked(t ir.DType, x ir.Scalar) ir.Scalar {
	if !isMark(t, x) {
		return x
	}
	nan := math.NaN()
	if x&negative != 0 {
		nan = math.Copysign(nan, -1)
	}
	return t.FromFloat([...]float64{notANumber: nan, plusInfinity: math.Inf(1), minusInfinity: math.Inf(-1)}[classOf(t, x)])
}

func (a Array) unmarked() Array {
	a.Data = ir.Map(a.Data, func(x ir.Scalar) ir.Scalar { return unmarked(a.DType, x) })
	return a
}

// earliest returns the first event behind the NaNs among xs, or behind the infinities if c is one of those. It returns -1 for none.
func earliest(t ir.DType, c class, xs []ir.Scalar) int {
	first := -1
	for _, x := range xs {
		if isMark(t, x) && (classOf(t, x) == notANumber) == (c == notANumber) && (first < 0 || eventOf(x) < first) {
			first = eventOf(x)
		}
	}
	return first
}

// An event is the making of a NaN from operands that have none, or likewise of an infinity.
type event struct {
	*site
	offset   int // in the op's result
	class    class
	fn       ir.Fn // NoFn if the element was given, or comes from a routine
	dtype    ir.DType
	operands [3]ir.Scalar
	terms    [2]int32 // of a reduction or a product, the places among its terms of the operands, or -1
}

// A site is one run of an op, or else an argument.
type site struct {
	op             *ir.Op
	argument       int
	shape, operand []int // of the result, and of the first operand
	step           *step
	stands         bool // its event stands for all the op's later ones, so only the op is known
}

// A step is one of a loop that is running.
type step struct {
	loop   *ir.Op
	number int
	outer  *step
}

// maxEvents keeps the record near 100 MB.
const maxEvents = 1 << 21

// A tracer records the events of one Run.
type tracer struct {
	events  []event
	now     site
	kept    *site // a copy of now, once an event has needed one
	step    *step
	surplus map[surplusKey]int // the event for each op, once there are too many
	// extremes holds the last NaN that each maximum or minimum gave.
	extremes map[ir.Pos]ir.Scalar
	results  []Array
}

type surplusKey struct {
	op    *ir.Op
	class class
}

func newTracer() *tracer {
	return &tracer{surplus: map[surplusKey]int{}, extremes: map[ir.Pos]ir.Scalar{}}
}

// enter notes that a step of a loop starts, and leave that it has ended. Like begin, they do nothing for a nil tracer.
func (t *tracer) enter(loop *ir.Op, number int) {
	if t != nil {
		t.step = &step{loop, number, t.step}
	}
}

func (t *tracer) leave() {
	if t != nil {
		t.step = t.step.outer
	}
}

// begin notes the op that is about to make out.
func (t *tracer) begin(op *ir.Op, out Array, args []Array) {
	if t == nil {
		return
	}
	t.now, t.kept = site{op: op, shape: out.Shape, step: t.step}, nil
	if len(args) > 0 {
		t.now.operand = args[0].Shape
	}
}

// record returns the mark for a new event of the present op.
func (t *tracer) record(e event) ir.Scalar {
	if t.kept == nil {
		t.kept = new(t.now)
	}
	e.site, e.terms = t.kept, [2]int32{-1, -1}
	if len(t.events) >= maxEvents {
		key := surplusKey{e.op, e.class}
		if old, known := t.surplus[key]; known {
			return mark(e.class, old)
		}
		t.surplus[key], e.site = len(t.events), &site{op: e.op, argument: e.argument, stands: true}
	}
	t.events = append(t.events, e)
	return mark(e.class, len(t.events)-1)
}

// eval applies fn, on the way to the element of the present op's result at an offset.
func (m *Machine) eval(offset int, fn ir.Fn, in, out ir.DType, operands ...ir.Scalar) ir.Scalar {
	t := m.tracer
	if t == nil {
		return fn.Eval(in, out, operands...)
	}
	e := event{offset: offset, fn: fn, dtype: in}
	copy(e.operands[:], operands)
	if fn == ir.Select {
		x := fn.Eval(in, out, operands...)
		if e.class = classOf(out, x); e.class == notANumber && t.events[eventOf(x)].isLiteral() {
			return t.record(e) | x&negative // the choice is what made it
		}
		return x
	}
	var plain [len(e.operands)]ir.Scalar
	for i, x := range operands {
		plain[i] = unmarked(in, x)
	}
	x := fn.Eval(in, out, plain[:len(operands)]...)
	if e.class = classOf(out, x); e.class == finite {
		return x
	}
	cause := earliest(in, e.class, operands)
	switch op := t.now.op; {
	case cause >= 0 && e.class == notANumber && op.Kind == ir.Reduce && fn != ir.Add:
		t.extremes[op.Pos.Value()] = mark(e.class, cause)
	case cause < 0 && e.class == notANumber && op.Pos.Of.Kind == ir.Reduce && fn == ir.Div:
		// The derivative of an extreme shares out among the elements that equal it. None equals a NaN, which gives 0/0.
		if x, known := t.extremes[op.Pos.Value()]; known {
			return x
		}
	}
	if cause < 0 {
		return signed(t.record(e), out, x)
	}
	return signed(mark(e.class, cause), out, x)
}

// isLiteral reports whether e is a NaN or an infinity that the program spells out as a number.
func (e event) isLiteral() bool { return e.op != nil && e.op.Kind == ir.Const && len(e.op.Data) == 1 }

// sum is [Machine.fold] for all the terms of one element. If two infinities among them make a NaN, it notes which they were.
func (m *Machine) sum(offset int, fn ir.Fn, dtype ir.DType, terms []ir.Scalar) ir.Scalar {
	if m.tracer == nil {
		return m.fold(offset, fn, dtype, terms)
	}
	before := len(m.tracer.events)
	x := m.fold(offset, fn, dtype, terms)
	if classOf(dtype, x) == notANumber && eventOf(x) >= before {
		e := &m.tracer.events[eventOf(x)]
		for i := range e.terms {
			e.terms[i] = int32(slices.Index(terms, e.operands[i]))
		}
	}
	return x
}

// product returns one term of a Dot.
func (m *Machine) product(offset, term int, dtype ir.DType, x, y ir.Scalar) ir.Scalar {
	if m.tracer == nil {
		return ir.Mul.Eval(dtype, dtype, x, y)
	}
	before := len(m.tracer.events)
	z := m.eval(offset, ir.Mul, dtype, dtype, x, y)
	if len(m.tracer.events) > before {
		m.tracer.events[before].terms = [2]int32{int32(term), int32(term)}
	}
	return z
}

// given returns a, with a new event for each NaN and infinity in it.
func (t *tracer) given(a Array) Array {
	a.Data = slices.Clone(a.Data)
	for i, x := range a.Data {
		if c := classOf(a.DType, x); c != finite {
			a.Data[i] = signed(t.record(event{offset: i, class: c}), a.DType, x)
		}
	}
	return a
}

func (t *tracer) arguments(args []Array) []Array {
	return ir.Map(ir.Range(0, len(args)), func(i int) Array {
		t.begin(nil, args[i], nil)
		t.now.argument = i
		return t.given(args[i])
	})
}

// opaque runs an op that the user did not write the inside of, such as a factorisation, with no marks. A NaN in one of
// so many items of its results is blamed on one in that item of its operands, and otherwise on the op. So is an infinity.
func (m *Machine) opaque(op *ir.Op, args []Array, items int, run func(args []Array) ([]Array, error)) ([]Array, error) {
	t := m.tracer
	if t == nil {
		return run(args)
	}
	m.tracer = nil
	results, err := run(ir.Map(args, Array.unmarked))
	m.tracer = t
	for i, out := range results {
		t.begin(op, out, nil)
		results[i].Data = slices.Clone(out.Data)
		for item := range items {
			part := func(a Array) []ir.Scalar { return a.Data[item*len(a.Data)/items : (item+1)*len(a.Data)/items] }
			t.blame(Array{DType: out.DType, Data: part(results[i])}, item*len(out.Data)/items,
				ir.Map(args, func(a Array) Array { return Array{DType: a.DType, Data: part(a)} }))
		}
	}
	return results, err
}

// blame marks the elements of out, which is the part of an opaque op's result from an offset on.
func (t *tracer) blame(out Array, offset int, operands []Array) {
	var marks []ir.Scalar
	for _, a := range operands {
		marks = append(marks, slices.DeleteFunc(slices.Clone(a.Data), func(x ir.Scalar) bool { return !isMark(a.DType, x) })...)
	}
	infinity := earliest(ir.F64, plusInfinity, marks)
	causes := map[bool]int{true: earliest(ir.F64, notANumber, marks), false: infinity} // by whether it is of a NaN
	for i, x := range out.Data {
		c := classOf(out.DType, x)
		if c == finite {
			continue
		}
		if causes[c == notANumber] < 0 {
			e := event{offset: offset + i, class: c, dtype: ir.F64}
			if infinity >= 0 {
				e.operands[0] = mark(plusInfinity, infinity)
			}
			causes[c == notANumber] = eventOf(t.record(e))
		}
		out.Data[i] = signed(mark(c, causes[c == notANumber]), out.DType, unmarked(out.DType, x))
	}
}

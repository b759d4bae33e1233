package launches

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

// A term is a scalar as a formula. Equal formulas are the same *term.
type term struct {
	form
	// low and high bound its value, taking it that nothing overflows.
	low, high float64
	// unknown says that it is made of nothing but data and numbers.
	unknown bool
	// onAddress says that it depends on where an array is.
	onAddress bool
}

type form struct {
	kind     kind
	fn       ir.Fn    // of an application
	from, to ir.DType // the type of its last operand, and its own
	args     [3]*term
	value    ir.Scalar // of a number
	leaf     *leaf
}

type kind uint8

const (
	number      kind = iota
	variable         // a leaf
	application      // fn of args, as in the loop IR
	ceiling          // (x+y-1)/y, which rounds up a count
	logarithm        // that of a float to base 2, rounded down
)

// A leaf is a value that no formula gives.
type leaf struct {
	role role
	name string // of a size or parameter
	// These are the values of a carry or an index in the first step, and in the step after the present one.
	start, next *term
	// typical is the value of an index in the middle step.
	typical *term
	// The outcome of a loop has the number of its steps, and the carry whose last value it is.
	steps, of *term
	// Of the steps of a loop, these are the conditions on which it ends, and its carries.
	exits, carries []*term
}

type role uint8

const (
	size       role = iota
	processors      // their number
	parameter       // a scalar argument
	data            // something that only the card knows
	computed        // a size that the host has fetched from the card, and taken to be 0 if it is negative
	address         // that of any array, of which only the alignment matters
	index           // of a For, or the number of a task or a warp
	carry           // a variable that a loop sets
	outcome         // its value after the loop
	steps           // the number that a loop takes
)

func (t *term) operands() []*term {
	if n := slices.Index(t.args[:], nil); n >= 0 {
		return t.args[:n]
	}
	return t.args[:]
}

func (t *term) is(fn ir.Fn) bool { return t.kind == application && t.fn == fn }

// integer returns the value of a number that is not a float.
func (t *term) integer() (n int64, ok bool) {
	return int64(t.value), t.kind == number && !t.to.IsFloat()
}

func (t *term) equals(n int64) bool { return t.kind == number && t.low == float64(n) }

// terms makes terms, and holds those made so far.
type terms map[form]*term

func (ts terms) make(f form) *term {
	if ts[f] == nil {
		t := &term{form: f}
		t.low, t.high = bounds(t)
		if f.kind == variable {
			t.unknown, t.onAddress = f.leaf.role == data || f.leaf.role == address, f.leaf.role == address
		} else if f.kind != number {
			t.unknown = !slices.ContainsFunc(t.operands(), func(x *term) bool { return !x.unknown && x.kind != number })
			t.onAddress = slices.ContainsFunc(t.operands(), func(x *term) bool { return x.onAddress })
		}
		ts[f] = t
	}
	return ts[f]
}

func (ts terms) number(t ir.DType, x ir.Scalar) *term {
	return ts.make(form{kind: number, to: t, value: x})
}

func (ts terms) int(n int64) *term { return ts.number(ir.I64, ir.Scalar(n)) }

func (ts terms) variable(t ir.DType, l *leaf) *term {
	return ts.make(form{kind: variable, to: t, leaf: l})
}

// bounds knows enough to see that a count is not negative, or that one operand of a min is always the lesser.
func bounds(t *term) (low, high float64) {
	x, y, inf := t.args[0], t.args[1], math.Inf(1)
	natural := y != nil && x.low >= 0 && y.low >= 0
	switch {
	case t.kind == number:
		value := ir.F64.Float(ir.Convert.Eval(t.to, ir.F64, t.value))
		return value, value
	case t.to == ir.Bool:
		return 0, 1
	case t.kind == variable && t.leaf.role == processors:
		return 1, inf
	case t.kind == variable && (t.leaf.role == size || t.leaf.role == steps || t.leaf.role == computed):
		return 0, inf
	case t.kind == ceiling && natural:
		return math.Ceil(leastQuotient(x, y)), math.Ceil(x.high / max(y.low, 1))
	case t.kind != application:
	case t.fn == ir.Convert && (t.from == ir.Bool || t.to == ir.F64):
		return x.low, x.high
	case t.fn == ir.Add:
		return x.low + y.low, x.high + y.high
	case t.fn == ir.Sub:
		return x.low - y.high, x.high - y.low
	case t.fn == ir.Mul && natural:
		return x.low * y.low, max(x.high, 1) * max(y.high, 1)
	case t.fn == ir.Div && natural && t.to.IsInt():
		return math.Floor(leastQuotient(x, y)), math.Floor(x.high / max(y.low, 1))
	case t.fn == ir.Shl && x.low >= 0:
		return x.low, max(x.high, 1) * math.Exp2(max(y.high, 0))
	case t.fn == ir.Shr && x.low >= 0:
		return 0, x.high
	case t.fn == ir.Min:
		return min(x.low, y.low), min(x.high, y.high)
	case t.fn == ir.Max:
		return max(x.low, y.low), max(x.high, y.high)
	case t.fn == ir.Select:
		return min(y.low, t.args[2].low), max(y.high, t.args[2].high)
	}
	return -inf, inf
}

// leastQuotient allows for x/0, which is 0.
func leastQuotient(x, y *term) float64 {
	if y.low == 0 {
		return 0
	}
	return x.low / y.high
}

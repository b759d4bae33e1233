package launches

import (
	"math/bits"
	"slices"

	"github.com/aotc/aotc/ir"
)

// Lowering writes its arithmetic for a machine. These rules give it back as a person would write it:
//
//	(n+127) >> 7                  =>  ceil(n/128)
//	n/d + (n != n/d*d)            =>  ceil(n/d)
//	(bitcast(x) >> 52) - 1023     =>  log2(x)

// do is apply for a result of its last operand's type.
func (ts terms) do(fn ir.Fn, args ...*term) *term { return ts.apply(fn, args[len(args)-1].to, args...) }

func (ts terms) not(p *term) *term { return ts.do(ir.Not, p) }

func (ts terms) apply(fn ir.Fn, to ir.DType, args ...*term) *term {
	from := args[len(args)-1].to
	if !slices.ContainsFunc(args, func(x *term) bool { return x.kind != number }) {
		return ts.number(to, fn.Eval(from, to, ir.Map(args, func(x *term) ir.Scalar { return x.value })...))
	}
	if simpler := ts.simplify(fn, to, args); simpler != nil {
		return simpler
	}
	f := form{kind: application, fn: fn, from: from, to: to}
	copy(f.args[:], args)
	return ts.make(f)
}

// simplify returns nil if no rule applies.
func (ts terms) simplify(fn ir.Fn, to ir.DType, args []*term) *term {
	x, y := args[0], args[len(args)-1]
	switch {
	case fn == ir.Select:
		return ts.choice(x, args[1], y)
	case fn == ir.Eq, fn == ir.Ne, fn == ir.Lt, fn == ir.Le:
		return ts.comparison(fn, x, y)
	case to == ir.Bool:
		return ts.logic(fn, x, y)
	case fn == ir.Min, fn == ir.Max:
		return ts.extreme(fn, x, y)
	case fn == ir.Mul:
		return ts.product(x, y)
	case fn == ir.Abs && x.low >= 0:
		return x
	case to != ir.I64:
		return nil
	case fn == ir.Add, fn == ir.Sub:
		return ts.sum(fn, x, y)
	case fn == ir.Div:
		return ts.quotient(x, y)
	}
	return ts.bitwise(fn, x, y)
}

func (ts terms) choice(p, yes, no *term) *term {
	switch {
	case yes == no, p.equals(1):
		return yes
	case p.equals(0):
		return no
	case p.is(ir.Not):
		return ts.do(ir.Select, p.args[0], no, yes)
	}
	return nil
}

func (ts terms) comparison(fn ir.Fn, x, y *term) *term {
	truth := func(p bool) *term {
		if p {
			return ts.number(ir.Bool, 1)
		}
		return ts.number(ir.Bool, 0)
	}
	switch {
	case x == y && !x.to.IsFloat():
		return truth(fn == ir.Eq || fn == ir.Le)
	case x.high < y.low:
		return truth(fn != ir.Eq)
	case x.low > y.high:
		return truth(fn == ir.Ne)
	case fn == ir.Le && x.high <= y.low, fn == ir.Lt && x.low >= y.high:
		return truth(fn == ir.Le)
	case fn == ir.Le && y.is(ir.Min) && x.high <= y.args[1].low:
		return ts.apply(fn, ir.Bool, x, y.args[0])
	case fn != ir.Eq || y.kind != number:
		return nil
	case x.to == ir.Bool && y.equals(1):
		return x
	case x.to == ir.Bool:
		return ts.not(x)
	case x.is(ir.Convert) && x.from == ir.Bool:
		return ts.apply(ir.Eq, ir.Bool, x.args[0], truth(y.equals(1)))
	case x.is(ir.Select) && x.args[1].kind == number: // the choice among a function's special cases
		p, rest := x.args[0], ts.apply(ir.Eq, ir.Bool, x.args[2], y)
		if x.args[1] == y {
			return ts.do(ir.Or, p, rest)
		}
		return ts.do(ir.And, ts.not(p), rest)
	}
	return nil
}

func (ts terms) logic(fn ir.Fn, x, y *term) *term {
	switch {
	case fn == ir.And && (x.equals(1) || y.equals(0)), fn == ir.Or && (x.equals(0) || y.equals(1)):
		return y
	case fn == ir.And && (y.equals(1) || x.equals(0)), fn == ir.Or && (y.equals(0) || x.equals(1)):
		return x
	case fn == ir.And && slices.Contains(conjuncts(x), y):
		return x
	case fn != ir.Not:
	case x.is(ir.Not):
		return x.args[0]
	case x.is(ir.Eq):
		return ts.apply(ir.Ne, ir.Bool, x.args[0], x.args[1])
	case x.is(ir.Ne):
		return ts.apply(ir.Eq, ir.Bool, x.args[0], x.args[1])
	case x.is(ir.Lt) && !x.from.IsFloat():
		return ts.apply(ir.Le, ir.Bool, x.args[1], x.args[0])
	case x.is(ir.Le) && !x.from.IsFloat():
		return ts.apply(ir.Lt, ir.Bool, x.args[1], x.args[0])
	}
	return nil
}

// extreme keeps a number on the right.
func (ts terms) extreme(fn ir.Fn, x, y *term) *term {
	switch {
	case x == y, fn == ir.Min && x.high <= y.low, fn == ir.Max && x.low >= y.high:
		return x
	case fn == ir.Min && y.high <= x.low, fn == ir.Max && y.low >= x.high:
		return y
	case x.kind == number:
		return ts.do(fn, y, x)
	case y.kind == number && x.is(fn) && x.args[1].kind == number:
		return ts.do(fn, x.args[0], ts.do(fn, x.args[1], y))
	}
	return nil
}

// split returns x as the sum of a number and the rest.
func (ts terms) split(x *term) (rest *term, n int64) {
	if x.is(ir.Add) {
		if n, ok := x.args[1].integer(); ok {
			return x.args[0], n
		}
	}
	return x, 0
}

// sum keeps a number on the right, and outermost.
func (ts terms) sum(fn ir.Fn, x, y *term) *term {
	left, m := ts.split(x)
	right, n := ts.split(y)
	switch {
	case y.equals(0):
		return x
	case fn == ir.Sub && y.kind == number:
		return ts.do(ir.Add, x, ts.do(ir.Neg, y))
	case fn == ir.Add && x.kind == number:
		return ts.do(ir.Add, y, x)
	case y.kind == number && m != 0:
		return ts.do(ir.Add, left, ts.do(ir.Add, ts.int(m), y))
	case y.kind == number:
		return nil
	case m != 0 || n != 0:
		return ts.do(ir.Add, ts.do(fn, left, right), ts.do(fn, ts.int(m), ts.int(n)))
	case fn == ir.Sub && x == y:
		return ts.int(0)
	case fn == ir.Sub && x.is(ir.Add) && x.args[0] == y:
		return x.args[1]
	case fn == ir.Add && x == y:
		return ts.do(ir.Mul, ts.int(2), x)
	case fn == ir.Add && y.is(ir.Mul) && y.args[0].equals(-1):
		return ts.do(ir.Sub, x, y.args[1])
	case fn == ir.Add && y.is(ir.Convert) && y.args[0].is(ir.Ne):
		dividend, whole := y.args[0].args[0], y.args[0].args[1]
		for _, divisor := range whole.operands() {
			if x == ts.do(ir.Div, dividend, divisor) && whole == ts.do(ir.Mul, x, divisor) {
				return ts.ceilDiv(dividend, divisor)
			}
		}
	}
	return nil
}

// product keeps a number on the left, and outermost.
func (ts terms) product(x, y *term) *term {
	scaled := func(t *term) bool { return t.is(ir.Mul) && t.args[0].kind == number }
	switch {
	case x.equals(1):
		return y
	case x.equals(0):
		return x
	case y.kind == number:
		return ts.do(ir.Mul, y, x)
	case scaled(x):
		return ts.do(ir.Mul, x.args[0], ts.do(ir.Mul, x.args[1], y))
	case scaled(y) && x.kind == number:
		return ts.do(ir.Mul, ts.do(ir.Mul, x, y.args[0]), y.args[1])
	case scaled(y):
		return ts.do(ir.Mul, y.args[0], ts.do(ir.Mul, x, y.args[1]))
	}
	return nil
}

func (ts terms) quotient(x, y *term) *term {
	rest, n := ts.split(x)
	divisor, static := y.integer()
	switch {
	case y.equals(1):
		return x
	case static && n > 0 && n == divisor-1:
		return ts.ceilDiv(rest, y)
	case n == -1 && rest.is(ir.Add) && rest.args[1] == y:
		return ts.ceilDiv(rest.args[0], y)
	case n == -1 && rest.is(ir.Add) && rest.args[0] == y:
		return ts.ceilDiv(rest.args[1], y)
	}
	return nil
}

func (ts terms) ceilDiv(x, y *term) *term {
	divisor, static := y.integer()
	switch {
	case y.equals(1):
		return x
	case !static || divisor <= 0:
	case x.kind == number:
		return ts.do(ir.Div, ts.do(ir.Add, x, ts.int(divisor-1)), y)
	case x.is(ir.Min) && x.args[1].kind == number:
		return ts.do(ir.Min, ts.ceilDiv(x.args[0], y), ts.ceilDiv(x.args[1], y))
	case x.low < 0: // then the quotient rounds the other way
	case x.kind == ceiling && x.args[1].kind == number:
		return ts.ceilDiv(x.args[0], ts.do(ir.Mul, x.args[1], y))
	case x.is(ir.Mul) && x.args[0].kind == number && x.args[0].low > 0:
		if factor, _ := x.args[0].integer(); factor%divisor == 0 {
			return ts.do(ir.Mul, ts.int(factor/divisor), x.args[1])
		} else if divisor%factor == 0 {
			return ts.ceilDiv(x.args[1], ts.int(divisor/factor))
		}
	}
	return ts.make(form{kind: ceiling, from: ir.I64, to: ir.I64, args: [3]*term{x, y}})
}

// A float's exponent is above so many bits, and is stored with a bias.
const fractionBits, bias = 52, 1023

func (ts terms) bitwise(fn ir.Fn, x, y *term) *term {
	n, static := y.integer()
	switch {
	case fn == ir.Shr && !static && x.low >= 0:
		return ts.do(ir.Div, x, ts.do(ir.Shl, ts.int(1), y))
	case !static:
	case fn == ir.Shr && n == fractionBits && x.is(ir.Bitcast) && x.from == ir.F64:
		return ts.do(ir.Add, ts.make(form{kind: logarithm, from: ir.F64, to: ir.I64, args: x.args}), ts.int(bias))
	case fn == ir.Shr && x.low >= 0:
		return ts.do(ir.Div, x, ts.do(ir.Shl, ts.int(1), y))
	case fn == ir.Shl:
		return ts.do(ir.Mul, x, ts.do(ir.Shl, ts.int(1), y))
	case fn == ir.And && x.low >= 0 && n < 0 && bits.OnesCount64(uint64(-n)) == 1:
		return ts.do(ir.Mul, ts.int(-n), ts.do(ir.Div, x, ts.int(-n)))
	}
	return nil
}

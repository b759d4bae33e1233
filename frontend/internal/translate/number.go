package translate

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/aotc/aotc/ir"
)

func is(v *ir.Value, x int64) bool {
	c, known := v.Uniform()
	return known && c == v.DType.FromInt(x)
}

func isZero(v *ir.Value) bool { return is(v, 0) }

func (t *translator) constant(dtype ir.DType, x int64) *ir.Value {
	return t.scalarConstant(dtype, dtype.FromInt(x))
}

func (t *translator) boolean(x bool) *ir.Value { return t.scalarConstant(ir.Bool, ir.FromBool(x)) }

// literal returns a constant that the type checker has worked out.
func (t *translator) literal(c constant.Value, dtype ir.DType) *ir.Value {
	var x ir.Scalar
	switch {
	case dtype == ir.Bool:
		x = ir.FromBool(constant.BoolVal(c))
	case dtype == ir.F32:
		f, _ := constant.Float32Val(constant.ToFloat(c))
		x = dtype.FromFloat(float64(f))
	case dtype == ir.F64:
		f, _ := constant.Float64Val(constant.ToFloat(c))
		x = dtype.FromFloat(f)
	case dtype.IsSigned():
		n, _ := constant.Int64Val(constant.ToInt(c))
		x = dtype.FromInt(n)
	default:
		n, _ := constant.Uint64Val(constant.ToInt(c))
		x = ir.Scalar(n)
	}
	return t.scalarConstant(dtype, x)
}

// apply applies fn to scalars. It works out what it can of integers and bools, since they decide which code is reached and how long slices are.
func (t *translator) apply(fn ir.Fn, args ...*ir.Value) *ir.Value {
	x, y := args[0], args[len(args)-1]
	switch {
	case fn == ir.Select && !isData(x):
		if isZero(x) {
			return y
		}
		return args[1]
	case fn == ir.Select && args[1] == y:
		return y
	case y.DType.IsFloat():
		return t.elementwise(fn, fn.Result(y.DType), args...)
	case !slices.ContainsFunc(args, isData):
		constants := ir.Map(args, func(v *ir.Value) ir.Scalar { c, _ := v.Uniform(); return c })
		return t.scalarConstant(fn.Result(y.DType), fn.Eval(y.DType, fn.Result(y.DType), constants...))
	case fn == ir.Add && isZero(x), fn == ir.Mul && is(x, 1), fn == ir.And && x.DType == ir.Bool && is(x, 1):
		return y
	case (fn == ir.Add || fn == ir.Sub) && isZero(y), (fn == ir.Mul || fn == ir.Div || fn == ir.And && x.DType == ir.Bool) && is(y, 1):
		return x
	case fn == ir.Le && x == y:
		return t.boolean(true)
	}
	v := t.elementwise(fn, fn.Result(y.DType), args...)
	if fn == ir.Sub && isInt(v) && hasData(t.formula(x)) && !hasData(t.formula(v)) {
		return t.b.DimValue(t.formula(v)) // the data has cancelled
	}
	return v
}

// cast converts x to an element type.
func (t *translator) cast(x *ir.Value, to ir.DType) *ir.Value {
	if x.DType == to {
		return x
	}
	if c, known := x.Uniform(); known {
		return t.scalarConstant(to, ir.Convert.Eval(x.DType, to, c))
	}
	return t.elementwise(ir.Convert, to, x)
}

// wrap brings a 32-bit integer into the range of a narrower type.
func (t *translator) wrap(x *ir.Value, typ numberType) *ir.Value {
	if typ.narrow == 0 {
		return x
	}
	spare := t.constant(typ.DType, int64(32-typ.narrow))
	return t.apply(ir.Shr, t.apply(ir.Shl, x, spare), spare)
}

// convert is Go's conversion of a number.
func (t *translator) convert(x *ir.Value, to numberType) *ir.Value {
	return t.wrap(t.cast(x, to.DType), to)
}

// integer evaluates an index or a length.
func (t *translator) integer(e ast.Expr) *ir.Value { return t.cast(scalarOf(t.expr(e)), ir.I64) }

var arithmetic = map[token.Token]ir.Fn{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor,
}

// binary applies an operator to values, of which the first has this type.
func (t *translator) binary(op token.Token, typ types.Type, left, right value) *ir.Value {
	switch op {
	case token.EQL:
		return t.equal(left, right)
	case token.NEQ:
		return t.apply(ir.Not, t.equal(left, right))
	default:
	}
	x, y, number := scalarOf(left), scalarOf(right), t.numberType(typ)
	switch op {
	case token.LSS:
		return t.apply(ir.Lt, x, y)
	case token.LEQ:
		return t.apply(ir.Le, x, y)
	case token.GTR:
		return t.apply(ir.Lt, y, x)
	case token.GEQ:
		return t.apply(ir.Le, y, x)
	case token.AND_NOT:
		return t.apply(ir.And, x, t.apply(ir.Not, y))
	case token.SHL:
		return t.wrap(t.shift(ir.Shl, x, y), number)
	case token.SHR:
		return t.shift(ir.Shr, x, y)
	case token.QUO, token.REM:
		if number.IsInt() {
			t.check(t.apply(ir.Ne, y, t.constant(y.DType, 0)), "integer division by zero")
		}
	default:
	}
	return t.wrap(t.apply(arithmetic[op], x, y), number)
}

// equal compares numbers, or structs or arrays of them.
func (t *translator) equal(left, right value) *ir.Value {
	all, ys := t.boolean(true), numbersOf(right)
	for i, x := range numbersOf(left) {
		if x.Rank() == 0 {
			all = t.apply(ir.And, all, t.apply(ir.Eq, x, ys[i]))
		} else {
			all = t.apply(ir.And, all, t.b.Reduce(ir.And, t.b.Apply(ir.Eq, x, ys[i]), ir.Range(0, x.Rank())))
		}
	}
	return all
}

// shift is Go's, which moves every bit out if the count is the width or more. The IR's would take the count modulo the width.
func (t *translator) shift(fn ir.Fn, x, count *ir.Value) *ir.Value {
	if count.DType.IsSigned() {
		t.check(t.apply(ir.Le, t.constant(count.DType, 0), count), "a shift count is negative")
	}
	last := t.constant(count.DType, int64(8*x.DType.Bytes()-1))
	shifted := t.apply(fn, x, t.cast(t.apply(ir.Min, count, last), x.DType))
	if fn == ir.Shr && x.DType.IsSigned() {
		return shifted
	}
	return t.apply(ir.Select, t.apply(ir.Le, count, last), shifted, t.constant(x.DType, 0))
}

// extreme is Go's min or max of two numbers. Of 0 and -0 the IR gives the second, so a constant 0 is put where that is right.
func (t *translator) extreme(fn ir.Fn, x, y *ir.Value) *ir.Value {
	if fn == ir.Max && isZero(x) || fn == ir.Min && isZero(y) {
		x, y = y, x
	}
	return t.apply(fn, x, y)
}

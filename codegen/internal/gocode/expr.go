package gocode

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

var types = [...]string{"bool", "int32", "int64", "uint32", "uint64", "float32", "float64"}

func typeOf(t loop.Type) string {
	if t.Pointer {
		return "int64"
	}
	return types[t.DType]
}

// An expr is a Go expression.
type expr struct {
	text    string
	loose   bool // it needs parentheses as an operand
	untyped bool // it is a literal
	reads   bool // it reads memory or a variable
}

func (x expr) String() string { return x.text }

func (x expr) operand() string {
	if x.loose {
		return "(" + x.text + ")"
	}
	return x.text
}

// typed returns an operand whose type does not depend on where it stands.
func (x expr) typed(t ir.DType) string {
	if x.untyped {
		return types[t] + "(" + x.text + ")"
	}
	return x.operand()
}

func call(name string, args ...expr) expr {
	return expr{text: name + "(" + strings.Join(ir.Map(args, expr.String), ", ") + ")"}
}

func infix(x expr, operator string, y expr) expr {
	return expr{text: x.operand() + " " + operator + " " + y.operand(), loose: true}
}

func offset(address string, bytes int64) expr {
	if bytes == 0 {
		return expr{text: address, loose: strings.Contains(address, " ")}
	}
	return expr{text: fmt.Sprint(address, " + ", bytes), loose: true}
}

func constant(t ir.DType, x ir.Scalar) expr {
	if v := t.Float(x); math.IsNaN(v) || math.IsInf(v, 0) || v == 0 && math.Signbit(v) {
		return expr{text: fmt.Sprintf("math.Float%dfrombits(%#x)", 8*t.Bytes(), uint64(x))}
	}
	return expr{text: t.Format(x), untyped: true}
}

// element returns the memory at an address, which may be read or assigned.
func (g *printer) element(t loop.Type, address expr) expr {
	// Under -race, Go would otherwise refuse a pointer that is made from a number.
	name := g.declare("//go:nocheckptr\nfunc", "_"+typeOf(t), fmt.Sprintf("(address int64) *%s { return (*%[1]s)(unsafe.Add(nil, address)) }", typeOf(t)))
	return expr{text: "*" + call(name, address).text, reads: true}
}

// helpers are the functions that Go lacks. Bools go through _and and _or, since go vet
// reports operands of && and || that overlap.
var helpers = map[string]string{
	"_and":  "(p, q bool) bool { return p && q }",
	"_or":   "(p, q bool) bool { return p || q }",
	"_pick": "[T any](p bool, x, y T) T {\nif p {\nreturn x\n}\nreturn y\n}",
	"_max":  "[T float32 | float64](x, y T) T {\nif x > y || x != x {\nreturn x\n}\nreturn y\n}",
	"_min":  "[T float32 | float64](x, y T) T {\nif x < y || x != x {\nreturn x\n}\nreturn y\n}",
	"_abs":  integers + "(x T) T { return max(x, -x) }",
	"_div":  integers + "(x, y T) T {\nif y == 0 {\nreturn 0\n}\nreturn x / y\n}",
	"_rem":  integers + "(x, y T) T {\nif y == 0 {\nreturn 0\n}\nreturn x % y\n}",
	"_saturate": integers + `(x float64, least, most T) T {
		switch {
		case x != x:
			return 0
		case x <= float64(least):
			return least
		case x >= float64(most):
			return most
		}
		return T(x)
	}`,
}

const integers = "[T int32 | int64 | uint32 | uint64]"

func (g *printer) helper(name string, args ...expr) expr {
	return call(g.declare("func", name, helpers[name]), args...)
}

var (
	operators = map[ir.Fn]string{
		ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/", ir.Rem: "%", ir.Eq: "==", ir.Ne: "!=", ir.Lt: "<", ir.Le: "<=",
		ir.And: "&", ir.Or: "|", ir.Xor: "^", ir.Shl: "<<", ir.Shr: ">>",
	}
	library = map[ir.Fn]string{ir.Abs: "Abs", ir.Sqrt: "Sqrt", ir.Floor: "Floor", ir.Round: "RoundToEven", ir.FMA: "FMA"}
)

// apply has the meaning of ir.Fn.Eval. Unless the function is elementary, some operand is not a constant.
func (g *printer) apply(in *loop.Instr, args []expr) expr {
	last := in.Args[len(args)-1]
	t, x, y := last.Type.DType, args[0], args[len(args)-1]
	switch fn := in.Fn; {
	case fn.IsElementary():
		return call(routineName(fn, t), args...)
	case fn == ir.Select:
		if y.untyped {
			args[1].text = args[1].typed(t)
		}
		return g.helper("_pick", args...)
	case fn == ir.Convert:
		return g.convert(x, t, in.Type.DType)
	case fn == ir.Bitcast:
		return bitcast(x, t, in.Type.DType)
	case fn == ir.Neg:
		return expr{text: "-" + x.operand(), loose: true}
	case fn.Compares():
		return infix(x, operators[fn], y)
	case t.IsFloat():
		return g.float(fn, t, args)
	case t == ir.Bool:
		return g.logic(fn, x, y)
	}
	return g.integer(in.Fn, last, x, y)
}

func (g *printer) float(fn ir.Fn, t ir.DType, args []expr) expr {
	switch {
	case fn == ir.Max, fn == ir.Min:
		return g.helper("_"+fn.String(), args...)
	case fn == ir.Add, fn == ir.Sub:
		return infix(args[0], operators[fn], args[1])
	case fn == ir.Mul, fn == ir.Div:
		// The conversion stops Go from fusing this with an addition, on the machines where it would.
		return call(types[t], infix(args[0], operators[fn], args[1]))
	case t == ir.F64:
		return call("math."+library[fn], args...)
	}
	wide := ir.Map(args, func(x expr) expr { return call("float64", expr{text: x.typed(t)}) })
	if fn == ir.FMA { // the product is exact
		return call("float32", infix(infix(wide[0], "*", wide[1]), "+", wide[2]))
	}
	return call("float32", call("math."+library[fn], wide...))
}

func (g *printer) logic(fn ir.Fn, x, y expr) expr {
	switch fn {
	case ir.Not:
		return expr{text: "!" + x.operand()}
	case ir.Xor:
		return infix(x, "!=", y)
	default:
		return g.helper("_"+fn.String(), x, y)
	}
}

func (g *printer) integer(fn ir.Fn, last *loop.Instr, x, y expr) expr {
	switch t := last.Type.DType; {
	case fn == ir.Max, fn == ir.Min:
		return call(fn.String(), x, y)
	case fn == ir.Not:
		return expr{text: "^" + x.operand(), loose: true}
	case fn == ir.Abs && !t.IsSigned():
		return x
	case fn == ir.Abs:
		return g.helper("_abs", x)
	case (fn == ir.Div || fn == ir.Rem) && (!y.untyped || last.Is(0)):
		return g.helper("_"+fn.String(), x, y)
	case fn == ir.Shl, fn == ir.Shr:
		most := ir.Scalar(8*t.Bytes() - 1)
		if y = infix(y, "&", constant(t, most)); last.Kind == loop.Const {
			y = constant(t, last.Data[0]&most)
		}
		x = expr{text: x.typed(t)}
	}
	return infix(x, operators[fn], y)
}

func (g *printer) convert(x expr, from, to ir.DType) expr {
	switch {
	case to == ir.Bool:
		return infix(x, "!=", constant(from, 0))
	case from == ir.Bool:
		return g.helper("_pick", x, expr{text: types[to] + "(1)"}, expr{text: "0"})
	case from.IsFloat() && to.IsInt():
		return g.helper("_saturate", call("float64", x), call(types[to], constant(to, to.Lowest())), constant(to, to.Highest()))
	}
	return call(types[to], x)
}

func bitcast(x expr, from, to ir.DType) expr {
	switch bits := strconv.Itoa(8 * to.Bytes()); {
	case from.IsFloat() == to.IsFloat():
		return call(types[to], x)
	case from.IsFloat():
		return call(types[to], call("math.Float"+bits+"bits", x))
	default:
		return call("math.Float"+bits+"frombits", call("uint"+bits, x))
	}
}

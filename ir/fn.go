package ir

import (
	"math"

	"github.com/aotc/aotc/ir/special"
)

// Fn is a function of single elements. Both IRs use these. Each has a result
// for every input.
type Fn uint8

// The functions. Operands have one element type, except Select's first.
const (
	NoFn Fn = iota

	Add
	Sub
	Mul
	Div // integers round toward zero; x/0 is 0
	Rem // of integers, with the sign of the dividend; x%0 is 0
	Max // NaN if either operand is; of equal operands, the second
	Min
	Neg
	Abs
	FMA // x*y+z, rounded once

	Eq
	Ne
	Lt
	Le

	And
	Or
	Xor
	Not
	Shl // the count is taken modulo the width
	Shr // arithmetic for signed types

	Select  // p, x, y: x if p, otherwise y
	Convert // to the result's type
	Bitcast // to the result's type, of the same width

	Sqrt
	Floor
	Round // to nearest, and halves to even

	// The elementary functions, which are expanded into those above.
	Exp
	Expm1
	Log
	Log1p
	Pow
	Mod // the exact remainder of floats, with the sign of the dividend
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan2
	Sinh
	Cosh
	Tanh
	Asinh
	Acosh
	Atanh
	Cbrt
	Sech2 // the derivative of Tanh, which 1-tanh² loses in the tails
	Sigmoid
	Softplus
	Erf
	Erfc
	ErfSlope // the derivative of Erf, which exp(-x*x) loses in the tails by rounding the square
	ErfCurve // the derivative of ErfSlope, which keeps its digits where that is subnormal
	ErfInv
	ErfInvSlope // the derivative of ErfInv, which exp(y*y) loses in the tails by magnifying y's error
	NormalCDF
	NormalPDF   // the derivative of NormalCDF
	NormalCurve // the derivative of NormalPDF, which keeps its digits where that is subnormal
	LogNormalCDF
	LogNormalSlope // the derivative of LogNormalCDF, whose formula is 0/0 in the left tail
	LogNormalCurve // the derivative of LogNormalSlope, whose formula cancels there
	Lgamma
	Digamma
	Polygamma // n, x: derivative n of Digamma; n is a constant, and at least 1

	numFns
)

// Domain is a set of element types.
type Domain uint8

// Domains of functions.
const (
	Bools  Domain = 1 << Bool
	Ints   Domain = 1<<I32 | 1<<I64 | 1<<U32 | 1<<U64
	Floats Domain = 1<<F32 | 1<<F64

	Numbers  = Ints | Floats
	Anything = Numbers | Bools
)

// Has reports whether t is in d.
func (d Domain) Has(t DType) bool { return d&(1<<t) != 0 }

var fns = [numFns]struct {
	name      string
	arity     int
	domain    Domain
	reference func(x, y float64) float64 // of an elementary function, for the interpreter
}{
	Add: {"add", 2, Numbers, nil},
	Sub: {"sub", 2, Numbers, nil},
	Mul: {"mul", 2, Numbers, nil},
	Div: {"div", 2, Numbers, nil},
	Rem: {"rem", 2, Ints, nil},
	Max: {"max", 2, Numbers, nil},
	Min: {"min", 2, Numbers, nil},
	Neg: {"neg", 1, Numbers, nil},
	Abs: {"abs", 1, Numbers, nil},
	FMA: {"fma", 3, Floats, nil},

	Eq: {"eq", 2, Anything, nil},
	Ne: {"ne", 2, Anything, nil},
	Lt: {"lt", 2, Numbers, nil},
	Le: {"le", 2, Numbers, nil},

	And: {"and", 2, Bools | Ints, nil},
	Or:  {"or", 2, Bools | Ints, nil},
	Xor: {"xor", 2, Bools | Ints, nil},
	Not: {"not", 1, Bools | Ints, nil},
	Shl: {"shl", 2, Ints, nil},
	Shr: {"shr", 2, Ints, nil},

	Select:  {"select", 3, Anything, nil},
	Convert: {"convert", 1, Anything, nil},
	Bitcast: {"bitcast", 1, Numbers, nil},

	Sqrt:  {"sqrt", 1, Floats, nil},
	Floor: {"floor", 1, Floats, nil},
	Round: {"round", 1, Floats, nil},

	Exp:      {"exp", 1, Floats, unary(special.Exp)},
	Expm1:    {"expm1", 1, Floats, unary(math.Expm1)},
	Log:      {"log", 1, Floats, unary(special.Log)},
	Log1p:    {"log1p", 1, Floats, unary(math.Log1p)},
	Pow:      {"pow", 2, Floats, special.Pow},
	Mod:      {"mod", 2, Floats, math.Mod},
	Sin:      {"sin", 1, Floats, unary(special.Sin)},
	Cos:      {"cos", 1, Floats, unary(special.Cos)},
	Tan:      {"tan", 1, Floats, unary(special.Tan)},
	Asin:     {"asin", 1, Floats, unary(special.Asin)},
	Acos:     {"acos", 1, Floats, unary(special.Acos)},
	Atan2:    {"atan2", 2, Floats, math.Atan2},
	Sinh:     {"sinh", 1, Floats, unary(special.Sinh)},
	Cosh:     {"cosh", 1, Floats, unary(special.Cosh)},
	Tanh:     {"tanh", 1, Floats, unary(math.Tanh)},
	Asinh:    {"asinh", 1, Floats, unary(math.Asinh)},
	Acosh:    {"acosh", 1, Floats, unary(math.Acosh)},
	Atanh:    {"atanh", 1, Floats, unary(math.Atanh)},
	Cbrt:     {"cbrt", 1, Floats, unary(math.Cbrt)},
	Sech2:    {"sech2", 1, Floats, unary(special.Sech2)},
	Sigmoid:  {"sigmoid", 1, Floats, unary(special.Sigmoid)},
	Softplus: {"softplus", 1, Floats, unary(special.Softplus)},

	Erf:            {"erf", 1, Floats, unary(math.Erf)},
	Erfc:           {"erfc", 1, Floats, unary(math.Erfc)},
	ErfSlope:       {"erfslope", 1, Floats, unary(special.ErfSlope)},
	ErfCurve:       {"erfcurve", 1, Floats, unary(special.ErfCurve)},
	ErfInv:         {"erfinv", 1, Floats, unary(special.ErfInv)},
	ErfInvSlope:    {"erfinvslope", 1, Floats, unary(special.ErfInvSlope)},
	NormalCDF:      {"normalcdf", 1, Floats, unary(special.NormalCDF)},
	NormalPDF:      {"normalpdf", 1, Floats, unary(special.NormalPDF)},
	NormalCurve:    {"normalcurve", 1, Floats, unary(special.NormalCurve)},
	LogNormalCDF:   {"lognormalcdf", 1, Floats, unary(special.LogNormalCDF)},
	LogNormalSlope: {"lognormalslope", 1, Floats, unary(special.LogNormalSlope)},
	LogNormalCurve: {"lognormalcurve", 1, Floats, unary(special.LogNormalCurve)},

	Lgamma:    {"lgamma", 1, Floats, unary(special.Lgamma)},
	Digamma:   {"digamma", 1, Floats, unary(special.Digamma)},
	Polygamma: {"polygamma", 2, Floats, special.Polygamma},
}

func unary(f func(float64) float64) func(x, y float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

// Fns returns every function.
func Fns() []Fn { return Map(Range(1, int(numFns)), func(i int) Fn { return Fn(i) }) }

func (f Fn) String() string { return fns[f].name }

// Arity returns the number of operands.
func (f Fn) Arity() int { return fns[f].arity }

// Domain returns the element types that f accepts.
func (f Fn) Domain() Domain { return fns[f].domain }

// IsElementary reports whether f is approximated, so that the interpreter and
// compiled code may differ in its last bits.
func (f Fn) IsElementary() bool { return fns[f].reference != nil }

// Compares reports whether f is a comparison.
func (f Fn) Compares() bool { return f == Eq || f == Ne || f == Lt || f == Le }

// Result returns the element type that f gives for a last operand of type t.
// Convert and Bitcast are told theirs.
func (f Fn) Result(t DType) DType {
	if f.Compares() {
		return Bool
	}
	return t
}

// Identity returns the result of reducing no elements of type t with f.
func (f Fn) Identity(t DType) Scalar {
	switch f {
	case Max:
		return t.Lowest()
	case Min:
		return t.Highest()
	case And:
		return t.FromInt(-1)
	default:
		return 0
	}
}

package plain_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

var mathFunctions = []any{
	math.Abs, math.Acos, math.Acosh, math.Asin, math.Asinh, math.Atan, math.Atan2, math.Atanh, math.Cbrt, math.Ceil, math.Copysign, math.Cos, math.Cosh,
	math.Dim, math.Erf, math.Erfc, math.Erfcinv, math.Erfinv, math.Exp, math.Exp2, math.Expm1, math.FMA, math.Float32bits, math.Float32frombits,
	math.Float64bits, math.Float64frombits, math.Floor, math.Frexp, math.Gamma, math.Hypot, math.Ilogb, math.Inf, math.IsInf, math.IsNaN,
	math.J0, math.J1, math.Jn, math.Ldexp, math.Lgamma, math.Log, math.Log10, math.Log1p, math.Log2, math.Logb, math.Max, math.Min, math.Mod, math.Modf,
	math.Nextafter, math.Nextafter32, math.Pow, math.Pow10, math.Remainder, math.Round, math.RoundToEven, math.Signbit, math.Sin, math.Sincos,
	math.Sinh, math.Sqrt, math.Tan, math.Tanh, math.Trunc, math.Y0, math.Y1, math.Yn,
}

func TestEachFunctionOfMathIsListed(t *testing.T) {
	p, err := importer.ForCompiler(token.NewFileSet(), "source", nil).Import("math")
	if err != nil {
		t.Fatal(err)
	}
	listed := append(ir.Map(mathFunctions, nameOf), "NaN") // which has no argument to say what trace it is in
	for _, name := range p.Scope().Names() {
		if f, ok := p.Scope().Lookup(name).(*types.Func); ok && f.Exported() && !slices.Contains(listed, name) {
			t.Errorf("math.%s is not tested", name)
		}
	}
}

var (
	ordinary = []any{0.3, -0.7, 1.25, -2.6, 5.1, 17.3, 41.9}
	awkward  = []any{
		0.0, math.Copysign(0, -1), 1.0, -1.0, 0.5, 2.5, -3.5, 0.49999999999999994, 8.0, 1000.0, -4.0, 171.5, -171.5, 19.9, 1e-9, 1e-300, 3e-320, 1e18, -1e300, math.MaxFloat64,
		math.Inf(1), math.Inf(-1), math.NaN(),
	}
)

// combinations returns the arguments of f with each of some floats.
func combinations(f reflect.Type, floats []any) []args {
	calls := []args{{}}
	for in := range f.Ins() {
		choices := floats
		if in.Kind() == reflect.Int {
			choices = []any{0, 1, -1, 3, -22, 30, 300, -1070}
		} else if !typeFor("", in).DType.IsFloat() {
			choices = []any{0, 0x3fc00000, uint64(0xbff8000000000001)}
		}
		calls = slices.Concat(ir.Map(calls, func(call args) []args {
			return ir.Map(choices, func(x any) args { return append(slices.Clip(call), x) })
		})...)
	}
	return calls
}

func TestMath(t *testing.T) {
	for _, f := range mathFunctions {
		t.Run(nameOf(f), func(t *testing.T) {
			t.Parallel()
			c, p := try(f), traced(t, f, false, func(args []aot.Operand) []aot.Array { return plain.Call(f, args...) })
			for _, call := range combinations(reflect.TypeOf(f), slices.Concat(ordinary, awkward)) {
				want, _ := c.inGo(c.inputs(call))
				got, err := p.Interpret(passes.Simplified, ir.Map(c.inputs(call), func(v reflect.Value) any { return valueOf(v) })...)
				if err != nil {
					t.Fatal(err)
				}
				for i, v := range want {
					expected := valueOf(v)
					if err := testkit.Compare(got[i], expected, 1e-13); err != nil && !differsOnPurpose(nameOf(f), call) {
						t.Errorf("%v: %v", call, err)
					}
				}
			}
			c.calls = combinations(reflect.TypeOf(f), ordinary)
			c.calls = slices.DeleteFunc(c.calls, func(call args) bool { n, _ := call[0].(int); return max(n, -n) > 22 })
			c.check(t, false)
		})
	}
}

// differsOnPurpose reports whether Go's answer is one that is not copied.
func differsOnPurpose(name string, call args) bool {
	switch name {
	case "Log", "Log10", "Pow", "Y0", "Yn": // Go's logarithm of a subnormal number is wrong on amd64
		return slices.Contains(call, any(3e-320))
	case "Lgamma": // it uses that, and gives -Inf for -Inf, where C and aot give +Inf
		return call[0] == 3e-320 || call[0] == math.Inf(-1)
	case "Jn": // its J1 loses the sign of a tiny argument
		return call[0] == -1 && math.Abs(call[1].(float64)) < 0x1p-27
	case "Max", "Min": // they let an infinity win over a NaN, which the built-in max and min do not
		return math.IsNaN(call[0].(float64)) || math.IsNaN(call[1].(float64))
	}
	return false
}

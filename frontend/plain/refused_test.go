package plain_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
)

// Each of these functions is refused at the line that says so, with those words.

func recursive(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	return x[0] + viaAnother(x[1:])
}

func viaAnother(x []float64) float64 { return recursive(x) } // refused: the recursion in recursive

func pointer(x []float64) float64 {
	p := &x[0] // refused: pointers are not supported
	return *p
}

func (a *vec) clear() { *a = vec{} }

func pointerMethod(x []float64) float64 {
	v := vec{X: x[0]}
	v.clear() // refused: its receiver is a pointer
	return v.X
}

func usesMap(x []float64) float64 {
	seen := map[int]float64{} // refused: maps are not supported
	return seen[len(x)]
}

func usesInterface(x []float64) float64 {
	var v interface{ norm() float64 } = vec{X: x[0]} // refused: interfaces are not supported
	return v.norm()
}

var gain = 2.0

func packageVariable(x []float64) float64 { return gain * x[0] } // refused: the package variable gain

func othersVariable(x []float64) float64 { return x[len(os.Args)] } // refused: strings are not supported

func closure(x []float64) float64 {
	twice := func(v float64) float64 { return 2 * v } // refused: function values are not supported
	return twice(x[0])
}

func appends(x []float64) float64 { return append(x, 1)[0] } // refused: append

func prints(x []float64) float64 {
	fmt.Println(x) // refused: aot.Print
	return 0
}

func draws(x []float64) float64 { return x[0] * rand.Float64() } // refused: in Float64, called from

func jumps(x []float64) float64 {
	if x[0] > 0 {
		goto end // refused: goto
	}
	x[0] = 0
end:
	return x[0]
}

func defers(x []float64) float64 {
	defer bump(x) // refused: defer
	return 0
}

func comparesWithNil(x []float64) bool { return x == nil } // refused: test its length

func arrayOfSlices(x []float64) float64 { return [2][]float64{x, x}[0][0] } // refused: arrays that hold slices

type tree struct{ kids []tree }

func trees(x []float64) int { return len(make([]tree, len(x))[0].kids) } // refused: types that contain themselves

func twoNames(x []float64) float64 {
	y := x
	y[0] = 1 // refused: x is another name for the slice
	return x[0]
}

func shift(to, from []float64) {
	for i := 1; i < len(to); i++ {
		to[i] = from[i-1] // refused: from is another name for the slice
	}
}

func passedTwice(x []float64) float64 {
	shift(x, x)
	return x[0]
}

func maybeTwoNames(x []float64) float64 {
	y := make([]float64, len(x))
	if x[0] > 0 {
		y = x
	}
	y[0] = 1 // refused: the slice may have another name
	return x[0]
}

func forgotToSwap(x []float64) float64 {
	next := make([]float64, len(x))
	for range len(x) {
		for i := range x {
			next[i] = x[0] + 1 // refused: another name
		}
		x = next
	}
	return x[0]
}

func oneRowForAll(x []float64) float64 {
	rows := make([][]float64, len(x))
	for i := range rows {
		rows[i] = x
	}
	rows[0][0] = 1 // refused: the slice may have another name
	return rows[1][0]
}

func rowKeptElsewhere(x []float64) float64 {
	rows := [][]float64{x}
	x[0] = 1 // refused: the slice may have another name
	return rows[0][0]
}

func oldRow(x []float64) float64 {
	rows := [][]float64{smoothed(x)}
	old := rows[0]
	rows[0] = x
	return old[0] // refused: read before a row was replaced
}

func ragged(x []float64) float64 {
	rows := make([][]float64, len(x))
	for i := range rows {
		rows[i] = make([]float64, int(x[i])) // refused: cannot leave the loop or branch that makes it
	}
	return rows[1][0]
}

func loopVariable(x []float64) (sum float64) {
	for a, i := [1]float64{}, 0; i < len(x); i++ { // refused: a slice of the loop's variable a
		sum += bump(a[:])
	}
	return sum
}

func sorts(x []float64) float64 {
	slices.Sort(x) // refused: write the function yourself
	return x[0]
}

func grows(x []float64) float64 {
	for x[0] < 9 { // refused: a slice may grow at every step
		x = make([]float64, len(x)+1)
	}
	return x[0]
}

func inverseRoot(x []float64) float64 {
	return math.Float64frombits(0x5fe6eb50c7b537a9 - math.Float64bits(x[0])>>1) // refused: made from the bits of another
}

func TestRefusals(t *testing.T) {
	text, err := os.ReadFile("refused_test.go")
	if err != nil {
		t.Fatal(err)
	}
	marks := map[string]string{}
	for i, line := range strings.Split(string(text), "\n") {
		if _, words, marked := strings.Cut(line, " // refused"+": "); marked {
			marks[fmt.Sprintf("refused_test.go:%d", i+1)] = words
		}
	}
	captured := gain
	for _, f := range []any{
		recursive, pointer, pointerMethod, usesMap, usesInterface, packageVariable, othersVariable, closure, appends, prints, draws, jumps, defers,
		comparesWithNil, arrayOfSlices, trees, twoNames, passedTwice, maybeTwoNames, forgotToSwap, oneRowForAll, rowKeptElsewhere, oldRow,
		ragged, loopVariable, sorts, grows, inverseRoot,
		func(x []float64) float64 { return captured * x[0] }, // refused: the captured variable captured
	} {
		err := testkit.BuildError("x:f64[n]", func(x aot.Array) aot.Array {
			return aot.Grad(x, func(x aot.Array) aot.Array { return plain.Call(f, x)[0].As(aot.F64).Sum() })
		})
		if err == nil {
			t.Errorf("%s was accepted", nameOf(f))
			continue
		}
		_, rest, _ := strings.Cut(err.Error(), "refused_test.go:")
		at := "refused_test.go:" + rest[:strings.IndexAny(rest+":", ":\n")]
		if words, marked := marks[at]; !marked || !strings.Contains(err.Error(), words) {
			t.Errorf("%s gave %v\nwant %q", nameOf(f), err, words)
		}
		delete(marks, at)
	}
	if len(marks) > 0 {
		t.Errorf("these were not refused: %v", marks)
	}
}

type celsius float64

func rounded[T float](x float64) float64 { return float64(T(x)) }

func (c celsius) kelvin() float64 { return float64(c) + 273.15 }

func TestWrongCalls(t *testing.T) {
	type call func(x, m aot.Array) aot.Array
	first := func(f any, args ...aot.Operand) aot.Array { return plain.Call(f, args...)[0] }
	twins := [2]func(float64) float64{func(x float64) float64 { return x }, func(x float64) float64 { return -x }}
	for want, f := range map[string]call{
		"Call: needs a Go function, not a float64":                     func(x, _ aot.Array) aot.Array { return first(1.5, x) },
		"Map: needs a Go function, not nil":                            func(x, _ aot.Array) aot.Array { return plain.Map(nil, x) },
		"dot takes 2 arguments, not 1":                                 func(x, _ aot.Array) aot.Array { return first(dot, x) },
		"the parameter y []float64 of dot takes f64, not f32[n]":       func(x, _ aot.Array) aot.Array { return first(dot, x, x.As(aot.F32)) },
		"takes an array of rank 1, not f64[n,d]":                       func(x, m aot.Array) aot.Array { return first(dot, x, m) },
		"to apply the function to each element use Map":                func(x, _ aot.Array) aot.Array { return first(piecewise, x) },
		"the parameter a [2][3]float64 of arrays cannot take f64[n,d]": func(x, m aot.Array) aot.Array { return first(arrays, m, x, 0) },
		"cannot use the Go float64 1.5 as i64":                         func(x, _ aot.Array) aot.Array { return first(heat, x, 1.5) },
		"make an array of it with g.Const":                             func(x, _ aot.Array) aot.Array { return first(dot, x, floats{1}) },
		"no trace to join":                                             func(_, _ aot.Array) aot.Array { return first(piecewise, 1.0) },
		"dot must take numbers and give one number":                    func(x, _ aot.Array) aot.Array { return plain.Map(dot, x, x) },
		"cannot broadcast f64[n] and f64[n,d]":                         func(x, m aot.Array) aot.Array { return plain.Map(math.Hypot, x, m) },
		"takes or gives a plain_test.vec":                              func(x, _ aot.Array) aot.Array { return first(vec.norm, x) },
		"a function of Arrays needs no translation":                    func(x, _ aot.Array) aot.Array { return plain.Map(aot.Array.Exp, x) },
		"type parameters that the signature does not show":             func(x, _ aot.Array) aot.Array { return plain.Map(rounded[float32], x) },
		"a method value such as x.Method":                              func(x, _ aot.Array) aot.Array { return first(celsius(gain).kelvin, x) },
		"has 2 function literals of this type":                         func(x, _ aot.Array) aot.Array { return plain.Map(twins[1], x) },
	} {
		if err := testkit.BuildError("x:f64[n] m:f64[n,d]", f); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "refused_test.go:") {
			t.Errorf("got %v\nwant %q", err, want)
		}
	}
}

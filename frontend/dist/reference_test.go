package dist_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// numbers are written as the words of a string.
type numbers []float64

func (n *numbers) UnmarshalText(text []byte) error {
	for word := range strings.FieldsSeq(string(text)) {
		x, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return err
		}
		*n = append(*n, x)
	}
	return nil
}

// A reference is a line that testdata/reference/densities.py wrote.
type reference struct {
	Form, Type                     string
	Args, Value, Gradient, Hessian numbers
}

func readLines[T any](t *testing.T, name string) (all []T) {
	data, err := os.ReadFile("../../testdata/reference/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var one T
		if err := json.Unmarshal(line, &one); err != nil {
			t.Fatal(err)
		}
		all = append(all, one)
	}
	return all
}

// eachReference runs a test on the cases of each form and type, whose arguments are the rows of a table.
func eachReference(t *testing.T, test func(t *testing.T, f form, cases []reference, table [][]float64)) {
	all := readLines[reference](t, "densities.jsonl")
	for _, f := range forms {
		for _, dtype := range []string{"f32", "f64"} {
			cases := slices.DeleteFunc(slices.Clone(all), func(r reference) bool { return r.Form != f.name || r.Type != dtype })
			if len(cases) > 0 {
				t.Run(f.name+" "+dtype, func(t *testing.T) {
					test(t, f, cases, ir.Map(cases, func(r reference) []float64 { return r.Args }))
				})
			}
		}
	}
}

func (r reference) signature() string { return fmt.Sprintf("table:%s[n,%d]", r.Type, len(r.Args)) }

// moving returns the arguments that have derivatives.
func (r reference) moving() []float64 { return r.Args[len(r.Args)-len(r.Gradient):] }

func (r reference) second(i, j int) float64 { return r.Hessian[max(i, j)*(max(i, j)+1)/2+min(i, j)] }

// unit is the scale on which a moving argument acts.
func (r reference) unit(i int) float64 {
	if r.Form == "Categorical Logits" {
		return 1
	}
	return max(1, r.moving()[i])
}

func (r reference) byType(single, double float64) float64 {
	if r.Type == "f32" {
		return single
	}
	return double
}

// check allows an error of the tolerance times a size. What is too small or too large for the type may be 0 or infinite.
func (r reference) check(t *testing.T, what string, got, want, tolerance, size float64) {
	t.Helper()
	overflows := math.Abs(want) > r.byType(math.MaxFloat32, math.MaxFloat64) && math.IsInf(got, int(math.Copysign(1, want)))
	if !overflows && !(math.Abs(got-want) <= tolerance*size+r.byType(1e-37, 1e-307)) {
		t.Errorf("%s at %v is %v, want %v, off by %.2g of %.2g", what, r.Args, got, want, math.Abs(got-want)/size, size)
	}
}

func (r reference) checkValue(t *testing.T, got float64) {
	t.Helper()
	size := max(1, math.Abs(r.Value[0]))
	if last := len(r.Gradient) - 1; strings.Contains(r.Form, " Log") { // whose exponential is rounded
		size += 1e-4 * math.Abs(r.Gradient[last]) * (1 + math.Abs(r.moving()[last]))
	}
	r.check(t, "the value", got, r.Value[0], r.byType(1e-6, 3e-12), size)
}

// checkSlope allows for what rounding the arguments would do.
func (r reference) checkSlope(t *testing.T, how string, i int, got float64) {
	t.Helper()
	size := math.Abs(r.Gradient[i])
	for j, arg := range r.moving() {
		if change := math.Abs(r.second(i, j) * arg); change < inf {
			size += change
		}
	}
	if r.Form == "Categorical Logits" || r.Form == "Beta" { // a term of this size may cancel
		size += 1 / r.unit(i)
	}
	tolerance := r.byType(1e-6, 1e-13)
	if r.Form == "StudentT" && i == 3 || strings.HasPrefix(r.Form, "NegativeBinomial") && i == 0 { // a difference of digammas, below 1000
		tolerance = max(tolerance, 1e-8)
	}
	r.check(t, fmt.Sprint(how, " slope ", i), got, r.Gradient[i], tolerance, size)
}

func interpret(t *testing.T, p *testkit.Program, args ...any) [][]float64 {
	t.Helper()
	results, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	return ir.Map(results, testkit.Floats)
}

func TestDensitiesAndSlopes(t *testing.T) {
	eachReference(t, func(t *testing.T, f form, cases []reference, table [][]float64) {
		if cases[0].Type == "f32" && strings.Contains(f.name, "Binomial") { // whose code is that of f64
			testkit.Long(t)
		}
		n := len(table[0])
		got := interpret(t, testkit.Trace(t, cases[0].signature(), func(table array) []array {
			args := columns(table, n)
			pushed := ir.Map(ir.Range(f.whole, n), func(i int) array { return forward(f.logProb, i)(args) })
			return slices.Concat([]array{f.logProb(args)}, gradient(f.logProb, args)[f.whole:], pushed)
		}), table)
		for row, r := range cases {
			r.checkValue(t, got[0][row])
			for i := range r.Gradient {
				r.checkSlope(t, "reverse", i, got[1+i][row])
				r.checkSlope(t, "forward", i, got[1+len(r.Gradient)+i][row])
			}
		}
	})
}

// The quick tests compile two forms, which between them have most of the formulas.
func TestCompiledDensities(t *testing.T) {
	eachReference(t, func(t *testing.T, f form, cases []reference, table [][]float64) {
		sample := cases[0].Type == "f64" && f.name == "NegativeBinomial Mean" || cases[0].Type == "f32" && f.name == "Cauchy"
		if !sample && (!testkit.IsLong() || cases[0].Type == "f32" && f.whole > 0 && f.name != "Bernoulli Logit") {
			return // most discrete ones are the same code in either type
		}
		p := testkit.Trace(t, cases[0].signature(), func(rows array) []array {
			args := columns(rows, len(table[0]))
			return slices.Concat([]array{f.logProb(args)}, gradient(f.logProb, args)[f.whole:])
		})
		if f.name != "Cauchy" {
			p.Archs = nil
		}
		for _, run := range []func(...any) ([]testkit.Value, error){p.OnGPU, func(args ...any) ([]testkit.Value, error) { return p.Native(0, args...) }} {
			results, err := run(table)
			if err != nil {
				t.Fatal(err)
			}
			got := ir.Map(results, testkit.Floats)
			for row, r := range cases {
				r.checkValue(t, got[0][row])
				for i := range r.Gradient {
					r.checkSlope(t, "compiled", i, got[1+i][row])
				}
			}
		}
	})
}

// Each case is by itself here, so that a large one does not send the others through the slower form.
func TestDensitiesOfGoNumbers(t *testing.T) {
	eachReference(t, func(t *testing.T, f form, cases []reference, _ [][]float64) {
		if f.width > 0 || strings.HasPrefix(f.name, "Categorical") || cases[0].Type == "f32" {
			return
		}
		cases = cases[len(cases)-testkit.Amount(6, len(cases)):]
		got := interpret(t, testkit.Trace(t, "x:f64[n]", func(x array) []array {
			return ir.Map(ir.Range(0, len(cases)), func(i int) array {
				return f.of(ir.Map(cases[i].Args[1:], func(p float64) aot.Operand { return p })).LogProb(x.At(i))
			})
		}), ir.Map(cases, func(r reference) float64 { return r.Args[0] }))
		for row, r := range cases {
			r.checkValue(t, got[row][0])
		}
	})
}

// The quick tests take forward mode over reverse, and the long ones each mode twice too.
func TestSecondDerivatives(t *testing.T) {
	mixtures := [][2]mode{{reverse, forward}, {reverse, reverse}, {forward, forward}}[:testkit.Amount(1, 3)]
	eachReference(t, func(t *testing.T, f form, cases []reference, table [][]float64) {
		if cases[0].Type == "f32" || (f.width > 0 || strings.Contains(f.name, "Binomial ")) && !testkit.IsLong() {
			return
		}
		n := len(cases[0].Gradient)
		for m, modes := range mixtures {
			got := interpret(t, testkit.Trace(t, cases[0].signature(), func(rows array) (all []array) {
				for i := range n {
					for j := range i + 1 {
						all = append(all, modes[1](modes[0](f.logProb, f.whole+i), f.whole+j)(columns(rows, len(table[0]))))
					}
				}
				return all
			}), table)
			for row, r := range cases {
				if slices.ContainsFunc(r.Args, func(x float64) bool { return x != 0 && math.Abs(math.Log10(math.Abs(x))) > 150 }) {
					continue // its square is out of range
				}
				for i, at := 0, 0; i < n; i++ {
					for j := 0; j <= i; j, at = j+1, at+1 {
						size := math.Abs(r.second(i, j)) + math.Sqrt(math.Abs(r.second(i, i)*r.second(j, j)))
						size += 1e-7 / r.unit(i) / r.unit(j) // a rounding, in units of the arguments
						r.check(t, fmt.Sprintf("mixture %d of derivatives %d, %d", m, i, j), got[at][row], r.second(i, j), 1e-7, size)
					}
				}
			}
		}
	})
}

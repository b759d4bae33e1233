package ir_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/ir"
)

func TestSizesAreCanonical(t *testing.T) {
	for text, want := range map[string]string{
		"(n+1)*(n-1)": "n*n-1", "m*n - n*m": "0", "d*(d-1)/2": "((d*d-d)/2)", "(4*n+6)/2": "2*n+3", "-7/2": "-3", "(0-7)/2": "-4",
		"n*m/m": "n", "min(n,n+1)": "n", "max(m, n) - max(n, m)": "0",
	} {
		if got, err := ir.ParseSize(text); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "n+", "n/0", "(n", "2n", "n m", "99999999999999999999", "4611686018427387904*2", strings.Repeat("(", 1000)} {
		if got, err := ir.ParseSize(text); err == nil {
			t.Errorf("%.20q: got %s, want an error", text, got)
		}
	}
}

// TestSizeAlgebra checks that simplifying, printing and parsing keep a size's value.
func TestSizeAlgebra(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, n := rapid.Int64Range(0, 9).Draw(t, "m"), rapid.Int64Range(0, 9).Draw(t, "n")
		sizes, values := []ir.Size{ir.Name("m"), ir.Name("n"), ir.Int(2), ir.Int(-3)}, []int64{m, n, 2, -3}
		for range 4 {
			i, j := rapid.IntRange(0, len(sizes)-1).Draw(t, "i"), rapid.IntRange(0, len(sizes)-1).Draw(t, "j")
			s, u, x, y := sizes[i], sizes[j], values[i], values[j]
			if s.AtMost(u) && x > y {
				t.Fatalf("%s <= %s is proved, but they are %d and %d", s, u, x, y)
			}
			sizes, values = append(sizes, s.Sub(u), s.Mul(u), s.Min(u), s.Max(u)), append(values, x-y, x*y, min(x, y), max(x, y))
			if y != 0 {
				sizes, values = append(sizes, s.Div(u)), append(values, int64(math.Floor(float64(x)/float64(y))))
			}
		}
		for i, s := range sizes {
			read, err := ir.ParseSize(s.String())
			if got := s.Subst(map[string]ir.Size{"m": ir.Int(m), "n": ir.Int(n)}); err != nil || !read.Equal(s) || !got.Is(values[i]) {
				t.Fatalf("%s is %s, want %d; it reads back as %s, %v", s, got, values[i], read, err)
			}
		}
	})
}

const program = `func n
{ %0:f32[n] %1:f32
	%2 = scan sizes=[n] carries=1 reverse %1 %0 | %1 : f32 @7 "a b.go"
	{ %3:i64 %4:f32 %5:f32 %6:f32
		%7 = const data=[-0] : f32
		%8 = elementwise fn=fma %4 %6 %7 : f32
	} %8
} %2
`

func TestTextReadsBack(t *testing.T) {
	f, err := ir.Parse(program)
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := f.MarshalText(); string(text) != program {
		t.Errorf("got\n%s", text)
	}
}

func TestMalformedProgramsAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"%4 %6 %7", "%4 %1 %7", "used outside its region"},
		{"%4 %6 %7", "%4 %3 %7", "cannot take"},
		{"%4 %6 %7", "%4 %9 %7", "%9 is not defined"},
		{"carries=1", "carries=5", "malformed"},
		{"%6:f32", "%6:f64", "not the captures"},
		{"func n", "func m", "n is not bound"},
		{"reverse", "backward", "unknown attribute"},
		{"} %2\n", "", "ends early"},
	} {
		if _, err := ir.Parse(strings.Replace(program, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestFusedMultiplyAddRoundsOnce(t *testing.T) {
	a, c := ir.F32.FromFloat(1+0x1p-12), ir.F32.FromFloat(0x1p-70)
	if got, want := ir.F32.Float(ir.FMA.Eval(ir.F32, ir.F32, a, a, c)), 1+0x1p-11+0x1p-23; got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

package ir_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/ir"
)

func TestHostileTextIsRefused(t *testing.T) {
	defer fuzzkit.Bound(t, 256<<20)()
	for text, want := range map[string]string{
		strings.Repeat("min(z,(a+b)*", 60) + "c" + strings.Repeat(")", 60): "too long",
		strings.Repeat("(", 60) + "c" + strings.Repeat("*(a+b)/z)", 60):    "too long",
		"n" + strings.Repeat("*1", 100_000):                                "too long",
		"n" + strings.Repeat("/m", 200):                                    "nests too deeply",
	} {
		if _, err := ir.ParseSize(text); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 500 {
			t.Errorf("%.30s: got %.600v, want %q", text, err, want)
		}
	}
	var names, sums []string
	for i := range 60 {
		names, sums = append(names, fmt.Sprint("n", i)), append(sums, fmt.Sprint("n", i, "+1"))
	}
	for text, want := range map[string]string{
		fmt.Sprintf("func %s\n{\n%%0 = const : f32[%s]\n}", strings.Join(names, " "), strings.Join(sums, ",")): "too many terms",
		"func\n" + strings.Repeat("{\nrecord\n", 20_000):                                                       "nest too deeply",
		"func n=-1\n{\n}":            "not a size",
		"func\n{\n%0 = dot : f32\n}": "cannot have 0 operands",
	} {
		if _, err := ir.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %.200v, want %q", text, err, want)
		}
	}
}

func FuzzParseType(f *testing.F) {
	for _, seed := range []string{
		"f32", "bool[]", "f64[n, d*(d-1)/2]", "i32[min(n,m+1)*max(2,k),-7/2+n/m/k]", "u64[9223372036854775807-1,$1*é]",
		"f32[(a+b+c)*(a-b)*(c+1)/(a+b),min(z,(a+b)*min(z,(a+b)*c))]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		defer fuzzkit.Bound(t, 16<<20+len(text)<<19)()
		typ, err := ir.ParseType(text)
		if fuzzkit.Explains(t, err); err != nil {
			return
		}
		if again, err := ir.ParseType(typ.String()); err != nil || !again.Equal(typ) {
			t.Errorf("%s reads back as %s, %v", typ, again, err)
		}
		for _, s := range typ.Shape {
			if again, err := ir.ParseSize(s.String()); err != nil || !again.Equal(s) {
				t.Errorf("%s reads back as %s, %v", s, again, err)
			}
		}
	})
}

const arrayProgram = `func n d=2
{ %0:f64[n,d] %1:i64[3] %2:i64
	%3 = transpose axes=[1,0] %0 : f64[d,n]
	%4 = dot %0 %3 : f64[n,n]
	%5 = reshape %4 : f64[n*n]
	%6 = gather %5 %1 : f64[3]
	%7 = scatter fn=add %5 %6 %1 : f64[n*n]
	%8 = concat axes=[0] %6 %7 : f64[n*n+3]
	%9 = slice axes=[0] sizes=[1] %8 : f64[2]
	%10 = reduce fn=max axes=[0] %9 : f64
	%11 = sized names=[k] %2 : i64
	{
		%12 = dimvalue sizes=[k/2] : i64
	} %12
	%13 = const data=[true] : bool
	assert index=1 %13 %11
} %10
`

func FuzzParse(f *testing.F) {
	for _, seed := range []string{program, arrayProgram} {
		if _, err := ir.Parse(seed); err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		defer fuzzkit.Bound(t, 16<<20+len(text)<<19)()
		parsed, err := ir.Parse(text)
		if fuzzkit.Explains(t, err); err != nil {
			return
		}
		printed, _ := parsed.MarshalText()
		again, err := ir.Parse(string(printed))
		if err != nil {
			t.Fatalf("%v, in\n%s", err, printed)
		}
		if reprinted, _ := again.MarshalText(); string(reprinted) != string(printed) {
			t.Errorf("%s\nreads back as\n%s", printed, reprinted)
		}
	})
}

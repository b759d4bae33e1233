package passes_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

// functions returns the lines of each function in a program's LLVM IR.
func functions(t *testing.T, p *testkit.Program) (lines []int, total int) {
	t.Helper()
	for _, text := range strings.Split(p.Module(codegen.Variants(codegen.AMD64)[1]).String(), "\ndefine ")[1:] {
		lines = append(lines, strings.Count(text, "\n"))
		total += lines[len(lines)-1]
	}
	return lines, total
}

func TestCodeDoesNotGrowWithSizesOrTrips(t *testing.T) {
	size := func(n int) int {
		_, total := functions(t, testkit.Trace(t, fmt.Sprintf("x:f64[%[1]d,%[1]d]", n), func(x array) array {
			return aot.Grad(x, func(x array) array { return aot.For(n, x, func(_, h array) array { return h.Dot(x).Softmax(1) }).Max() })
		}))
		return total
	}
	if some, many := size(6400), size(64_000); 10*many > 11*some {
		t.Errorf("ten times the sizes take %d lines for %d", many, some)
	}
}

func TestALongProgramIsSplitIntoFunctions(t *testing.T) {
	t.Parallel()
	program := func(steps int) *testkit.Program {
		return testkit.Trace(t, "x:f64[n] few:f64[5] s:f64", func(x, few, s array) [3]array {
			return aot.While([3]array{x, few, s}, func(c [3]array) array { return c[2].Lt(2) }, func(c [3]array) [3]array {
				x, few, s := c[0], c[1], c[2]
				for range steps {
					s = s.Add(x.Mean()).Add(few.Max()).Mul(0.3).Sin()
					x, few = aot.Cond(s.Gt(0), x.Cos, x.Neg).Mul(s), few.Mul(s).Add(0.5)
				}
				return [3]array{x, few, c[2].Add(s.Abs()).Add(0.5)}
			})
		})
	}
	_, short := functions(t, program(4))
	p := program(40)
	lines, long := functions(t, p)
	if longest := slices.Max(lines); longest > long/4 || long > 11*short {
		t.Errorf("4 steps take %d lines, and 40 take %d, of which %d are one function", short, long, longest)
	}
	args := []any{testkit.Random(1, 11), testkit.Random(2, 5), 0.1}
	p.Run(args...)

	if !testkit.IsLong() {
		return // Go is slow to compile a program that is long enough to split
	}
	p = program(400) // its loops are shared, so each step adds only some calls
	if lines, total := functions(t, p); slices.Max(lines) > total/3 {
		t.Errorf("400 steps take %d lines, of which %d are one function", total, slices.Max(lines))
	}
	code, err := compile.Go(p.Fused())
	if err != nil || !strings.Contains(code.String(), "func() {") {
		t.Fatalf("the Go was not split, or failed: %v", err)
	}
	want, wantErr := p.Interpret(passes.Expanded, args...)
	got, err := p.On(testkit.Go, args...)
	native, nativeErr := p.Native(0, args...)
	if err := errors.Join(wantErr, err, nativeErr); err != nil {
		t.Fatal(err)
	}
	testkit.Expect(t, native, want[0], want[1], want[2])
	testkit.Expect(t, got, want[0], want[1], want[2])
}

// Tasks are given words of each width: here bools between integers, and a vector that an earlier kernel made.
func TestTasksTakeValuesOfEveryType(t *testing.T) {
	p := testkit.Trace(t, "few:f64[5] x:f64[n,d] i:i64 on:bool s:f64", func(few, x, i, on, s array) (_, _, _ array) {
		column := aot.Vmap(x, func(row array) array { return row.At(i) })
		return few.Mul(s).Exp(), aot.Where(on, column.Mul(s), 0), aot.Where(on.Not(), s, x.Sum(1).Add(column))
	})
	testkit.Expect(t, p.Run([]int{0, 0, 0, 0, 0}, [][]int{{1, 2}, {3, 4}}, 1, true, 2), []int{1, 1, 1, 1, 1}, []int{4, 8}, []int{5, 11})
}

package frontend_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// expectChain checks an error's first line and its chain. It names each line of this file by the comment that ends it.
func expectChain(t *testing.T, err error, first string, chain ...string) {
	t.Helper()
	source, readErr := os.ReadFile("chain_test.go")
	if err == nil || readErr != nil {
		t.Fatalf("got the errors %v and %v, want %s", err, readErr, first)
	}
	text := regexp.MustCompile(`\S*chain_test.go:\d+`).ReplaceAllStringFunc(err.Error(), func(place string) string {
		line, _ := strconv.Atoi(place[strings.LastIndex(place, ":")+1:])
		_, name, _ := strings.Cut(strings.Split(string(source), "\n")[line-1], "// ")
		return "<" + name + ">"
	})
	lines := strings.Split(text, "\n\t")
	got := slices.DeleteFunc(slices.Clone(lines[1:]), func(line string) bool { return !strings.Contains(line, " <") && !strings.HasPrefix(line, "...") })
	if !strings.HasPrefix(strings.TrimPrefix(lines[0], "F: "), first) || !slices.Equal(got, chain) {
		t.Errorf("got %s\nwant %s\n\t%s", text, first, strings.Join(chain, "\n\t"))
	}
}

func pick(x, i array) array {
	return x.At(i) // pick
}

func tail(x array) array {
	return x.Slice(0, 2, x.Dim(0)) // tail
}

func consult(x array) array {
	return aot.Callback("H", x, x).Sum() // consult
}

func descend(x, i array, depth int) array {
	if depth == 0 {
		return pick(x, i) // bottom
	}
	return descend(x, i, depth-1) // descend
}

func TestBuildErrorsGiveTheChain(t *testing.T) {
	build := func(f func(x, i array) array) error { return testkit.BuildError("x:f64[n] i:i64", f) }
	expectChain(t, build(func(x, i array) array {
		pick(x, i)
		return aot.For(2, x, func(_, x array) array { // loop
			return pick(x, x) // step
		})
	}), "<pick>: At: needs integers", "in pick, called from <step>", "in the function given to For at <loop>")

	expectChain(t, build(func(x, _ array) array {
		consult(x)
		return aot.Grad(x, consult) // grad
	}), "<consult>: cannot differentiate through a Callback", "in consult, given to Grad at <grad>")

	var none []array
	first := func() array { return none[0] } // first
	expectChain(t, build(func(_, _ array) array {
		return first() // outer
	}), "<first>: panic while tracing F", "called from <outer>")

	deep := "in descend, called from <descend>"
	expectChain(t, build(func(x, _ array) array {
		return descend(x, x, 5000) // top
	}), "<pick>: At", "in pick, called from <bottom>", deep, deep, deep, deep, deep, "... more calls ...", deep, deep, deep, "in descend, called from <top>")
}

func TestAFailedCallNamesTheCallerThatFailed(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n] i:i64 j:i64 k:i64", func(x, i, j, k array) array {
		a := pick(x, i)                                        // a
		b := pick(x, j)                                        // b
		c := tail(x)                                           // c
		return aot.For(2, a.Add(b), func(_, sum array) array { // sum
			return sum.Add(pick(c, k)) // term
		})
	})
	fail := func(args ...any) error { _, err := p.Try(args...); return err }
	x := vector{1, 2, 3}
	expectChain(t, fail(x, 3, 0, 0), "<pick>: index 3 is out of range", "in pick, called from <a>")
	expectChain(t, fail(x, 0, 4, 0), "<pick>: index 4 is out of range", "in pick, called from <b>")
	expectChain(t, fail(x, 0, 0, 1), "<pick>: index 1 is out of range", "in pick, called from <term>", "in the function given to For at <sum>")
	expectChain(t, fail(vector{1}, 0, 0, 0), "<tail>: Slice: a slice of f64[n] needs 2 <= n", "in tail, called from <c>")
	if testkit.Variants() > 0 {
		_, err := p.Native(testkit.Variants()-1, vector{1}, 0, 0, 0)
		expectChain(t, err, "<tail>: Slice: a slice of f64[n] needs 2 <= n (n = 1 from x)", "in tail, called from <c>")
	}
}

func TestAFailureWithNoHelperIsOneLine(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n] i:i64[k] j:i64[k]", func(x, i, j array) (_, _, _ array) {
		get := func(i array) array { return x.At(i) } // get
		inPlace := aot.Vmap(i, func(i array) array {
			return x.At(i) // in place
		})
		return inPlace, aot.Vmap(i, get), aot.Vmap(j, get) // second use
	})
	_, err := p.Interpret(passes.Expanded, vector{1}, []int{1}, []int{0})
	expectChain(t, err, "<in place>: index 1")
	_, err = p.Interpret(passes.Expanded, vector{1}, []int{0}, []int{1})
	expectChain(t, err, "<get>: index 1", "in the function given to Vmap at <second use>")
}

func pickTwo(v [3]array) array {
	left := pick(v[0], v[1])          // left
	return left.Add(pick(v[0], v[2])) // right
}

func TestASharedBodyGivesWhatIsTrueOfAllItsCalls(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n] i:i64 j:i64", func(x, i, j array) array {
		a := aot.Call([3]array{x, i, i}, pickTwo)
		return a.Add(aot.Call([3]array{x, i, j}, func(v [3]array) array { return pickTwo([3]array{v[0], v[1], v[2]}) }))
	})
	if n := len(p.Func.Callees()); n != 1 {
		t.Errorf("there are %d callees, want 1", n)
	}
	_, err := p.Interpret(passes.Scheduled, vector{1}, 0, 5)
	expectChain(t, err, "<pick>: index 5", "in pick, called from <right>")

	p = testkit.Trace(t, "x:f64[n] i:i64", func(x, i array) array {
		for range 3 {
			x = x.Add(aot.Call([3]array{x, i, i}, pickTwo)) // layers
		}
		return x
	})
	_, err = p.Interpret(passes.Scheduled, vector{1}, 5)
	expectChain(t, err, "<pick>: index 5", "in pick, called from <left>", "in pickTwo, given to Call at <layers>")
}

func iterate(x, i array, length int) array {
	return aot.For(x.Dim(0), x, func(_, x array) array { // iterate
		for range length {
			x = x.Sin()
		}
		return x.Add(pick(x, i)) // iteration
	})
}

func TestLongEqualLoopsStayShared(t *testing.T) {
	inner := []string{"in pick, called from <iteration>", "in the function given to For at <iterate>"}
	for length, chain := range map[int][]string{1: append(slices.Clip(inner), "in iterate, called from <again>"), 1000: inner} {
		p := testkit.Trace(t, "x:f64[n] i:i64 j:i64", func(x, i, j array) array {
			x = iterate(x, i, length)
			return iterate(x, j, length) // again
		})
		_, err := p.Interpret(passes.Expanded, vector{1}, 0, 5)
		expectChain(t, err, "<pick>: index 5", chain...)
		if shared := len(p.At(passes.Scheduled).Callees()) > 0; shared != (length > 1) {
			t.Errorf("loops of %d ops are shared: %t", length, shared)
		}
	}
}

func branching(x, i array, depth int) array {
	if depth == 0 {
		return pick(x, i)
	}
	left := branching(x, i, depth-1)
	return left.Add(branching(x, i, depth-1))
}

func TestARecursionHasFewFailures(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n] i:i64", func(x, i array) array { return branching(x, i, 9) })
	if len(p.Failures) != 64 {
		t.Errorf("there are %d failures for 512 chains, want 64", len(p.Failures))
	}
	p.Func.Body.Walk(func(op *ir.Op) {
		if op.Kind != ir.Assert {
			return
		}
		said, actual := p.Failures[op.Index].Pos.Callers(), op.Pos.Callers()
		if !strings.HasPrefix(fmt.Sprint(actual), strings.TrimSuffix(fmt.Sprint(said), "]")) {
			t.Fatalf("a check that is reached by %v says %v", actual, said)
		}
	})
}

package ir

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAccessesMustBeProvedInBounds(t *testing.T) {
	const (
		tail   = "{ %0:f64[p0]\n%1 = slice axes=[0] sizes=[1] %0 : f64[p0-1]\n} %1\n"
		caller = "{ %2:f64[n]\n%3 = call sizes=[n] callee=0 %2 : f64[n-1]\n} %3"
		tile   = "func n\n{ %0:f64[n]\n%1 = tile axes=[0] sizes=[n,WIDTH,1] names=[$0,$1] | %0 : f64[n]\n{ %2:f64[n]\n%3 = slice axes=[0] sizes=[START] %2 : f64[$1]\n} %3\n} %1"
	)
	tiled := func(width, start string) string {
		return strings.NewReplacer("WIDTH", width, "START", start).Replace(tile)
	}
	for text, negative := range map[string]string{
		"func\n{ %0:f64[8]\n%1 = slice axes=[0] sizes=[1000] %0 : f64[2]\n} %1":                     "-994",
		"func\n{ %0:f64[8]\n%1 = slice axes=[0] sizes=[6] %0 : f64[2]\n} %1":                        "",
		"func\n{ %0:f64[8]\n%1 = slice axes=[0] sizes=[-1] %0 : f64[2]\n} %1":                       "-1",
		"func n\n{ %0:f64[n]\n%1 = slice axes=[0] sizes=[1] %0 : f64[n-1]\n} %1":                    "n-1",
		"func n\nrequires [n-2]\n{ %0:f64[n]\n%1 = slice axes=[0] sizes=[1] %0 : f64[n-1]\n} %1":    "",
		"func n\n{ %0:f64[n]\n%1 = slice axes=[0] sizes=[n/2] %0 : f64[n-n/2]\n} %1":                "",
		"func n m\n{ %0:f64[n]\n%1 = slice axes=[0] sizes=[0] %0 : f64[min(n,m)]\n} %1":             "",
		"func n m\n{ %0:f64[n]\n%1 = slice axes=[0] sizes=[0] %0 : f64[max(n,m)]\n} %1":             "-max(m,n)+n",
		"func n\n{ %0:f64[n]\n%1 = pad axes=[0] sizes=[2] %0 : f64[n+1]\n} %1":                      "-1",
		"func n\n{\n%0 = iota : i64[n-3]\n} %0":                                                     "n-3",
		"func n m\nrequires [n-1]\n{\n%0 = iota : i64[(n-2)/max(m,1)+1]\n} %0":                      "",
		"func n m\n{ %0:f64[n-1,m-1]\n%1 = reshape %0 : f64[m*n-m-n+1]\n} %1":                       "",
		"func n m\nrequires [n*m-n-m+1]\n{ %0:f64[m*n-m-n+1]\n%1 = reshape %0 : f64[n-1,m-1]\n} %1": "n-1",
		"func n m\nrequires [n-1,m-1]\n{\n%0 = iota : i64[n+m-2]\n} %0":                             "",
		"callee 0 p0\n" + tail + "func n\n" + caller:                                                "n-1",
		"callee 0 p0\n" + tail + "func n\nrequires [n-1]\n" + caller:                                "",
		tiled("4", "$0"): "", tiled("4", "$0+1"): "-$0-$1+n-1", tiled("n", "$0"): "n-1",
	} {
		_, err := Parse(text)
		if want := "nothing shows that " + negative + " is not negative"; negative != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		} else if negative == "" && err != nil {
			t.Errorf("%s\ngot %v", text, err)
		}
	}
}

func randomSize(rng *rand.Rand, depth int) Size {
	if depth == 0 {
		return []Size{Name("a"), Name("b"), Name("c"), Int(rng.IntN(7) - 3)}[rng.IntN(4)]
	}
	x, y := randomSize(rng, depth-1), randomSize(rng, rng.IntN(depth))
	if rng.IntN(6) == 0 {
		return x.Div(Name("a").Mul(Int(rng.IntN(2))).Add(Int(1 + rng.IntN(3))))
	}
	return []func(Size, Size) Size{Size.Add, Size.Sub, Size.Sub, Size.Mul, Size.Min, Size.Max}[rng.IntN(6)](x, y)
}

func TestTheProverMakesNoFalseProof(t *testing.T) {
	rng, needed := rand.New(rand.NewPCG(1, 2)), 0
	for range 1500 {
		known, goal := facts{}.with(randomSize(rng, 2), randomSize(rng, 1)), randomSize(rng, 3)
		if !known.prove(goal) {
			continue
		}
		if !goal.nonNegative() {
			needed++
		}
		for i := range 6 * 6 * 6 {
			at := map[string]Size{"a": Int(i % 6), "b": Int(i / 6 % 6), "c": Int(i / 36)}
			holds := func(n Size) bool { return n.Subst(at).nonNegative() }
			if all := Map(known, holds); !holds(goal) && !slices.Contains(all, false) {
				t.Fatalf("%s was proved from %v, and is negative at %v", goal, known, at)
			}
		}
	}
	if needed < 100 {
		t.Errorf("only %d goals needed a proof", needed)
	}
}

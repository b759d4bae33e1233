package testkit

import (
	"slices"
	"testing"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/ir"
)

func TestAKernelsContentHasItsTablesAndNoNames(t *testing.T) {
	const one, two = ".header\n.b32 table0 = {1};\n.b32 table1 = {2};\n", ".header\n.b32 table0 = {2};\n"
	const first, second = "\n.visible .entry k0(a) { use table0 }", "\n.visible .entry k1(a) { use table1 }"
	preamble, both := kernelsOf(one + first + second)
	_, alone := kernelsOf(two + first)
	if preamble != one || len(both) != 2 || both[1].name != "k1" || both[1].text != second {
		t.Fatalf("got %q and %q", preamble, both)
	}
	if alone[0].content == both[0].content || alone[0].content != both[1].content {
		t.Errorf("%q should be the content of the second of %q, and not of the first", alone[0].content, both)
	}
}

func TestOnlyUnseenKernelsAreBuilt(t *testing.T) {
	for folder, want := range map[string][]string{t.TempDir(): {"a", "bb", "ccc"}, "": {"a", "bb", "ccc", "a"}} {
		t.Setenv("AOTC_TEST_CACHE", folder)
		var built []string
		lengths := func(kernels ...string) []int {
			return once(&Program{t: t}, kernels, func(k string) cache.Key { return cache.NewKey(k) }, func(unseen []string) []int {
				built = append(built, unseen...)
				return ir.Map(unseen, func(k string) int { return len(k) })
			})
		}
		if got := slices.Concat(lengths("a", "bb"), lengths("ccc", "a")); !slices.Equal(got, []int{1, 2, 3, 1}) || !slices.Equal(built, want) {
			t.Errorf("in %q: got %v, by building %v", folder, got, built)
		}
	}
}

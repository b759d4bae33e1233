// Package right looks like package wrong, but each comparison may be true.
package right

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/build/shapevet/testdata/helper"
)

type table struct{}

func (table) Shape() []any { return []any{3} }

type sizer interface{ size() aot.Size }

// Options may be set by any package.
type Options struct{ Rows aot.Size }

func isOne(n aot.Size) bool { return n == 1 }
func isTwo(n aot.Size) bool { return n == 2 }

func value(n aot.Size) int {
	if k, ok := n.(int); ok {
		return k
	}
	k, _ := n.(aot.Dim).Static()
	return k
}

func same(s []aot.Size) []aot.Size { return s }

//aotc:export x:f64[3,3]
func F(x aot.Array, d aot.Dim) aot.Array {
	s := x.Shape()
	_ = s[0] == s[1] || s[0] == x.Dim(1) || s[0] == d || s[0] == nil || len(s) == 2 || s[0] == x.Dim(0).Mul(1)
	_ = slices.Equal(s, x.Shape()) || slices.Equal(s, []aot.Size{d, d}) || slices.Contains(s, aot.Size(d))
	_ = s[0].(aot.Dim)
	_ = table{}.Shape()[0] == 3
	_ = isOne(s[0]) || isOne(1) || helper.IsOne(s[0]) || isTwo(s[0]) || slices.ContainsFunc([]aot.Size{2}, isTwo)
	_ = value(s[0])
	_ = Options{Rows: s[0]}.Rows == 3
	switch s[0].(type) {
	case int:
	case aot.Dim:
	}

	either := s[0]
	if x.Rank() == 1 {
		either = 1
	}
	_ = either == 1 || s[0] == either
	var fromInterface aot.Size = s[0]
	if z := sizer(nil); z != nil {
		fromInterface = z.size()
	}
	pointed := s[0]
	*(&pointed) = 1
	_ = fromInterface == 1 || pointed == 1

	set, aliased, passed, copied, overwritten, returned, kept := x.Shape(), x.Shape(), x.Shape(), x.Shape(), x.Shape(), x.Shape(), x.Shape()
	set[0] = 1
	alias := aliased[1:]
	alias[0] = 1
	helper.Flatten(passed)
	copy(copied, []aot.Size{1})
	_ = append(overwritten[:1], 1)
	same(returned)[0] = 1
	[][]aot.Size{kept}[0][0] = 1
	_ = set[0] == 1 || aliased[1] == 1 || passed[0] == 1 || copied[0] == 1 || overwritten[1] == 1 || returned[0] == 1 || kept[0] == 1
	_ = append(x.Shape(), 1)[2] == 1

	changed := []aot.Size{d, 3}
	changed[1] = d
	_ = slices.Equal(s, changed)
	return x
}

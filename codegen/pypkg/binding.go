package pypkg

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// binding returns the C that joins the runtime to Python. It starts with the element types, which the runtime's tables lack.
func binding(exports []*export.Export) string {
	var t text
	mostRank := 0
	// types returns a C string with a byte for each leaf.
	types := func(trees ...export.Tree) string {
		literal := `"`
		for _, leaf := range export.Leaves(trees...) {
			literal += fmt.Sprintf(`\%o`, int(dtypeOf(leaf)))
			mostRank = max(mostRank, leaf.Type.Rank())
		}
		return literal + `"`
	}
	t.line("static const struct types {\n\tconst char *params, *results;\n\tconst char *const *callbacks; // the inputs, then the outputs\n} export_types[] = {")
	for _, e := range exports {
		callbacks := ir.Map(e.Callbacks, func(c export.Callback) string { return types(c.In, c.Out) })
		t.line("\t{%s, %s, (const char *const[]){%s}},", types(e.Params...), types(e.Results...), commas(slices.Concat(callbacks, []string{"NULL"})))
	}
	t.line("};\nenum { most_rank = %d, type_count = %d };", mostRank, ir.F64+1)
	for dtype := range ir.F64 + 1 {
		t.line("enum { type_%s = %d };", dtype, int(dtype))
	}
	for _, name := range []string{"cpython.h", "arrays.c", "pool.c", "call.c"} {
		t.WriteString(source("c/" + name))
	}
	return t.String()
}

// dtypeOf returns the element type of a leaf. A size is passed as an i64.
func dtypeOf(leaf export.Tree) ir.DType {
	if leaf.Form == export.Dim {
		return ir.I64
	}
	return leaf.Type.DType
}

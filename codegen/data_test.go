package codegen_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// tableLength makes a constant large, and leaves it short of a multiple of the alignment.
const tableLength = 301

func tableOf[T any](element func(i int) T) []T { return ir.Map(ir.Range(0, tableLength), element) }

// The types are mixed so that the file has another order than the parameters. s390x is big-endian.
func TestLargeConstantsOfEachTypeOnEachPlatform(t *testing.T) {
	t.Parallel()
	tables := []any{
		tableOf(func(i int) float32 { return float32(i) / 3 }),
		tableOf(func(i int) bool { return i%3 == 0 }),
		tableOf(func(i int) int64 { return math.MinInt64 + int64(i) }),
		tableOf(func(i int) int8 { return int8(-i) }),
		tableOf(func(i int) uint32 { return math.MaxUint32 - uint32(i) }),
		tableOf(func(i int) float64 { return math.Sqrt(float64(i)) }),
		tableOf(func(i int) uint64 { return math.MaxUint64 - uint64(i) }),
		tableOf(func(i int) uint16 { return uint16(200 * i) }),
	}
	p := testkit.Trace(t, "size n:i64", func(size aot.Dim, n aot.Array) []aot.Array {
		return append(ir.Map(tables, n.Graph().Const), n.Add(size))
	})
	if len(p.Constants) != len(tables) {
		t.Fatalf("%d of the %d tables are data", len(p.Constants), len(tables))
	}
	expect := func(where string, got []testkit.Value) {
		t.Helper()
		for i, want := range append(tables, 7) {
			if err := testkit.Compare(got[i], testkit.Array(got[i].DType, want), 0); err != nil {
				t.Errorf("%s, result %d: %v", where, i, err)
			}
		}
	}
	expect("here", p.Run(3, 4))
	for _, platform := range testkit.Available(testkit.Go, testkit.NEON, "s390x") {
		got, err := p.On(platform, 3, 4)
		if err != nil {
			t.Fatal(err)
		}
		expect(string(platform), got)
	}
}

func TestExportsShareTheirEqualConstants(t *testing.T) {
	shared, own := tableOf(func(i int) float64 { return float64(i) }), tableOf(func(i int) float64 { return float64(-i) })
	a := testkit.Trace(t, "", func(g *aot.Graph) aot.Array { return g.Const(shared) })
	b := testkit.Trace(t, "", func(g *aot.Graph) aot.Array { return g.Const(own).Add(g.Const([][]float64{shared})) })
	file := codegen.LayOutData(a.Export, b.Export)
	inA, inB := file.Offsets(a.Export), file.Offsets(b.Export)
	if inA[0] != inB[1] || inB[0] == inB[1] || len(file.Bytes()) >= 3*8*tableLength {
		t.Errorf("a file of %d bytes has the constants at %v and %v", file.Size, inA, inB)
	}
	if inB[0]%codegen.DataAlignment != 0 || inB[1]%codegen.DataAlignment != 0 {
		t.Errorf("the offsets %v are not aligned", inB)
	}
}

package colouring_test

import (
	"math/rand/v2"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/colouring"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

func TestTranslated(t *testing.T) {
	p := testkit.Trace(t, "ignored:bool[m] row:i64[k] col:i64[k] n", func(ignored, row, col aot.Array, n aot.Dim) (_, _, _, _ []aot.Array) {
		return plain.Call(colouring.Columns, n, ignored, row, col), plain.Call(colouring.BothSides, n, ignored.Dim(0), row, col), plain.Call(colouring.OneSide, n, ignored.Dim(0), row, col, true), plain.Call(colouring.Symmetric, n, row, col)
	})
	q := random(rand.New(rand.NewPCG(1, 1)), 9, 9)
	ignored := make([]bool, 9)
	got, err := p.Interpret(passes.Simplified, ignored, q.row, q.col, 9)
	if err != nil {
		t.Fatal(err)
	}
	a, b := colouring.Columns(9, ignored, q.row, q.col)
	c, d := colouring.BothSides(9, 9, q.row, q.col)
	e, f := colouring.OneSide(9, 9, q.row, q.col, true)
	g, h := colouring.Symmetric(9, q.row, q.col)
	testkit.Expect(t, got, a, b, c, d, e, f, g, h)
}

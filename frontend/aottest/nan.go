package aottest

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/passes/nans"
)

// CheckNaNs fails the test if the tree that f builds holds a NaN, and says where that came from, as
// aotc run --debug-nans does: the line and the op, whether in the value or in a derivative, the element's
// index, the steps of the loops around it, and the operands. A NaN that f discards does not count.
func CheckNaNs[Y any](t testing.TB, f func(g *aot.Graph) Y) {
	t.Helper()
	if err := findNaN(f); err != nil {
		t.Errorf("CheckNaNs: %v", err)
	}
}

// findNaN returns the explanation of a NaN in f's results, or what kept f from giving any.
func findNaN[Y any](f func(g *aot.Graph) Y) error {
	e, err := trace(func(g *aot.Graph) []aot.Array { return common.Leaves(f(g)) })
	if err != nil {
		return err
	}
	e.Results = export.Leaves(e.Results...)
	for i := range e.Results {
		e.Results[i].Name = fmt.Sprint("leaf ", i)
	}
	found, err := nans.Run(context.Background(), e, runnerOf(e))
	return cmp.Or(err, found.Reached)
}

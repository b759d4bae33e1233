// Package runner calls an export from inside the compiler, with no generated package:
// in the interpreter, or as compiled code through the same runtime as generated code uses.
package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Host serves callbacks. It fills the elements of out.
type Host = func(callback int, in, out []interp.Array) error

// Interpret runs f, which is e's function at some stage after expansion. There is an
// argument for each leaf of e's parameters; that of a Dim has the size as its shape.
func Interpret(ctx context.Context, m *interp.Machine, e *export.Export, f *ir.Func, args []interp.Array) ([]interp.Array, error) {
	leaves := export.Leaves(e.Params...)
	bound := Bind(leaves, args)
	var arrays []interp.Array
	for i, leaf := range leaves {
		want := leaf.Type.Subst(bound).Shape
		if !want.Equal(ir.Map(args[i].Shape, ir.Int[int])) {
			return nil, fmt.Errorf("%s: %s has shape %v but must have shape %s, which is %s", e.Name, leaf.Name, args[i].Shape, leaf.Type.Shape, want)
		}
		if leaf.Form == export.Leaf {
			arrays = append(arrays, args[i])
		}
	}
	for _, r := range e.Requires {
		if r.Size.Subst(bound).AtMost(ir.Int(-1)) {
			return nil, fmt.Errorf("%s: %w", e.Name, &ir.Error{Pos: r.Pos, Message: r.Message})
		}
	}
	sizes := ir.Map(e.Func.Sizes, func(name string) int {
		n, _ := bound[name].Static()
		return int(n)
	})
	m.Prints = e.Prints
	results, err := m.Run(ctx, e.WithConstants(f), sizes, arrays)
	if failed, ok := errors.AsType[*interp.Failure](err); ok {
		return nil, fmt.Errorf("%s: %w", e.Name, e.Failures[failed.Index].With(failed.Values))
	}
	return results, err
}

// Bind gives each size name the first size of an argument that it stands for alone.
// It passes over negative sizes.
func Bind(leaves []export.Tree, args []interp.Array) map[string]ir.Size {
	bound := map[string]ir.Size{}
	for i, leaf := range leaves {
		for axis, n := range leaf.Type.Shape {
			name, bare := n.Bare()
			if _, done := bound[name]; bare && !done && args[i].Shape[axis] >= 0 {
				bound[name] = ir.Int(args[i].Shape[axis])
			}
		}
	}
	return bound
}

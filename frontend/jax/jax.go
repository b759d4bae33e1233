// Package jax applies functions that were written in JAX, and exported with jax.export. Building needs no Python.
//
// The command aotc import writes the call of one for you. See docs/importing.md.
package jax

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile"
)

// Call applies a function that jax.export serialised. Arguments and results are its leaves, in JAX's order, in which
// the keys of a dict are sorted. A random key is its two words, as a u32[2].
//
// Symbolic sizes are bound from the arguments, and stay run-time sizes. As in JAX, each must be at least 1.
//
// Derivatives are JAX's own, to the vjp_order that the function was serialised with, and forward mode transposes them.
// A custom call named aotc.NAME is the callback NAME.
func Call(g *aot.Graph, exported []byte, args ...aot.Array) []aot.Array {
	b := common.Tracer.Builder(g)
	f, err := jaxfile.Read(exported)
	if fault, ok := errors.AsType[*ir.Error](err); ok {
		common.Refuse(fault.Remedy, "jax.Call: cannot use the exported function: %s", fault.Message)
	}
	x := common.Tracer.Values(g, args)
	checkSignature(f, ir.Types(x))
	return common.Tracer.Arrays(g, apply(b, translate(g, f, ir.Types(x)), x))
}

// checkSignature holds the arguments to the types that the function was exported for. Sizes that are
// formulas, and constraints, are left to the checks in its module.
func checkSignature(f *jaxfile.Function, args []ir.Type) {
	for _, leaf := range append(f.In[:len(f.In):len(f.In)], f.Out...) {
		if _, err := ir.ParseType(leaf.Element); err != nil {
			common.Refuse("export a function that takes and gives bools, integers and floats of 32 or 64 bits; pass a complex array as its two parts",
				"jax.Call: the JAX function %s takes or gives a %s, and aotc lacks the element type %s", f.Name, leaf, leaf.Element)
		}
	}
	if len(args) != len(f.In) {
		common.Refuse("pass each leaf of its arguments, in the order of jax.tree.leaves", "jax.Call: the JAX function %s takes the %d arrays %.1000s, and is given %d",
			f.Name, len(f.In), fmt.Sprint(f.In), len(args))
	}
	bound := map[string]ir.Size{}
	for i, leaf := range f.In {
		refuse := func(remedy, detail string) {
			common.Refuse(remedy, "jax.Call: argument %d of the JAX function %s, counted from 0, is %s, and it is given %s%s", i, f.Name, leaf, args[i], detail)
		}
		if args[i].DType.String() != leaf.Element || args[i].Rank() != len(leaf.Shape) {
			refuse("convert it with As or Reshape, or check the order, which is that of jax.tree.leaves", "")
		}
		for axis, text := range leaf.Shape {
			n := args[i].Shape[axis]
			if fixed, err := strconv.ParseInt(text, 10, 64); err == nil && !n.Is(fixed) {
				refuse("give it that size, or export the function with a symbolic one, from jax.export.symbolic_shape", "")
			}
			if earlier, known := bound[text]; known && !earlier.Equal(n) {
				refuse("if two sizes are always equal, give them the same name in the //aotc:export line", fmt.Sprintf(", but its %s is already %s", text, earlier))
			} else if sizeName.MatchString(text) {
				bound[text] = n
			}
		}
	}
}

var sizeName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// Package lower turns the kernel IR into the loop IR. It goes through the steps of each block, and
// builds the control flow and the calls itself. The rest is done by its packages, whose imports run downward:
//
//	library  kernels that are written by hand, such as the matrix product
//	nest     the loops of fused expressions
//	emit     sizes, tasks, frames and shared functions
//	buffer   which memory each array has
package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/machine"
)

// Program lowers the special cases of a function and then its general form.
func Program(funcs []*kernel.Func, m machine.Machine) *loop.Program {
	return emit.Program(m, func(s emit.Scope) {
		general, b, words := funcs[len(funcs)-1], s.B, 0
		word := func(t loop.Type) *loop.Instr {
			words++
			return b.Add(&loop.Instr{Kind: loop.Param, Type: t, N: int64(words - 1)})
		}
		for _, name := range general.Sizes {
			s = s.Bind(name, word(loop.Scalar(ir.I64)))
		}
		params := ir.Map(general.Body.Params, func(v *ir.Value) *loop.Instr {
			if v.Rank() == 0 {
				return word(loop.Scalar(v.DType))
			}
			return word(loop.Pointer(v.DType))
		})
		first, given := words, givenResults(general.Body)
		results := ir.Map(general.Body.Results, func(v *ir.Value) *loop.Instr {
			for given[words-first] {
				words++
			}
			return word(loop.Pointer(v.DType))
		})
		b.Switch(firstFit(s, funcs), len(funcs), func(b *loop.Builder, i int) { entry(s.In(b), funcs[i].Body, params, results) })
	})
}

// givenResults returns the numbers of the results that a Give gives. Each has a word that the code does not read.
func givenResults(body *kernel.Block) map[int]bool {
	given := map[int]bool{}
	for _, s := range body.Steps {
		s.Op().Contains(func(op *ir.Op) bool { // which goes into callees
			if op.Kind == ir.Give {
				given[op.Index] = true
			}
			return false
		})
	}
	return given
}

// firstFit returns the place of the first function whose case the call fits, or of the last.
func firstFit(s emit.Scope, funcs []*kernel.Func) *loop.Instr {
	b := s.B
	choice := b.Int(int64(len(funcs) - 1))
	for i, f := range slices.Backward(funcs[:len(funcs)-1]) {
		var fits *loop.Instr
		for _, name := range f.Case.Names() {
			fits = s.Both(fits, b.Apply(ir.Eq, s.Named(name), b.Int(f.Case[name])))
		}
		choice = b.Apply(ir.Select, fits, b.Int(int64(i)), choice)
	}
	return choice
}

func entry(s emit.Scope, body *kernel.Block, params, results []*loop.Instr) {
	args, outs := make([]buffer.Binding, len(params)), make([]*buffer.View, len(results))
	for i, v := range body.Params {
		if args[i].Scalar = params[i]; v.Rank() > 0 {
			args[i] = buffer.Binding{Array: buffer.Dense(params[i], v.Shape)}
		}
	}
	for i, v := range body.Results {
		outs[i] = buffer.Dense(results[i], v.Shape)
	}
	s.WithFrame("the call", func(s emit.Scope) { storeScalars(s, lowerBlock(s, body, args, outs), outs) })
}

// storeScalars writes the results that are in registers to their matches in outs.
func storeScalars(s emit.Scope, scalars []*loop.Instr, outs []*buffer.View) {
	for i, x := range scalars {
		if x != nil {
			s.B.Store(outs[i].Pointer, x, nil)
		}
	}
}

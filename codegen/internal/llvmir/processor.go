package llvmir

import (
	"slices"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A Processor is what code is compiled for.
type Processor struct {
	Arch, CPU string
	// Baseline is the CPU for a function that has nothing to gain from CPU's own instructions. Variants then share its code.
	Baseline string
	Masking  Masking
}

// A demand says what a function could gain from a processor that has more than the baseline.
type demand struct {
	vectors bool
	// special is set by the instructions on scalar floats that AVX-512 does better.
	// It chooses between floats without a branch, which makes a merge sort 1.4 times as fast.
	special bool
	floats  int // the number of instructions on floats
	// calls counts places and not callees, since a program that is to be profiled has a copy of a callee for each place.
	calls int
}

const (
	// fewFloats is the number of plain instructions on floats beyond which LLVM may want more registers, or make vectors of its own.
	fewFloats = 24
	// manyCalls is the number beyond which a function's time goes to those, if it has at most floatsPerCall for each.
	manyCalls, floatsPerCall = 8, 4
)

// needsLittle reports whether f would run as fast on the baseline.
func (f *function) needsLittle() bool {
	d := f.demand
	return !d.vectors && (!d.special && d.floats < fewFloats || d.calls >= manyCalls && d.floats <= floatsPerCall*d.calls)
}

// noteDemand adds an instruction's demand to that of f.
func (f *function) noteDemand(in *loop.Instr) {
	isVector := func(in *loop.Instr) bool { return in.Type.Lanes > 1 }
	isData := func(in *loop.Instr) bool { return in.Kind != loop.Const && !f.estimates[in] }
	switch {
	case isVector(in) || slices.ContainsFunc(in.Args, isVector):
		f.demand.vectors = true
	case in.Kind != loop.Apply || !in.Type.DType.IsFloat():
	case in.Fn == ir.Convert && in.Args[0].Type.DType == ir.I64:
		f.estimates[in] = true
	case in.Fn != ir.Add && in.Fn != ir.Sub && in.Fn != ir.Mul && in.Fn != ir.Div && in.Fn != ir.Abs:
		f.demand.special = true
		f.demand.floats++
	case slices.ContainsFunc(in.Args, isData):
		f.demand.floats++
	default:
		f.estimates[in] = true
	}
}

// processor returns the attributes that say what f may use.
func (f *function) processor() (attributes []ll.FuncAttribute) {
	cpu := f.CPU
	if f.needsLittle() {
		cpu = f.Baseline
		if len(f.Imports) > 0 { // LLVM would spend long on making vectors of the arguments that it passes
			attributes = append(attributes, enum.FuncAttrNoImplicitFloat)
		}
	}
	if f.Interleaved { // LLVM ignores this, but the unit's digest covers it
		attributes = append(attributes, ll.AttrString("aotc-interleaved"))
	}
	if f.Arch == ARM64 {
		// Go's signal handler finds the goroutine in x28, and macOS may change x18 at any time.
		return append(attributes, ll.AttrPair{Key: "target-features", Value: "+neon,+reserve-x28,+reserve-x18"})
	}
	return append(attributes, ll.AttrPair{Key: "target-cpu", Value: cpu}, ll.AttrPair{Key: "prefer-vector-width", Value: "512"})
}

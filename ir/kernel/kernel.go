// Package kernel is the kernel IR: a scheduled program after fusion, and before any array has memory.
// It says which ops share a loop nest, which arrays are never stored, and which are updated in place.
// It says nothing of addresses, vectors or threads; package loop does. It is part of the compiler
// and is not offered to programs.
//
// It is built from the ops and values of the array IR. Each array is either fused, and is computed as a
// function of its index wherever it is read, or is defined by a step:
//
//	nest [n] reads %0
//		fused %1 = elementwise fn=exp %0 : f64[n]
//		%2 = reduce fn=add axes=[0] %1 : f64
package kernel

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Func is a function: an export's, or a callee for one pattern of updates in place.
type Func struct {
	Sizes []string
	Case  ir.Case
	Body  *Block
}

// Block is a region, as steps that run in order.
type Block struct {
	Params []*ir.Value
	// Resident maps a parameter to the place of the result in whose memory it arrives. The block may write to that.
	Resident map[*ir.Value]int
	Steps    []*Step
	// Each array among the Results is defined by a step and is no other result, or else is resident where it belongs.
	Results []*ir.Value

	Fused map[*ir.Value]bool
	// Parts holds the values that are written straight into the result of a Concat.
	Parts map[*ir.Value]Part
	// LastUse is the last step that reads each value that is not fused. Results are read after all steps.
	LastUse map[*ir.Value]int
}

// Kind says how a step is carried out.
type Kind uint8

// The kinds.
const (
	// Nest is loops over one shape, in which several fusible ops and reductions are computed. An array that is
	// read only within its nest is never stored.
	Nest Kind = iota
	// Scalar is a fusible op whose result has no axes.
	Scalar
	// Concat copies those of its Parts that were not made in their places.
	Concat
	// Scatter is loops over the updates, in order.
	Scatter
	// Library is an op that has a kernel written for it, such as a matrix product. Its operands are in memory.
	Library
	// Request is an Assert, a Callback, a Replay, a Print or a Give, which the runtime serves.
	Request
	// Control is an op with regions, which are its Blocks.
	Control
	// Call runs its Callee.
	Call

	numKinds
)

var kindNames = [numKinds]string{"nest", "scalar", "concat", "scatter", "library", "request", "control", "call"}

func (k Kind) String() string { return kindNames[k] }

// Step is a nest of any number of ops, or one op of another kind.
type Step struct {
	Kind  Kind
	Ops   []*ir.Op
	Reads Reads
	// InPlace maps the place of a result to that of the argument whose memory it takes over.
	InPlace map[int]int
	Parts   []Part // of a Concat, one for each operand
	Blocks  []*Block
	Callee  *Func
}

// Op returns the step's first op, which is its only one unless it is a nest.
func (s *Step) Op() *ir.Op { return s.Ops[0] }

// Domain returns the shape that a nest runs over.
func (s *Step) Domain() ir.Shape { return DomainOf(s.Op()) }

// DomainOf returns the shape that a fusible op or a reduction runs over.
func DomainOf(op *ir.Op) ir.Shape {
	if op.Kind == ir.Reduce {
		return op.Args[0].Shape
	}
	return op.Results[0].Shape
}

// Reduced returns the axes that a nest's reductions fold.
func (s *Step) Reduced() []int {
	if i := slices.IndexFunc(s.Ops, ir.Is(ir.Reduce)); i >= 0 {
		return s.Ops[i].Axes
	}
	return nil
}

// A Part is a value's place in the result of a Concat.
type Part struct {
	Concat *ir.Op
	Start  ir.Size
	// Layout holds the Reshapes and Transposes that lead from the value to the Concat's operand, last first.
	Layout []*ir.Op
	Shape  ir.Shape // of that operand
}

// Predecessor returns the first of v's Predecessors, or nil.
func Predecessor(v *ir.Value) *ir.Value {
	if all := Predecessors(v); len(all) > 0 {
		return all[0]
	}
	return nil
}

// Predecessors returns the values that v could be made from in place. Each branch of a Switch may have its own.
func Predecessors(v *ir.Value) (all []*ir.Value) {
	op := v.Op
	if op == nil || v.Rank() == 0 {
		return nil
	}
	i := slices.Index(op.Results, v)
	if i < len(Updated(op)) {
		return op.Args[i : i+1 : i+1]
	}
	if !ir.Is(ir.Switch, ir.Sized, ir.Call)(op) {
		return nil
	}
	for _, r := range op.Runs() {
		seen := map[*ir.Value]bool{}
		for earlier := []*ir.Value{r.Results[i]}; len(earlier) > 0; {
			origin := earlier[0]
			if earlier = earlier[1:]; seen[origin] {
				continue
			}
			seen[origin], earlier = true, append(Predecessors(origin), earlier...)
			if param := slices.Index(r.Params, origin); param >= 0 {
				if arg := op.Args[len(op.Args)-len(r.Params)+param]; !slices.Contains(all, arg) {
					all = append(all, arg)
				}
			}
		}
	}
	return all
}

// Updated returns the operands of which op's first results are new versions.
func Updated(op *ir.Op) []*ir.Value {
	switch {
	case op.Kind == ir.Scatter, op.Kind == ir.AddDot, op.Routine == ir.LU:
		return op.Args[:1]
	case op.Kind.IsLoop():
		return op.Args[:op.Carries]
	}
	return nil
}

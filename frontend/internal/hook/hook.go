// Package hook lets the libraries emit ops that package aot does not offer to programs.
package hook

import "github.com/aotc/aotc/ir"

// Tracer reaches into a trace. Its parameters stand for aot's types, as aot imports this package.
type Tracer[Graph, Array, Dim any] struct {
	// Builder returns the builder of the body that is being traced.
	Builder func(g Graph) *ir.Builder
	// Within traces a body into the region that b is building.
	Within func(g Graph, b *ir.Builder, body func() []Array) []*ir.Value
	// Function traces a closed region that is not itself part of the program, and returns what it captures.
	Function func(g Graph, params []ir.Type, body func(params []Array) []Array) (*ir.Region, []Array)
	// Once traces f, and makes its callbacks and Prints at x. It returns f without them, which is right only at x, and its region.
	Once func(x Array, f func(Array) Array) (again func(Array) Array, traced *ir.Region)
	// Builtin applies a routine. Its signature has a word for each operand and a letter for each of that's last
	// axes. Define computes it for one item of a batch. It is traced once for each routine and type, and captures nothing.
	Builtin func(g Graph, routine ir.Routine, signature string, define func(params []Array) []Array, args ...Array) []Array
	// Shortcut is a Cond whose careful branch is right for every element of a Vmap, and is taken by all if one needs it.
	Shortcut func(g Graph, needed Array, careful, quick func() []Array) []Array
	// LinearSolve is aot's, for a separate system at each index of some axes of b.
	LinearSolve func(separate []int, matvec func(Array) Array, b Array, solve, solveTransposed func(Array) Array) Array
	// Callback is aot's, for lists of arrays. The host sees each as None, as one array, or as a struct with the fields Item0, Item1 and so on.
	Callback func(g Graph, name string, in, like []Array) []Array
	// Require makes each call check that small <= large, for the sake of what the text says.
	Require func(g Graph, small, large ir.Size, what string)
	// Computed returns the size that is an i64 scalar, or 0 if that is negative. It lasts to the end of the body being traced.
	Computed func(g Graph, count Array) Dim
	// Bind is Computed for a name that ops have already used: those after the first so many of the body being traced.
	Bind func(g Graph, name string, count *ir.Value, first int, pos ir.Pos)
	// Check emits in b, at its position, an op that fails the call unless ok is true. The message holds {0}, {1} and so on for the values.
	Check func(g Graph, b *ir.Builder, ok *ir.Value, message string, values ...*ir.Value)
	// GraphOf returns the trace that one of some operands belongs to.
	GraphOf func(operands ...any) Graph
	// Operand returns an Array, a Dim or a Go number as an array of type t.
	Operand func(g Graph, x any, t ir.DType) Array
	// Broadcast gives arrays one shape.
	Broadcast func(xs ...Array) []Array
	// AtOneLine traces many ops more quickly. None of the user's code may run meanwhile.
	AtOneLine func(g Graph, run func())
	// Silently traces with every Print left out.
	Silently func(g Graph, trace func())
	// Uncounted traces without counting against the limits.
	Uncounted func(g Graph, trace func())
	// Mark returns a function that stops counting, against the trace's limits, all that has been emitted since.
	Mark func(g Graph) (discard func())
	// Release stops counting a region against the trace's limits.
	Release func(g Graph, r *ir.Region)

	Values func(g Graph, xs []Array) []*ir.Value
	Arrays func(g Graph, values []*ir.Value) []Array
	Size   func(d Dim) ir.Size
	Dim    func(g Graph, n ir.Size) Dim
}

// Aot is the Tracer[*aot.Graph, aot.Array, aot.Dim]. Package aot sets it.
var Aot any

// Factors has the kernels of package linalg that it does not offer to programs.
type Factors[Array any] struct {
	// LU returns both triangles of a square matrix in one, the order of its rows, and the sign of that. They have no derivative.
	LU func(a Array) []Array
	// Divider factorises a square matrix, and returns the function that applies its inverse. That is not to be differentiated.
	Divider func(a Array) func(b Array) Array
	// CholeskyCotangent returns the cotangent of a symmetric matrix, given its factor and the cotangent of that. It can be differentiated by the second.
	CholeskyCotangent func(l, dl Array) Array
	// SolveUnit solves a triangular system whose diagonal is taken as 1.
	SolveUnit func(t, b Array, lower bool) Array
}

// Linalg is the Factors[aot.Array]. Package linalg sets it.
var Linalg any

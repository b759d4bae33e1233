// Package native runs the code that aotc generates. Generated packages call it;
// programs need only [ErrMemoryLimit].
//
// It holds no compiler and no table of compiled things. A [Program] is static data,
// and all that a call allocates belongs to a [Call].
package native

import (
	"github.com/aotc/aotc/runtime/internal/engine"
	"github.com/aotc/aotc/runtime/internal/printout"
	"github.com/aotc/aotc/runtime/tensor"
)

// Version1 is declared for as long as this package can run code of the first
// format. Generated code refers to the constant for its own format, so it fails to
// compile against a runtime that is too old.
const Version1 = true

// Version2 is [Version1] for the second format, which adds [Data]. Only a package that has large constants needs it.
const Version2 = true

// Version3 is [Version1] for the third format, which adds [Piece]. Only a package that prints needs it.
const Version3 = true

// Version5 is [Version1] for the fifth format, which adds [Computed]. Only a package whose results or callbacks have such a size needs it.
const Version5 = true

// ErrMemoryLimit is wrapped by the error of a call that needs more memory than its limit.
var ErrMemoryLimit = engine.ErrMemoryLimit

// These describe compiled code. The structs may gain fields.
type (
	// Program describes one compiled function.
	Program = engine.Program
	// Size is one step in working out a call's sizes.
	Size = engine.Size
	// Op says how a Size is found.
	Op = engine.Op
	// Array describes an argument or a result.
	Array = engine.Array
	// Requirement is a size that must not be negative.
	Requirement = engine.Requirement
	// Callback describes a function of the host.
	Callback = engine.Callback
	// Failure is the message for a check that the code makes.
	Failure = engine.Failure
	// Piece is a part of what an aot.Print writes: some text and then, if it has a DType, an array.
	Piece = printout.Piece
	// Data is the file that holds the large constants of a generated package.
	Data = engine.Data
	// Func is an entry point or a task as plain Go.
	Func = engine.Func
)

// The ways to find a size.
const (
	Bound  = engine.Bound
	Number = engine.Number
	Add    = engine.Add
	Mul    = engine.Mul
	Div    = engine.Div
	Min    = engine.Min
	Max    = engine.Max

	Computed = engine.Computed
)

// These run it.
type (
	// Call owns the memory for calls of one program. Its zero value is ready.
	Call = engine.Call
	// State is a call in progress. Its arguments are put, in order; it is run; and its results
	// are taken, in order. Within a callback, inputs and outputs are taken, and after Reply the outputs are put.
	State = engine.State
	// Thread serves a Func.
	Thread = engine.Thread
)

// CheckLength returns an error if a slice in an argument has not the length that p was traced with.
func CheckLength(p *Program, name string, length, want int) error {
	return engine.CheckLength(p, name, length, want)
}

// PutSize puts an argument that is a size.
func PutSize(s *State, n int) { engine.PutSize(s, n) }

// PutScalar puts a number or a bool.
func PutScalar[T tensor.Element](s *State, x T) { engine.PutScalar(s, x) }

// PutVector puts an array of one axis.
func PutVector[T tensor.Element](s *State, x []T) { engine.PutVector(s, x) }

// PutMatrix puts an array of two axes.
func PutMatrix[T tensor.Element](s *State, x tensor.Matrix[T]) { engine.PutMatrix(s, x) }

// PutDense puts an array of three or more axes.
func PutDense[T tensor.Element](s *State, x tensor.Dense[T]) { engine.PutDense(s, x) }

// Scalar takes a number or a bool.
func Scalar[T tensor.Element](s *State) T { return engine.Scalar[T](s) }

// Vector takes an array of one axis.
func Vector[T tensor.Element](s *State) []T { return engine.Vector[T](s) }

// Matrix takes an array of two axes.
func Matrix[T tensor.Element](s *State) tensor.Matrix[T] { return engine.Matrix[T](s) }

// Dense takes an array of three or more axes.
func Dense[T tensor.Element](s *State) tensor.Dense[T] { return engine.Dense[T](s) }

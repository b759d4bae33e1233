// Package loop is the loop IR: structured loops over scalars and vectors, with
// loads and stores on explicit memory. All decisions about fusion, memory, lanes
// and threads have been made by the time a program is in this form. A back end chooses
// instructions, and cuts the code into pieces that its compiler or its device can take.
// It is part of the compiler and is not offered to programs.
package loop

import (
	"fmt"

	"github.com/aotc/aotc/ir"
)

// Type is a scalar, a vector, or a pointer to elements.
type Type struct {
	DType   ir.DType
	Lanes   int // 1 for a scalar or pointer
	Pointer bool
}

// Scalar returns the type of one t.
func Scalar(t ir.DType) Type { return Type{DType: t, Lanes: 1} }

// Pointer returns the type of a pointer to t.
func Pointer(t ir.DType) Type { return Type{DType: t, Lanes: 1, Pointer: true} }

func (t Type) String() string {
	switch {
	case t.Pointer:
		return "*" + t.DType.String()
	case t.Lanes > 1:
		return fmt.Sprintf("%sx%d", t.DType, t.Lanes)
	}
	return t.DType.String()
}

// Kind says what an instruction does.
type Kind uint8

// The kinds, with their operands. A mask is optional; memory is not touched for
// lanes where it is false, and they load as 0. Each has a row in traits.go.
const (
	Const   Kind = iota // Data[0] in every lane
	Table               // a pointer to the constants in Data
	Param               // word N of the call's arguments
	Arg                 // a parameter of a function, which stands in no block
	Apply               // Fn of the operands, lane by lane; an elementary function only if it is among the Routines
	Splat               // x: the scalar in every lane
	Count               // 0, 1, 2, ... across the lanes
	Part                // x: as many lanes as the result has, from lane N on
	Shuffle             // x, y: lane i is lane Data[i] of x followed by y
	Permute             // x, from: in each lane, the lane of x that from names, modulo a warp; only a GPU has it
	Zip                 // xs...: lane 0 of each, then lane 1 of each, and so on; only a GPU has it, for xs as wide as a warp
	Unzip               // x: operand N of the Zip that would give x
	Any                 // x: whether the bool is true in some lane
	Most                // x: in code for one lane, the greatest x of all the lanes; no back end sees it
	Offset              // pointer, n: the pointer moved on by n of its elements, as a pointer of the result's type
	Address             // pointer: it as an i64; only a GPU has it

	Load     // pointer, [mask]: consecutive elements
	Store    // pointer, x, [mask]
	Gather   // pointer, offsets, [mask]; on a GPU an offset may start a run of lanes that fills RunBytes, aligned
	Scatter  // pointer, offsets, x, [mask]; likewise, and the offsets differ
	Prefetch // pointer, which may be anywhere: a hint that it will be read, soon if N is 0 and later if it is 1
	Var      // a variable, which a Parallel does not share with its tasks
	Get      // variable
	Set      // variable, x

	For      // from, to: runs its block with its own value counting up by N
	Repeat   // runs its block until an Exit in it
	Exit     // p: leaves the Repeat whose block it is in, if p is true
	Switch   // i: runs block i, or the last if there is none such
	Parallel // n, shared: runs its block n times, at once if shared, with its own value as the task's number
	Call     // arguments...: runs Callee

	Processors // the number of a GPU's multiprocessors
	Fetch      // x: the same i64, which a GPU's host waits for once, and then has

	// These three are for a Parallel whose N warps of a GPU share each task. A warp that
	// has a task to itself may use Shared too, and then all those with the same bytes are the same memory.
	Shared  // a pointer to N elements that the warps share
	Warp    // this warp's number among them
	Barrier // waits for the others

	Stack   // a pointer to N elements on the stack, which a Parallel does not share with its tasks
	Alloc   // bytes: a pointer to scratch memory of this thread, aligned to 64 bytes
	Release // alloc: frees that Alloc, which is the last one not yet freed
	Poll    // cost: counts work, and pauses when enough has been done

	// The rest are requests to the runtime. N numbers the failure, callback, Print or result.
	Fail     // values...: stops the call
	TooLarge // stops the call because its sizes overflow
	Callback // pointers to the inputs, then to the outputs
	Record   // starts logging callbacks, and gives the place in the log of the next
	Recorded // ends a Record
	Replay   // place, pointers to the outputs: reads a callback from the log, and gives the next place
	Forget   // place: drops the log from there on, unless a Record is under way
	Print    // for each array, its sizes and then a pointer to it
	Place    // sizes...: a pointer to memory for a result that has these computed sizes
	Announce // sizes...: those that are computed among the arrays of the Callback or Replay that follows

	numKinds
)

// RunBytes is the length of a run in a Gather or Scatter, which is the most that a GPU's thread moves with one instruction.
const RunBytes = 16

// Instr is an instruction, and the value that it gives. That value may be used by
// later instructions of its block and of the blocks nested in those. The value of a
// For or Parallel is for its own block.
type Instr struct {
	Kind   Kind
	Type   Type // Lanes is 0 if there is no value
	Fn     ir.Fn
	Args   []*Instr
	N      int64
	Data   []ir.Scalar
	Blocks []*Block
	Callee *Func
	// Short says that a For ends soon enough to need no Poll inside it.
	Short bool
	// Interleaved says that the vectors of a For span several registers so that their instructions will alternate.
	Interleaved bool
	// Resident, if it is not 0, is the number of a Parallel's blocks that are to fit the registers of a GPU's multiprocessor.
	Resident int
	// Apart says that a GPU's access need not wait for those of the warp's other lanes: a Barrier lies between it and any that it could meet.
	Apart bool
	// Rare says that a Call is seldom reached, so the code around it should not pay for it.
	Rare bool
	// Literal says that a Const is the program's own, which an edit is likely to change, and not part of one of aotc's formulas.
	Literal bool
	// Pos is that of the op that it is for. If it is nil, it is for what the instruction around it is for. The code does not depend on it.
	Pos *ir.Pos
}

// IsConstant reports whether in's value is known before the program runs.
func (in *Instr) IsConstant() bool { return in.Kind.Has(Constant) }

// Mask returns the mask of a memory access, or nil.
func (in *Instr) Mask() *Instr {
	accesses := in.Kind == Load || in.Kind == Store || in.Kind == Gather || in.Kind == Scatter
	if n := kinds[in.Kind].operands; accesses && len(in.Args) == n+1 {
		return in.Args[n]
	}
	return nil
}

// Block is a sequence of instructions.
type Block struct{ Instrs []*Instr }

// Walk visits each instruction in b, before those nested in it.
func (b *Block) Walk(visit func(*Instr)) {
	for _, in := range b.Instrs {
		visit(in)
		for _, inner := range in.Blocks {
			inner.Walk(visit)
		}
	}
}

// Program is a lowered function. Its arguments are words: the value of each size
// name, then each parameter (a scalar itself, an array's address), then the
// address of each result, which means nothing for one that has a Place. Arrays are dense and row-major.
type Program struct {
	Body *Block
	// Funcs are what Body calls, each after those that it calls.
	Funcs []*Func
	// Routines define the elementary functions that Body applies. Only a program of scalars has any.
	Routines []Routine
	// Profiled says that the machine code should keep the positions.
	Profiled bool
	Report
}

// Func is code that several places call. It uses only its parameters and constants, and gives its results through memory.
type Func struct {
	Name   string // for people; several may have one
	Params []*Instr
	Body   *Block
}

// Routine is an elementary function for one element type.
type Routine struct {
	Fn     ir.Fn
	Params []*Instr
	Body   *Block
	Result *Instr
}

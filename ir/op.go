package ir

import (
	"slices"
	"strings"
)

// Attrs is all of an op but its operands, results and regions. Its slices are never modified.
type Attrs struct {
	Kind    Kind
	Fn      Fn
	Axes    []int
	Sizes   Shape
	Names   []string // sizes that the op binds within its regions
	Data    []Scalar
	Blob    *Blob // in place of Data, for a large Const that is not yet in a trace
	Carries int
	Index   int
	Reverse bool
	Ends    bool // this While is known to end, so it may be dropped if its results are unused
	// Checkpoint says that this loop's gradient should recompute steps to save memory.
	Checkpoint bool
	// Blocks says that each step of this loop is a block of a checkpointed one's. Its gradient
	// keeps the carries that a block starts from, and nothing from within the block.
	Blocks bool
	// Mapped says that the steps of this Scan are the elements of a Vmap. It is set only in a program that is run to explain a NaN.
	Mapped bool
	// Unfilled says that this Scatter's result is read only where it is written, so the rest may hold anything.
	Unfilled bool
	// Usage says that this Reduce finds, from a cotangent's mask, which terms of a Dot with that cotangent are used.
	// A product of some of its rows may then be given what those rows alone use.
	Usage   bool
	Rules   *Rules  // of an Adaptive
	Callee  *Callee // of a Call or a Builtin
	Routine Routine
	// Shortcut says that this Switch may always run its second region. Under Vmap, all elements do if any must.
	Shortcut bool
	// Transposable says that this CustomVJP's rule is linear in dy and does not read y, so that forward mode can use its transpose.
	Transposable bool
	// Loud says that this JVP or VJP runs the Prints in its region, and those in the rules that it uses. Otherwise it prints nothing.
	Loud bool
	// Interleaved says that this Print, or this Callback with no results, need not wait for the earlier elements of a Vmap to finish.
	Interleaved bool
	// Refusal is the message and, on a second line, the remedy for a Missing, or for forward mode through a CustomVJP.
	Refusal string
}

// Op is one operation.
type Op struct {
	Attrs
	Args    []*Value // operands, then captures
	Results []*Value
	Regions []*Region
	// Captures counts the last Args, which are the last parameters of each region.
	Captures int
	Pos      Pos
}

// Operands returns the arguments that are not captures.
func (op *Op) Operands() []*Value { return op.Args[:len(op.Args)-op.Captures] }

// Captured returns the arguments that are captures.
func (op *Op) Captured() []*Value { return op.Args[len(op.Args)-op.Captures:] }

// Own returns the parameters of region r of op that are not captures.
func (op *Op) Own(r *Region) []*Value { return r.Params[:len(r.Params)-op.Captures] }

// Runs returns the regions that evaluating op may run. The others only define its derivative.
func (op *Op) Runs() []*Region {
	switch op.Kind {
	case CustomJVP, CustomVJP:
		return op.Regions[:1]
	case Root, Worst, Reach:
		return nil
	case Call:
		return []*Region{op.Callee.Body}
	default:
		return op.Regions
	}
}

// Contains reports whether match holds for op or for any op that it may run.
func (op *Op) Contains(match func(*Op) bool) bool {
	return match(op) || slices.ContainsFunc(op.Runs(), func(r *Region) bool { return r.Contains(match) })
}

// Acts reports whether op itself, leaving aside the ops nested in it, may fail,
// call back, print, give a result or run for ever. Such an op is kept, and kept in order.
func (op *Op) Acts() bool {
	return op.Kind.Has(Acts) && !op.Ends || op.Loud
}

// IsMap reports whether op is a Scan whose steps do not depend on each other, and so may run at the same time.
// Callbacks and Prints do, since they go in order.
func (op *Op) IsMap() bool {
	return op.Kind == Scan && op.Carries == 0 && !op.Contains(Is(Callback, Replay, Record, Print))
}

// IsImported reports whether op is the CustomVJP of a function from JAX. Its own ops are never differentiated, other than along a linear path.
func (op *Op) IsImported() bool { return op.Kind == CustomVJP && (op.Transposable || op.Refusal != "") }

// Refused returns the error that op's Refusal holds.
func (op *Op) Refused() *Error {
	message, remedy, _ := strings.Cut(op.Refusal, "\n")
	return &Error{Pos: op.Pos, Message: message, Remedy: remedy}
}

// IsCopy reports whether op is the row-major copy that [Builder.Dense] makes.
func (op *Op) IsCopy() bool { return op.Kind == Concat && len(op.Args) == 1 }

// Is returns a predicate that matches ops of the given kinds.
func Is(kinds ...Kind) func(*Op) bool {
	return func(op *Op) bool { return slices.Contains(kinds, op.Kind) }
}

// Value is an array: a parameter of a region, or a result of an op.
type Value struct {
	Type
	Op    *Op // nil for a parameter
	Owner *Region
}

// From returns the op that defines v if it has kind k, and otherwise nil.
func (v *Value) From(k Kind) *Op {
	if v.Op == nil || v.Op.Kind != k {
		return nil
	}
	return v.Op
}

// Uniform returns the constant that fills v, if v is known to be filled with one.
func (v *Value) Uniform() (Scalar, bool) {
	if op := v.From(Broadcast); op != nil {
		return op.Args[0].Uniform()
	}
	if op := v.From(Const); op != nil && len(op.Data) == 1 {
		return op.Data[0], true
	}
	return 0, false
}

// Types returns the type of each value.
func Types(values []*Value) []Type { return Map(values, func(v *Value) Type { return v.Type }) }

// Region is a sequence of ops with parameters and results. No two ops share one.
type Region struct {
	Params  []*Value
	Ops     []*Op
	Results []*Value
}

// Contains reports whether match holds for any op that r may run, at any depth.
func (r *Region) Contains(match func(*Op) bool) bool {
	return slices.ContainsFunc(r.Ops, func(op *Op) bool { return op.Contains(match) })
}

// ReverseOnly reports whether r has a custom rule that forward mode cannot use.
func (r *Region) ReverseOnly() bool {
	return r.Contains(func(op *Op) bool { return op.Kind == CustomVJP && !op.Transposable })
}

// Walk visits each op in r, before those nested in it. It does not go into callees.
func (r *Region) Walk(visit func(*Op)) {
	for _, op := range r.Ops {
		visit(op)
		for _, inner := range op.Regions {
			inner.Walk(visit)
		}
	}
}

// Func is a whole program.
type Func struct {
	Sizes []string // the names that the caller binds
	Case  Case     // the calls that it serves; empty for all
	// Requires lists the sizes that are not negative in any call. The caller checks that.
	Requires []Size
	Body     *Region
	// MaxOps bounds what expanding derivatives may make of it; 0 is no limit. It is not in the text form.
	MaxOps int
	// Simple says that simplifying it again would change nothing. A copy does not keep that.
	Simple bool
}

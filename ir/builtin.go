package ir

import "slices"

// A Routine is an algorithm, such as a factorisation, for which a CPU and a GPU each have a kernel that is written by hand.
// The library that offers it also writes it in the array language. That is its definition, which the
// interpreter runs, and which takes its place in the lanes of a vector and, if it is tiny, in a GPU's loop. They agree to rounding.
type Routine uint8

// The routines, with their operands and results. Only Fourier has a derivative; the libraries give the others rules.
const (
	NoRoutine Routine = iota

	Cholesky          // a[n,n] -> l[n,n], for the symmetric part of a
	CholeskyTangent   // l[n,n], da[n,n] -> dl[n,n], where l is the factor and only the lower triangles count
	CholeskyCotangent // l[n,n], dl[n,n] -> da[n,n], the transpose of that
	LU                // a[n,n] -> both triangles in one [n,n], the i64 order[n] of the rows, and its sign
	SolveLower        // t[n,n], b[n,r] -> x[n,r], reading only one triangle of t
	SolveUpper
	SolveUnitLower // the same, with the diagonal taken as 1
	SolveUnitUpper
	QR            // a[m,n] -> q[m,n], r[n,n], where m >= n
	Triangularise // a[m,n], b[m,k] -> r[n,n], qᵀb[n,k]
	Eigh          // symmetric a[n,n] -> values[n] in any order, and a row for each vector [n,n]
	SVD           // a[m,n] -> values[k] in any order, and a row for each left [k,m] and right [k,n] vector
	Fourier       // re[n], im[n] -> re[n], im[n]
	Sort          // floats x[n] -> x[n], stably and with NaNs last
	ArgSort       // numbers x[n] -> i64 order[n], likewise
	Nonzero       // bool mask[n], any[k] -> the first i64 places[k] at which the mask is true, and then zeros

	numRoutines
)

var routineNames = [numRoutines]string{
	"none", "cholesky", "choleskytangent", "choleskycotangent", "lu", "solvelower", "solveupper", "solveunitlower", "solveunitupper",
	"qr", "triangularise", "eigh", "svd", "fourier", "sort", "argsort", "nonzero",
}

func (r Routine) String() string { return routineNames[r] }

// Routines returns every routine.
func Routines() []Routine {
	return Map(Range(1, int(numRoutines)), func(i int) Routine { return Routine(i) })
}

// SolvesColumns reports whether r treats each column of its second operand by itself. Their number is then the last of its Sizes.
func (r Routine) SolvesColumns() bool {
	return r == SolveLower || r == SolveUpper || r == SolveUnitLower || r == SolveUnitUpper
}

// Batch returns the leading axes that all of a Builtin's operands and results have beyond those of its definition.
func (op *Op) Batch() Shape {
	return op.Args[0].Shape[:op.Args[0].Rank()-op.Callee.Body.Params[0].Rank()]
}

// Builtin emits the Builtin that attrs describes, for as many leading axes as its operands have to spare.
func (b *Builder) Builtin(attrs Attrs, args ...*Value) []*Value {
	c := attrs.Callee
	return b.Emit(attrs, args, batched((&Op{Attrs: attrs, Args: args}).Batch(), c.types(c.Body.Results, attrs.Sizes)))
}

func batched(batch Shape, types []Type) []Type {
	return Map(types, func(t Type) Type { return Type{t.DType, slices.Concat(batch, t.Shape)} })
}

func (op *Op) checkBuiltin(in, out []Type) bool {
	c := op.Callee
	if c == nil || op.Routine == NoRoutine || len(op.Sizes) != len(c.Sizes) || len(c.Body.Params) != len(in) || in[0].Rank() < c.Body.Params[0].Rank() {
		return false
	}
	return sameTypes(in, batched(op.Batch(), c.types(c.Body.Params, op.Sizes))) && sameTypes(out, batched(op.Batch(), c.types(c.Body.Results, op.Sizes)))
}

// Define returns the callee for a routine whose definition has been traced as the closed region r. It is never
// differentiated and cannot fail, so it keeps only the ops that compute its values. Its first size parameters are those given.
func (b *Builder) Define(r *Region, sizes ...string) *Callee {
	var plain Rule
	plain = func(b *Builder, op *Op, args []*Value) []*Value {
		attrs := op.Attrs
		switch op.Kind {
		case Assert:
			return nil
		case StopGradient, Undecided, Root:
			return args[:1]
		case CustomJVP:
			return b.InlineWith(op.Regions[0], args, plain)
		case Call:
			return b.InlineWith(b.CalleeBody(op), args, plain)
		default:
			attrs.Ends = op.Kind == While
		}
		return b.Retype(op, attrs, args, func(v *Value) Type { return v.Type }, plain)
	}
	detached := &Builder{Context: &Context{boundSizes: b.boundSizes}, Region: new(Region)}
	return NewCallee(detached.Rewritten(r, plain), sizes...)
}

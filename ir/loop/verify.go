package loop

import (
	"errors"
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
)

// Verify reports the first way in which p is not well formed. A back end may assume that it is,
// and a fault in its code would kill the process that runs it.
func (p *Program) Verify() error {
	v := verifier{visible: map[*Instr]int{}, known: map[*Func]bool{}}
	for _, r := range p.Routines {
		if err := v.function(r.Params, r.Body); err != nil {
			return fmt.Errorf("in the routine for %s: %w", r.Fn, err)
		}
	}
	for i, f := range p.Funcs {
		if err := v.function(f.Params, f.Body); err != nil {
			return fmt.Errorf("in function %d: %w", i, err)
		}
		v.known[f] = true
	}
	v.entry = true
	return v.function(nil, p.Body)
}

type verifier struct {
	visible map[*Instr]int // the values in scope, each with the number of Parallels around it
	tasks   int
	known   map[*Func]bool // those that may be called; so none is recursive
	entry   bool
}

func (v verifier) function(params []*Instr, body *Block) error {
	clear(v.visible)
	for _, param := range params {
		v.visible[param] = 0
	}
	return v.block(body, nil)
}

func (v verifier) block(b *Block, owner *Instr) error {
	var allocs []*Instr // that are still to be released
	for _, in := range b.Instrs {
		if err := errors.Join(v.operands(in), v.place(in, owner)); err != nil {
			return fmt.Errorf("%s: %w", in.Kind, err)
		}
		if !in.wellTyped() {
			return fmt.Errorf("%s %s cannot take %v to %s", in.Kind, in.Fn, ir.Map(in.Args, func(x *Instr) Type { return x.Type }), in.Type)
		}
		switch last := len(allocs) - 1; {
		case in.Kind == Alloc:
			allocs = append(allocs, in)
		case in.Kind == Release && (last < 0 || allocs[last] != in.Args[0]):
			return errors.New("a release is not of the last alloc in its block")
		case in.Kind == Release:
			allocs = allocs[:last]
		}
		if err := v.inside(in); err != nil {
			return err
		}
	}
	for _, in := range b.Instrs {
		delete(v.visible, in)
	}
	if len(allocs) > 0 {
		return errors.New("an alloc is never released")
	}
	return nil
}

// inside verifies in's blocks, and brings its value into scope.
func (v verifier) inside(in *Instr) error {
	if _, twice := v.visible[in]; twice {
		return fmt.Errorf("a %s stands in two places", in.Kind)
	}
	if in.Kind == Parallel {
		v.tasks++
	}
	v.visible[in] = v.tasks
	for _, b := range in.Blocks {
		if err := v.block(b, in); err != nil {
			return err
		}
	}
	if len(in.Blocks) > 0 {
		delete(v.visible, in) // a loop's counter is for its own block
	}
	return nil
}

func (v verifier) operands(in *Instr) error {
	want := kinds[in.Kind].operands
	if want != variadic && len(in.Args) != want && in.Mask() == nil {
		return fmt.Errorf("it has %d operands, and needs %d", len(in.Args), want)
	}
	for i, arg := range in.Args {
		tasks, inScope := v.visible[arg]
		switch {
		case arg == nil || !inScope && !arg.IsConstant() || arg.Type.Lanes == 0:
			return fmt.Errorf("its operand %d has no value there", i)
		case (arg.Kind == Var || arg.Kind == Stack) && tasks != v.tasks:
			return fmt.Errorf("it uses a %s from outside its task", arg.Kind)
		case (arg.Kind == Var) != (i == 0 && (in.Kind == Get || in.Kind == Set)):
			return errors.New("a variable is used other than by get and set")
		}
	}
	return nil
}

// place checks that in may stand in a block of owner, which is nil for a function's body.
func (v verifier) place(in, owner *Instr) error {
	loops := in.Kind == For || in.Kind == Repeat || in.Kind == Parallel
	switch {
	case loops && len(in.Blocks) != 1, !loops && (in.Kind == Switch) != (len(in.Blocks) > 0):
		return fmt.Errorf("it has %d blocks", len(in.Blocks))
	case in.Kind == Exit && (owner == nil || owner.Kind != Repeat):
		return errors.New("it is not directly in a repeat")
	case (in.Kind == Param || in.Kind == Processors) && (!v.entry || v.tasks > 0), in.Kind == Arg, in.Kind == Most:
		return errors.New("it cannot stand there")
	case in.Kind == Call && !v.known[in.Callee]:
		return errors.New("its callee is not among the earlier functions")
	}
	return nil
}

func (in *Instr) wellTyped() bool {
	t, args := in.Type, ir.Map(in.Args, func(x *Instr) Type { return x.Type })
	index, flag := Scalar(ir.I64), Scalar(ir.Bool)
	switch in.Kind {
	case Const:
		return len(in.Data) == 1 && !t.Pointer
	case Apply:
		return in.appliesWell(args)
	case Splat:
		return args[0] == Scalar(t.DType) && !t.Pointer
	case Part:
		return args[0].DType == t.DType && 0 <= in.N && int(in.N)+t.Lanes <= args[0].Lanes
	case Shuffle:
		outside := func(lane ir.Scalar) bool { return lane >= ir.Scalar(2*t.Lanes) }
		return args[0] == t && args[1] == t && t.Lanes > 1 && len(in.Data) == t.Lanes && !slices.ContainsFunc(in.Data, outside)
	case Permute:
		return args[0].DType == t.DType && args[0].Lanes > 1 && args[1] == Type{DType: ir.I64, Lanes: t.Lanes}
	case Zip:
		return t.Lanes == len(args)*args[0].Lanes && !slices.ContainsFunc(args, func(x Type) bool { return x != Type{DType: t.DType, Lanes: args[0].Lanes} })
	case Unzip:
		return args[0].DType == t.DType && 0 <= in.N && int(in.N) < args[0].Lanes/t.Lanes
	case Any:
		return args[0].DType == ir.Bool && t == flag
	case Offset:
		return args[0].Pointer && args[1] == index && t.Pointer
	case Address:
		return args[0].Pointer && t == index
	case Load:
		return in.accessesWell(t)
	case Store:
		return in.accessesWell(args[1])
	case Gather:
		return in.accessesWell(t) && in.reaches(t)
	case Scatter:
		return in.accessesWell(args[2]) && in.reaches(args[2])
	case Get:
		return args[0] == t
	case Set:
		return args[0] == args[1]
	case For:
		return args[0] == index && args[1] == index && in.N > 0
	case Parallel:
		return args[0] == index && args[1] == flag
	case Exit:
		return args[0] == flag
	case Switch:
		return args[0] == index || args[0] == flag && len(in.Blocks) <= 2
	case Call:
		return slices.EqualFunc(args, in.Callee.Params, func(t Type, param *Instr) bool { return t == param.Type })
	case Fetch, Alloc, Poll, Forget, Fail, Place, Announce:
		return !slices.ContainsFunc(args, func(t Type) bool { return t != index })
	case Print:
		return !slices.ContainsFunc(args, func(t Type) bool { return !t.Pointer && t != index })
	case Prefetch, Release, Callback:
		return !slices.ContainsFunc(args, func(t Type) bool { return !t.Pointer })
	default:
		return true
	}
}

// accessesWell reports whether a memory access can move a value of type t.
func (in *Instr) accessesWell(t Type) bool {
	mask := in.Mask()
	return in.Args[0].Type == Pointer(t.DType) && !t.Pointer && (mask == nil || mask.Type == Type{DType: ir.Bool, Lanes: t.Lanes})
}

// reaches reports whether a Gather or Scatter has an offset for each lane of t or, with no mask, for each run of them.
func (in *Instr) reaches(t Type) bool {
	offsets := in.Args[1].Type
	runs := in.Mask() == nil && t.Lanes*t.DType.Bytes() == offsets.Lanes*RunBytes
	return offsets.DType == ir.I64 && !offsets.Pointer && (offsets.Lanes == t.Lanes || runs)
}

func (in *Instr) appliesWell(args []Type) bool {
	if len(args) == 0 || len(args) != in.Fn.Arity() {
		return false
	}
	last := args[len(args)-1].DType
	for i, t := range args {
		want := Type{DType: last, Lanes: in.Type.Lanes}
		if in.Fn == ir.Select && i == 0 {
			want.DType = ir.Bool
		}
		if t != want {
			return false
		}
	}
	return in.Fn.Domain().Has(last) && (in.Type.DType == in.Fn.Result(last) || in.Fn == ir.Convert || in.Fn == ir.Bitcast)
}

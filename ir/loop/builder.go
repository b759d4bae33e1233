package loop

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Builder appends instructions to a block. It folds constants and shares equal values.
type Builder struct {
	Block *Block
	// Unfused says that the machine may have to emulate an FMA, which is slow.
	Unfused bool
	// Pos is given to each new instruction that has none.
	Pos    *ir.Pos
	parent *Builder
	seen   map[pure]shared  // of this builder and all those nested in it
	once   map[any][]*Instr // of this builder alone
}

type shared struct {
	value *Instr
	owner *Builder
}

// pure identifies an instruction that depends only on its operands.
type pure struct {
	kind Kind
	typ  Type
	fn   ir.Fn
	args [3]*Instr
	n    int64
}

// NewBuilder returns a builder for the body of a program.
func NewBuilder() *Builder { return &Builder{Block: new(Block), seen: map[pure]shared{}} }

// Nest builds a block that may use b's values so far.
func (b *Builder) Nest(build func(*Builder)) *Block {
	inner := &Builder{Block: new(Block), Unfused: b.Unfused, Pos: b.Pos, parent: b, seen: b.seen}
	build(inner)
	return inner.Block
}

// At sets Pos, unless pos is nil or empty, and returns what it was.
func (b *Builder) At(pos *ir.Pos) (outer *ir.Pos) {
	if outer = b.Pos; pos != nil && pos.File != "" {
		b.Pos = pos
	}
	return outer
}

// Add appends an instruction.
func (b *Builder) Add(in *Instr) *Instr {
	if in.Pos == nil {
		in.Pos = b.Pos
	}
	b.Block.Instrs = append(b.Block.Instrs, in)
	return in
}

func (b *Builder) share(in Instr) *Instr {
	key := pure{kind: in.Kind, typ: in.Type, fn: in.Fn, n: in.N}
	copy(key.args[:], in.Args)
	if in.Kind == Const {
		key.n = int64(in.Data[0])
	}
	old := b.seen[key]
	for scope := b; scope != nil; scope = scope.parent {
		if scope == old.owner {
			return old.value
		}
	}
	made := in
	b.seen[key] = shared{b.Add(&made), b}
	return &made
}

// Assume says that a scalar bool is true from here to the end of the block, so that it is not worked out again.
func (b *Builder) Assume(p *Instr) {
	if p.Kind != Apply {
		return
	}
	if p.Fn == ir.And {
		b.Assume(p.Args[0])
		b.Assume(p.Args[1])
	}
	key := pure{kind: Apply, typ: p.Type, fn: p.Fn}
	copy(key.args[:], p.Args)
	b.seen[key] = shared{b.Const(p.Type, 1), b}
}

// Once shares values that take more than pure instructions to compute. It calls build
// unless this block, or one around it, has already done so for an equal key.
func (b *Builder) Once(key any, build func() []*Instr) []*Instr {
	for scope := b; scope != nil; scope = scope.parent {
		if values, done := scope.once[key]; done {
			return values
		}
	}
	values := build()
	if b.once == nil {
		b.once = map[any][]*Instr{}
	}
	b.once[key] = values
	return values
}

// Const returns x in every lane of t.
func (b *Builder) Const(t Type, x ir.Scalar) *Instr {
	return b.share(Instr{Kind: Const, Type: t, Data: []ir.Scalar{x}})
}

// Literal is Const for a number that comes from the program.
func (b *Builder) Literal(t Type, x ir.Scalar) *Instr {
	in := b.Const(t, x)
	in.Literal = true
	return in
}

// Respread returns the Const x with another number of lanes.
func (b *Builder) Respread(x *Instr, lanes int) *Instr {
	in := b.Const(Type{DType: x.Type.DType, Lanes: lanes}, x.Data[0])
	in.Literal = in.Literal || x.Literal
	return in
}

// Int returns the i64 scalar n.
func (b *Builder) Int(n int64) *Instr { return b.Const(Scalar(ir.I64), ir.Scalar(n)) }

// Float returns the scalar x as a t.
func (b *Builder) Float(t ir.DType, x float64) *Instr { return b.Const(Scalar(t), t.FromFloat(x)) }

// Is reports whether in is the constant x.
func (in *Instr) Is(x ir.Scalar) bool { return in.Kind == Const && in.Data[0] == x }

// Splat returns x with the given number of lanes.
func (b *Builder) Splat(x *Instr, lanes int) *Instr {
	t := Type{DType: x.Type.DType, Lanes: lanes}
	switch {
	case x.Type.Lanes == lanes:
		return x
	case x.Kind == Const:
		return b.Respread(x, lanes)
	}
	return b.share(Instr{Kind: Splat, Type: t, Args: []*Instr{x}})
}

// Count returns a vector that holds each lane's number.
func (b *Builder) Count(t ir.DType, lanes int) *Instr {
	if lanes == 1 {
		return b.Const(Scalar(t), 0)
	}
	return b.share(Instr{Kind: Count, Type: Type{DType: t, Lanes: lanes}})
}

// Apply applies fn. Scalar operands are spread over the lanes of vector ones.
func (b *Builder) Apply(fn ir.Fn, args ...*Instr) *Instr {
	return b.Cast(fn, fn.Result(args[len(args)-1].Type.DType), args...)
}

// MultiplyAdd returns x*y+z, for callers that need not have it rounded only once.
func (b *Builder) MultiplyAdd(x, y, z *Instr) *Instr {
	if b.Unfused || !x.Type.DType.IsFloat() {
		return b.Apply(ir.Add, b.Apply(ir.Mul, x, y), z)
	}
	return b.Apply(ir.FMA, x, y, z)
}

// Convert converts each lane of x to t.
func (b *Builder) Convert(x *Instr, t ir.DType) *Instr { return b.Cast(ir.Convert, t, x) }

// Cast is Apply with the result's element type given.
func (b *Builder) Cast(fn ir.Fn, out ir.DType, args ...*Instr) *Instr {
	t := Type{DType: out, Lanes: slices.Max(ir.Map(args, func(x *Instr) int { return x.Type.Lanes }))}
	if !slices.ContainsFunc(args, func(x *Instr) bool { return x.Kind != Const }) {
		constants := ir.Map(args, func(x *Instr) ir.Scalar { return x.Data[0] })
		return b.Const(t, fn.Eval(args[len(args)-1].Type.DType, out, constants...))
	}
	if x := passedThrough(fn, out, args); x != nil {
		return b.Splat(x, t.Lanes)
	}
	if from := args[0].Type.DType; fn == ir.Convert && from.IsInt() && out.IsInt() && from.Bytes() == out.Bytes() {
		fn = ir.Bitcast // which is the same, and is then shared
	}
	args = ir.Map(args, func(x *Instr) *Instr { return b.Splat(x, t.Lanes) })
	return b.share(Instr{Kind: Apply, Type: t, Fn: fn, Args: args})
}

// passedThrough returns the operand that fn leaves as it is, or nil. It knows only
// the cases that address arithmetic and masks give rise to.
func passedThrough(fn ir.Fn, out ir.DType, args []*Instr) *Instr {
	x, y := args[0], args[len(args)-1]
	switch {
	case fn == ir.Convert && x.Type.DType == out:
		return x
	case fn == ir.Select && x.Kind == Const:
		if x.Is(0) {
			return args[2]
		}
		return args[1]
	case out.IsFloat(): // adding 0 changes -0
	case fn == ir.Add && x.Is(0), fn == ir.Mul && x.Is(1), fn == ir.And && out == ir.Bool && x.Is(1):
		return y
	case (fn == ir.Add || fn == ir.Sub || fn == ir.Shl || fn == ir.Shr) && y.Is(0), fn == ir.Mul && y.Is(1), fn == ir.And && out == ir.Bool && y.Is(1):
		return x
	}
	return nil
}

// Fold combines the lanes of x with fn, half against half.
func (b *Builder) Fold(fn ir.Fn, x *Instr) *Instr {
	if x.Type.Lanes > 1 && x.Type.DType == ir.Bool && fn == ir.Or {
		return b.share(Instr{Kind: Any, Type: Scalar(ir.Bool), Args: []*Instr{x}})
	}
	for x.Type.Lanes > 1 {
		half := Type{DType: x.Type.DType, Lanes: x.Type.Lanes / 2}
		part := func(from int) *Instr {
			return b.share(Instr{Kind: Part, Type: half, Args: []*Instr{x}, N: int64(from)})
		}
		x = b.Apply(fn, part(0), part(half.Lanes))
	}
	return x
}

// Shuffle returns the given lanes of x followed by y.
func (b *Builder) Shuffle(x, y *Instr, lanes []int) *Instr {
	if slices.Equal(lanes, ir.Range(0, x.Type.Lanes)) {
		return x
	}
	return b.Add(&Instr{Kind: Shuffle, Type: x.Type, Args: []*Instr{x, y}, Data: ir.Map(lanes, func(i int) ir.Scalar { return ir.Scalar(i) })})
}

// Permute returns, in each lane, the lane of x that from names. It is a scalar if from is.
func (b *Builder) Permute(x, from *Instr) *Instr {
	if x.Type.Lanes == 1 {
		return x
	}
	return b.share(Instr{Kind: Permute, Type: Type{DType: x.Type.DType, Lanes: from.Type.Lanes}, Args: []*Instr{x, from}})
}

// Offset moves a pointer on by n elements.
func (b *Builder) Offset(pointer, n *Instr) *Instr {
	if n.Is(0) {
		return pointer
	}
	return b.share(Instr{Kind: Offset, Type: pointer.Type, Args: []*Instr{pointer, n}})
}

// access adds a memory instruction, with its mask if it has one.
func (b *Builder) access(kind Kind, t Type, lanes int, mask *Instr, args ...*Instr) *Instr {
	if mask != nil && !mask.Is(1) {
		args = append(args, b.Splat(mask, lanes))
	}
	return b.Add(&Instr{Kind: kind, Type: t, Args: args})
}

// Load reads consecutive elements. The mask may be nil.
func (b *Builder) Load(pointer *Instr, lanes int, mask *Instr) *Instr {
	return b.access(Load, Type{DType: pointer.Type.DType, Lanes: lanes}, lanes, mask, pointer)
}

// Store writes consecutive elements. The mask may be nil.
func (b *Builder) Store(pointer, x, mask *Instr) {
	b.access(Store, Type{}, x.Type.Lanes, mask, pointer, x)
}

// Gather reads an element for each offset. The mask may be nil.
func (b *Builder) Gather(pointer, offsets, mask *Instr) *Instr {
	lanes := offsets.Type.Lanes
	if lanes == 1 {
		return b.Load(b.Offset(pointer, offsets), 1, mask)
	}
	return b.access(Gather, Type{DType: pointer.Type.DType, Lanes: lanes}, lanes, mask, pointer, offsets)
}

// Scatter writes an element for each offset. The mask may be nil.
func (b *Builder) Scatter(pointer, offsets, x, mask *Instr) {
	b.access(Scatter, Type{}, x.Type.Lanes, mask, pointer, offsets, x)
}

// Var returns a new variable that holds x.
func (b *Builder) Var(x *Instr) *Instr {
	v := b.Add(&Instr{Kind: Var, Type: x.Type})
	b.Set(v, x)
	return v
}

// Get reads a variable.
func (b *Builder) Get(v *Instr) *Instr {
	return b.Add(&Instr{Kind: Get, Type: v.Type, Args: []*Instr{v}})
}

// Set writes a variable.
func (b *Builder) Set(v, x *Instr) { b.Do(Set, 0, v, b.Splat(x, v.Type.Lanes)) }

// Do adds an instruction that has no value and no blocks.
func (b *Builder) Do(kind Kind, n int, args ...*Instr) {
	b.Add(&Instr{Kind: kind, N: int64(n), Args: args})
}

func (b *Builder) counting(in *Instr, body func(b *Builder, i *Instr)) *Instr {
	in.Type = Scalar(ir.I64)
	in.Blocks = []*Block{b.Nest(func(b *Builder) { body(b, in) })}
	return b.Add(in)
}

// For runs body for i = from, from+step, ... while i < to.
func (b *Builder) For(from, to *Instr, step int, body func(b *Builder, i *Instr)) *Instr {
	return b.counting(&Instr{Kind: For, Args: []*Instr{from, to}, N: int64(step)}, body)
}

// Parallel runs body for each of n tasks. Unless shared is nil or true, this thread runs them all.
func (b *Builder) Parallel(n, shared *Instr, body func(b *Builder, task *Instr)) *Instr {
	if shared == nil {
		shared = b.Const(Scalar(ir.Bool), 1)
	}
	return b.counting(&Instr{Kind: Parallel, Args: []*Instr{n, shared}}, body)
}

// Repeat runs body until it exits.
func (b *Builder) Repeat(body func(*Builder)) {
	b.Add(&Instr{Kind: Repeat, Blocks: []*Block{b.Nest(body)}})
}

// Switch runs case i of n.
func (b *Builder) Switch(i *Instr, n int, build func(b *Builder, i int)) {
	if n == 1 {
		build(b, 0)
		return
	}
	blocks := ir.Map(ir.Range(0, n), func(i int) *Block { return b.Nest(func(b *Builder) { build(b, i) }) })
	b.Add(&Instr{Kind: Switch, Args: []*Instr{i}, Blocks: blocks})
}

// If runs then if p is true.
func (b *Builder) If(p *Instr, then func(*Builder)) {
	if p.Is(0) {
		return
	}
	b.Switch(p, 2, func(b *Builder, i int) {
		if i == 1 {
			then(b)
		}
	})
}

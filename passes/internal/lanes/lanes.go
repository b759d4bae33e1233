// Package lanes runs scalar code on several elements at once, one in each lane of a
// vector. A mask holds the lanes that have reached an instruction. A branch runs if
// any lane takes it, and a loop until all have left; lanes that are masked out write
// nothing and cannot fail. What is the same in all lanes stays a scalar.
package lanes

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// Widen builds body for index = first, first+1, ... in the lanes that mask holds, of
// which there must be one. Each Exit in body stands directly in its Repeat. Unless
// exact is set, lanes that are masked out may read scratch that they have not written.
func Widen(b *loop.Builder, body *loop.Block, index, first, mask *loop.Instr, exact bool) {
	lanes := mask.Type.Lanes
	w := widener{
		variation: study(body, index), b: b, mask: mask, lanes: lanes, index: index, first: first, exact: exact,
		values:   map[*loop.Instr]*loop.Instr{index: b.Apply(ir.Add, first, b.Count(ir.I64, lanes))},
		pointers: map[*loop.Instr]pointer{}, vectors: map[*loop.Instr]*loop.Instr{},
	}
	w.block(body)
}

type widener struct {
	variation
	b            *loop.Builder
	mask         *loop.Instr
	lanes        int
	index, first *loop.Instr
	exact        bool

	values   map[*loop.Instr]*loop.Instr
	pointers map[*loop.Instr]pointer // those that vary
	// Each variable is kept both as a scalar, in values, and as a vector. A Get reads the one that is right.
	vectors map[*loop.Instr]*loop.Instr
}

// value returns what stands for x, which is x itself if it comes from outside.
func (w widener) value(x *loop.Instr) *loop.Instr {
	if y := w.values[x]; y != nil {
		return y
	}
	return x
}

func (w widener) under(b *loop.Builder, mask *loop.Instr) widener {
	w.b, w.mask = b, mask
	return w
}

func (w widener) block(block *loop.Block) {
	for _, in := range block.Instrs {
		w.widen(in)
	}
}

func (w widener) widen(in *loop.Instr) {
	outer := w.b.At(in.Pos)
	w.values[in] = w.instr(in, ir.Map(in.Args, w.value))
	w.b.Pos = outer
}

func (w widener) instr(in *loop.Instr, args []*loop.Instr) *loop.Instr {
	b := w.b
	switch in.Kind {
	case loop.Const:
		return b.Respread(in, in.Type.Lanes)
	case loop.Apply:
		return b.Cast(in.Fn, in.Type.DType, args...)
	case loop.Most:
		return w.most(args[0])
	case loop.Var:
		w.vectors[in] = b.Var(b.Const(loop.Type{DType: in.Type.DType, Lanes: w.lanes}, 0))
	case loop.Get:
		if w.varies[in] {
			return b.Get(w.vectors[in.Args[0]])
		}
	case loop.Set:
		w.set(in, args[1])
		if w.varies[in] {
			return nil
		}
	case loop.For:
		w.count(in, args[0], args[1])
		return nil
	case loop.Repeat:
		w.repeat(in)
		return nil
	case loop.Switch:
		w.branch(in, args[0])
		return nil
	case loop.Fail:
		args = ir.Map(args, w.inFirstLane)
	default:
		if w.varies[in] {
			return w.memory(in, args)
		}
	}
	return b.Add(&loop.Instr{Kind: in.Kind, Type: in.Type, Args: args, N: in.N, Data: in.Data})
}

// most returns the greatest x in the lanes that are running, which is not negative.
func (w widener) most(x *loop.Instr) *loop.Instr {
	if x.Type.Lanes == 1 {
		return x
	}
	return w.b.Fold(ir.Max, w.b.Apply(ir.Select, w.mask, x, w.b.Int(0)))
}

func (w widener) inFirstLane(x *loop.Instr) *loop.Instr {
	b, lane := w.b, w.b.Count(ir.I64, w.lanes)
	first := b.Fold(ir.Min, b.Apply(ir.Select, w.mask, lane, b.Int(int64(w.lanes))))
	return b.Fold(ir.Or, b.Apply(ir.Select, b.Apply(ir.Eq, lane, first), x, b.Int(0)))
}

func (w widener) set(in, x *loop.Instr) {
	v := w.vectors[in.Args[0]]
	if slices.ContainsFunc(w.between(in), func(around *loop.Instr) bool { return w.diverges[around] }) {
		x = w.b.Apply(ir.Select, w.mask, x, w.b.Get(v))
	}
	w.b.Set(v, x)
}

func (w widener) count(in, from, to *loop.Instr) {
	step := func(w widener, i *loop.Instr) {
		w.values[in] = i
		w.block(in.Blocks[0])
	}
	if !w.diverges[in] {
		w.b.For(from, to, int(in.N), func(b *loop.Builder, i *loop.Instr) { step(w.under(b, w.mask), i) }).Short = in.Short
		return
	}
	length := w.b.Apply(ir.Sub, to, from)
	w.b.For(w.b.Int(0), w.most(length), int(in.N), func(b *loop.Builder, done *loop.Instr) {
		step(w.under(b, b.Apply(ir.And, w.mask, b.Apply(ir.Lt, done, length))), b.Apply(ir.Add, from, done))
	})
}

func (w widener) repeat(in *loop.Instr) {
	running := w.b.Var(w.mask)
	w.b.Repeat(func(b *loop.Builder) {
		w := w.under(b, b.Get(running))
		for _, inner := range in.Blocks[0].Instrs {
			if inner.Kind != loop.Exit || !w.varies[inner] {
				w.widen(inner)
				continue
			}
			w.mask = b.Apply(ir.And, w.mask, b.Apply(ir.Not, w.value(inner.Args[0])))
			b.Set(running, w.mask)
			b.Do(loop.Exit, 0, b.Apply(ir.Not, b.Fold(ir.Or, w.mask)))
		}
	})
}

func (w widener) branch(in, choice *loop.Instr) {
	b := w.b
	if !w.diverges[in] {
		b.Switch(choice, len(in.Blocks), func(b *loop.Builder, i int) { w.under(b, w.mask).block(in.Blocks[i]) })
		return
	}
	rest := w.mask
	for i, block := range in.Blocks {
		taking := rest
		if i < len(in.Blocks)-1 {
			chosen := b.Apply(ir.Eq, choice, b.Const(choice.Type, ir.Scalar(i)))
			taking, rest = b.Apply(ir.And, rest, chosen), b.Apply(ir.And, rest, b.Apply(ir.Not, chosen))
		}
		if len(block.Instrs) > 0 {
			b.If(b.Fold(ir.Or, taking), func(b *loop.Builder) { w.under(b, taking).block(block) })
		}
	}
}

package nest

import (
	"cmp"
	"maps"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A point is one iteration of a nest: a single element, or a vector of them along one axis.
type point struct {
	emit.Scope
	// along is the axis of the vector, whose name is bound to the first lane's index. In a grid there is none, and each name is bound to a vector.
	along string
	lanes int         // 1 if there is no vector
	mask  *loop.Instr // the lanes in use, of which there is at least one unless it is in a grid; nil for all
	used  *loop.Instr // their number, if they are the first
	data  map[string]*node
	known map[*node]*loop.Instr
	soon  lookAhead
}

// within returns the point inside a loop of p's, whose index is bound to name.
func (p point) within(s emit.Scope, name string, i *loop.Instr) point {
	p.Scope, p.known = s.Bind(name, i), maps.Clone(p.known)
	return p
}

// inBranch returns the point inside a branch of p's, where some conditions may be known to hold in every lane.
func (p point) inBranch(b *loop.Builder, holding ...*node) point {
	p.Scope, p.known = p.In(b), maps.Clone(p.known)
	for _, n := range holding {
		p.known[n] = b.Const(loop.Scalar(ir.Bool), 1)
	}
	return p
}

// only returns p with its first n lanes in use, or all if there are not so many.
func (p point) only(n *loop.Instr) point {
	p.mask, p.used = p.FirstLanes(n, p.lanes)
	return p
}

// value computes n. It is a scalar if it is the same in all lanes.
func (p point) value(n *node) *loop.Instr {
	if x := p.known[n]; x != nil {
		return x
	}
	x, outer := n.value, p.B.At(n.pos)
	switch n.kind {
	case scalarNode:
	case indexNode:
		x = p.index(n.offset)
	case loadNode:
		x = p.load(n)
	case applyNode:
		args := ir.Map(n.args, p.value)
		if n.fn.IsElementary() {
			x = p.Elementary(n.fn, args)
		} else {
			x = p.B.Cast(n.fn, n.dtype, args...)
		}
	}
	p.known[n], p.B.Pos = x, outer
	return x
}

// first returns the value of a name in the first lane, or in every lane if it was loaded.
func (p point) first(name string) *loop.Instr {
	if n := p.data[name]; n != nil {
		return p.value(n)
	}
	return p.Named(name)
}

// index computes a polynomial in every lane.
func (p point) index(n ir.Size) *loop.Instr {
	b := p.B
	if !n.Mentions(p.along) || p.lanes == 1 {
		return emit.Index(b, n, p.first)
	}
	if stride, _, ok := n.Linear(p.along); ok {
		return b.Apply(ir.Add, emit.Index(b, n, p.first), b.Apply(ir.Mul, b.Count(ir.I64, p.lanes), emit.Index(b, stride, p.first)))
	}
	return emit.Index(b, n, func(name string) *loop.Instr {
		if name == p.along {
			return b.Apply(ir.Add, p.Named(name), b.Count(ir.I64, p.lanes))
		}
		return p.first(name)
	})
}

// address returns where the lanes of a loadNode are. If offsets is nil, they are
// the given number of consecutive elements.
func (p point) address(n *node) (pointer, offsets *loop.Instr, lanes int) {
	start := emit.Index(p.B, n.offset, p.first)
	if start.Type.Lanes == 1 {
		if p.lanes == 1 {
			return p.B.Offset(n.value, start), nil, 1
		}
		if stride, _, ok := n.offset.Linear(p.along); ok && stride.Is(0) {
			return p.B.Offset(n.value, start), nil, 1
		} else if ok && stride.Is(1) {
			return p.B.Offset(n.value, start), nil, p.lanes
		}
	}
	return n.value, p.index(n.offset), p.lanes
}

func (p point) guard(n *node) *loop.Instr {
	if n.guard == nil {
		return nil
	}
	return p.value(n.guard)
}

func (p point) load(n *node) *loop.Instr {
	b, guard := p.B, p.guard(n)
	pointer, offsets, lanes := p.address(n)
	switch {
	case offsets != nil:
		return b.Gather(pointer, offsets, p.Both(p.mask, guard))
	case lanes > 1:
		p.prefetch(n, pointer)
		return b.Load(pointer, lanes, p.Both(p.mask, guard))
	case p.lanes == 1:
		return b.Load(pointer, 1, p.Both(p.mask, guard))
	case guard == nil || guard.Type.Lanes == 1:
		return b.Load(pointer, 1, guard)
	}
	x := b.Load(pointer, 1, b.Fold(ir.Or, p.Both(p.mask, guard)))
	return b.Apply(ir.Select, guard, x, b.Const(x.Type, 0))
}

// A write is a value and the loadNode that says where it goes.
type write struct {
	to *node
	x  *loop.Instr
}

// store makes some writes. Those with a stride go through the stack, one lane at a time,
// which takes a fraction of the time of a scatter instruction and fills each row in order.
func (p point) store(writes ...write) {
	b := p.B
	var strided []func(b *loop.Builder, lane *loop.Instr)
	outer := b.Pos
	for _, w := range writes {
		b.At(w.to.pos)
		x, mask := b.Splat(w.x, p.lanes), p.Both(p.mask, p.guard(w.to))
		pointer, offsets, _ := p.address(w.to)
		start := emit.Index(b, w.to.offset, p.first)
		switch stride, _, linear := w.to.offset.Linear(p.along); {
		case w.to.padded && p.lanes*w.to.dtype.Bytes() <= p.VectorBytes:
			b.Store(pointer, x, nil) // a load need not wait for a store that has no mask
		case offsets == nil && p.lanes > 1 && p.along == "": // a grid's lanes have the same place, and the mask picks one
			b.Scatter(pointer, b.Splat(b.Int(0), p.lanes), x, mask)
		case offsets == nil:
			b.Store(pointer, x, mask)
		case !linear || start.Type.Lanes > 1 || w.to.guard != nil || p.FreeMasks:
			b.Scatter(pointer, offsets, x, mask)
		default:
			staged := b.Add(&loop.Instr{Kind: loop.Stack, Type: pointer.Type, N: int64(p.lanes)})
			b.Store(staged, x, nil)
			first, step := b.Offset(pointer, start), emit.Index(b, stride, p.first)
			strided = append(strided, func(b *loop.Builder, lane *loop.Instr) {
				b.Store(b.Offset(first, b.Apply(ir.Mul, lane, step)), b.Load(b.Offset(staged, lane), 1, nil), nil)
			})
		}
	}
	if b.Pos = outer; len(strided) > 0 {
		b.For(b.Int(0), cmp.Or(p.used, b.Int(int64(p.lanes))), 1, func(b *loop.Builder, lane *loop.Instr) {
			for _, move := range strided {
				move(b, lane)
			}
		}).Short = true
	}
}

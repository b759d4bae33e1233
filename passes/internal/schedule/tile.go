package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// The size of a tile, in elements of a loop's carry.
const (
	tileBytes = 640 << 10 // all that a tile keeps should fit a level 2 cache
	minTile   = 64
	maxTile   = 1024 // its carries should fit a level 1 cache
	tileStep  = 16
)

// Tile finds an axis along which a loop, and the ops around it, are independent, and
// runs them all on one tile of that axis at a time. What passes between them, such as
// the tape of a gradient, shrinks to a tile and stays in the cache, and the tiles go
// to threads.
//
//	tape = scan(h[n]); g = scan(tape[t,n])  =>  g = tile { tape = scan(h[w]); scan(tape[t,w]) }
func Tile(f *ir.Func) *ir.Func {
	for tiled := true; tiled; {
		t := tiler{}
		f = f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value { return t.region(b, f.Body, params) })
		tiled = t.tiled
	}
	return f
}

// A tiler tiles at most one group of each region.
type tiler struct{ tiled bool }

func (t *tiler) region(b *ir.Builder, r *ir.Region, args []*ir.Value) []*ir.Value {
	var g *group
	for _, op := range r.Ops {
		if g == nil && op.Kind == ir.Scan && op.Carries > 0 {
			g = findGroup(r.Ops, op)
		}
	}
	if g == nil {
		return b.InlineWith(r, args, t.op)
	}
	t.tiled = true
	env := ir.Env{}
	env.Set(r.Params, args)
	outside := slices.DeleteFunc(slices.Clone(r.Ops), func(op *ir.Op) bool { return g.threads[op] != nil })
	emit := func(after bool) {
		for _, op := range outside {
			if g.after[op] == after {
				b.Pos = op.Pos
				env.Set(op.Results, ir.Copy(b, op, env.Get(op.Args)))
			}
		}
	}
	used := slices.Clone(r.Results)
	for _, op := range outside {
		used = append(used, op.Args...)
	}
	emit(false)
	g.emit(b, env, used)
	emit(true)
	return env.Get(r.Results)
}

// op looks for groups inside op, unless its regions already run on threads.
func (t *tiler) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.Kind == ir.Tile || op.Kind == ir.Scan && op.Carries == 0 {
		return ir.Copy(b, op, args)
	}
	operands, captures := op.Split(args)
	return b.Emit(op.Attrs, operands, ir.Types(op.Results), ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
		return b.Body(ir.Types(op.Own(r)), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
			return t.region(b, r, slices.Concat(params, captures))
		})
	})...)
}

// cut returns v's shape with the group's axes, which start at axis, as one of size n.
// The rank is kept, so that the ops' attributes still hold.
func (g *group) cut(v *ir.Value, axis int, n ir.Size) ir.Shape {
	return slices.Concat(v.Shape[:axis], slices.Repeat(ir.Shape{ir.Int(1)}, g.width-1), ir.Shape{n}, v.Shape[axis+g.width:])
}

// tileWidth returns how much of the axis a tile takes.
func (g *group) tileWidth() ir.Size {
	one := ir.Int(1)
	var bytes, carried ir.Size // for each unit of the axis
	for _, op := range g.ops {
		for i, v := range op.Results {
			if op.Kind != ir.Scan {
				continue
			}
			elements := g.cut(v, g.threads[op][v], one).Elements()
			bytes = bytes.Add(elements.Mul(ir.Int(v.DType.Bytes())))
			if i < op.Carries {
				carried = carried.Max(elements)
			}
		}
	}
	carried = carried.Max(one)
	width := ir.Int(tileBytes).Div(bytes.Max(one)).Min(ir.Int(maxTile).Div(carried)).Max(ir.Int(minTile).Div(carried))
	if carried.Is(1) {
		return width.Div(ir.Int(tileStep)).Mul(ir.Int(tileStep))
	}
	return width.Max(one)
}

// emit builds the Tile op, and adds to env those of its values that are used.
func (g *group) emit(b *ir.Builder, env ir.Env, used []*ir.Value) {
	start, length := b.FreshSize(), b.FreshSize()
	attrs := ir.Attrs{Kind: ir.Tile, Sizes: ir.Shape{g.size, g.tileWidth()}, Names: []string{start, length}}
	var outs []*ir.Value
	var types []ir.Type
	for _, op := range g.ops {
		for _, v := range op.Results {
			switch axis, tiled := g.threads[op][v]; {
			case !slices.Contains(used, v):
				continue
			case tiled:
				attrs.Axes = append(attrs.Axes, axis+g.width-1)
				types = append(types, ir.Type{DType: v.DType, Shape: g.cut(v, axis, g.size)})
			default:
				attrs.Axes, types = append(attrs.Axes, -1), append(types, v.Stacked(g.size.CeilDiv(attrs.Sizes[1])))
			}
			outs = append(outs, v)
		}
	}
	body := b.Block(func(b *ir.Builder) []*ir.Value {
		tiles := ir.Env{}
		for _, op := range g.ops {
			b.Pos = op.Pos
			args := ir.Map(op.Args, func(v *ir.Value) *ir.Value {
				axis, cut := g.threads[op][v]
				switch {
				case tiles[v] != nil:
					return tiles[v]
				case cut:
					return b.Slice(b.Reshape(env[v], g.cut(v, axis, g.size)), axis+g.width-1, ir.Name(start), ir.Name(length))
				}
				return env[v]
			})
			tiles.Set(op.Results, g.narrow(g.threads[op], ir.Name(length))(b, op, args))
		}
		return tiles.Get(outs)
	})
	for i, whole := range b.Emit(attrs, nil, types, body) {
		if v := outs[i]; attrs.Axes[i] < 0 {
			env[v] = b.Reduce(v.Op.Fn, whole, []int{0})
		} else {
			env[v] = b.Reshape(whole, v.Shape)
		}
	}
}

// narrow returns the rule that copies ops with the axis of t cut to length.
func (g *group) narrow(t thread, length ir.Size) ir.Rule {
	typeOf := func(v *ir.Value) ir.Type {
		if axis, ok := t[v]; ok {
			return ir.Type{DType: v.DType, Shape: g.cut(v, axis, length)}
		}
		return v.Type
	}
	return func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		return b.Retype(op, op.Attrs, args, typeOf, g.narrow(t, length))
	}
}

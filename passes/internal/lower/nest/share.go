package nest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// Nests that differ only in their arrays and sizes are one function, whose loops are built once. To find them,
// a nest is copied with all that stays the same through its loops taken out as arguments:
//
//	for i < n*d: y[i] = x[3*n*d + i] / (n-1)   =>   f(n*d, &y[0], &x[3*n*d], n-1)
//	                                                f(size, a, b, c): for i < size: a[i] = b[i] / c

// call emits k as a call.
func (k *Nest) call() []*loop.Instr {
	g := generaliser{
		Call: k.NewCall("nest"), from: k, outside: k.at(k.Scope),
		to:    &Nest{data: map[string]*node{}, cost: k.cost, lanes: k.lanes, vectors: k.vectors, interleaved: k.interleaved},
		names: map[string]ir.Size{}, copies: map[*node]numbered{}, origins: map[*loop.Instr]origin{}, fixed: map[*node]bool{},
	}
	g.axes()
	for _, s := range k.stores {
		g.Note("store")
		g.to.stores = append(g.to.stores, store{g.node(s.to), g.node(s.value)})
	}
	for _, r := range k.reductions {
		g.Note("reduce " + r.fn.String())
		g.NotePos(r.pos)
		g.to.reductions = append(g.to.reductions, reduction{r.fn, g.node(r.of), g.node(r.to), r.pos})
	}
	return g.Emit(func(s emit.Scope) []*loop.Instr {
		g.to.Scope = s
		return g.to.loops()
	})
}

// A generaliser makes the copy, and describes it in the call's key as it goes.
type generaliser struct {
	*emit.Call
	from, to *Nest
	outside  point              // where the caller works out the arguments
	names    map[string]ir.Size // what stands for each axis and loaded index
	copies   map[*node]numbered
	origins  map[*loop.Instr]origin
	fixed    map[*node]bool // what isFixed has found
}

type numbered struct {
	*node
	number int
}

// An origin is the element of an array whose address is passed. The array's other accesses are relative to it.
type origin struct {
	offset  ir.Size
	pointer *loop.Instr
}

func (g *generaliser) axes() {
	g.Note(fmt.Sprint(g.to.cost, g.to.lanes, g.to.vectors, g.to.interleaved))
	for _, name := range g.from.joined {
		g.names[name] = ir.Size{}
	}
	for i, a := range g.from.axes {
		own := axis{name: fmt.Sprint(axisPrefix, i), role: a.role}
		if _, static := a.size.Static(); static {
			own.size = g.Size(a.size)
		} else {
			own.size = g.Unknown(a.size) // a square is not worth code of its own
		}
		if a.name == g.from.vector {
			g.to.vector = own.name
		}
		g.Note(fmt.Sprint(own.role, g.to.vector))
		g.to.axes, g.names[a.name] = append(g.to.axes, own), ir.Name(own.name)
	}
}

func (g *generaliser) node(n *node) *node {
	if n == nil {
		g.Note("none")
		return nil
	}
	if old, done := g.copies[n]; done {
		g.Note(fmt.Sprint("node ", old.number))
		return old.node
	}
	var own *node
	switch {
	case g.isFixed(n):
		own = &node{kind: scalarNode, dtype: n.dtype, value: g.Value(g.outside.value(n))}
	case n.kind == loadNode:
		own = g.load(n)
	case n.kind == indexNode:
		g.Note("index")
		own = &node{kind: indexNode, dtype: n.dtype, offset: g.polynomial(n.offset)}
	default:
		g.Note(n.fn.String() + " " + n.dtype.String())
		own = &node{kind: applyNode, dtype: n.dtype, fn: n.fn, args: ir.Map(n.args, g.node)}
	}
	if own.kind != scalarNode {
		own.pos = n.pos
		g.NotePos(n.pos)
	}
	g.copies[n], g.to.nodes = numbered{own, len(g.copies)}, append(g.to.nodes, own)
	return own
}

// isFixed reports whether n is the same all through the nest, and reads no memory.
func (g *generaliser) isFixed(n *node) bool {
	if _, known := g.fixed[n]; !known {
		g.fixed[n] = n.kind != loadNode && !slices.ContainsFunc(n.offset.Names(), changes) &&
			!slices.ContainsFunc(n.args, func(arg *node) bool { return !g.isFixed(arg) })
	}
	return g.fixed[n]
}

// changes reports whether a name's value belongs to an iteration.
func changes(name string) bool {
	return strings.HasPrefix(name, axisPrefix) || strings.HasPrefix(name, indexPrefix)
}

func atomChanges(a *ir.Atom) bool { return slices.ContainsFunc(a.Size().Names(), changes) }

func (g *generaliser) load(n *node) *node {
	g.Note(fmt.Sprint("load ", n.padded))
	start, known := g.origins[n.value]
	if !known {
		for _, t := range n.offset.Terms() {
			if !slices.ContainsFunc(t.Atoms, atomChanges) {
				start.offset = start.offset.Add(t.Size())
			}
		}
		start.pointer = g.from.B.Offset(n.value, g.from.Size(start.offset))
		g.origins[n.value] = start
	}
	return &node{
		kind: loadNode, dtype: n.dtype, value: g.Value(start.pointer), offset: g.polynomial(n.offset.Sub(start.offset)),
		guard: g.node(n.guard), ahead: g.Size(n.ahead), padded: n.padded,
	}
}

// polynomial returns n with each stride, and whatever else is fixed in it, passed as one size.
func (g *generaliser) polynomial(n ir.Size) (general ir.Size) {
	type part struct{ changing, fixed ir.Size }
	var parts []part
	for _, t := range n.Terms() {
		p := part{ir.Int(1), ir.Int(t.Coef)}
		for _, a := range t.Atoms {
			if atomChanges(a) {
				p.changing = p.changing.Mul(g.atom(a))
			} else {
				p.fixed = p.fixed.Mul(a.Size())
			}
		}
		if i := slices.IndexFunc(parts, func(q part) bool { return q.changing.Equal(p.changing) }); i >= 0 {
			parts[i].fixed = parts[i].fixed.Add(p.fixed)
		} else if !p.changing.Is(0) {
			parts = append(parts, p)
		}
	}
	slices.SortStableFunc(parts, func(p, q part) int { return strings.Compare(p.changing.String(), q.changing.String()) })
	for _, p := range parts {
		general = general.Add(p.changing.Mul(g.Size(p.fixed)))
	}
	g.Note(general.String())
	return general
}

// atom returns what stands for an axis, a loaded index, or a quotient of those that a Reshape has given rise to.
func (g *generaliser) atom(a *ir.Atom) ir.Size {
	if a.Fn == ir.Div {
		return g.polynomial(a.X).Div(g.polynomial(a.Y))
	}
	if a.Fn != ir.NoFn { // Min and Max take each name to be a size, and an index or a stride may be negative
		panic(fmt.Errorf("the index %s has a %s, but may only add, multiply and divide", a.Size(), a.Fn))
	}
	if _, known := g.names[a.Name]; !known {
		index := g.node(g.from.data[a.Name])
		name := fmt.Sprint(indexPrefix, len(g.to.data))
		g.to.data[name], g.names[a.Name] = index, ir.Name(name)
	}
	return g.names[a.Name]
}

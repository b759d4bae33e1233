package aot

import "github.com/aotc/aotc/ir"

// usage is how much of each limit a trace has taken.
type usage struct {
	ops, depth int
	constants  int64 // the bytes in Const ops
}

func exceeds[N int | int64](n, limit N) bool { return limit > 0 && n > limit }

// constantBytes is 0 for a scalar, which is only an op.
func constantBytes(t ir.DType, elements int) int64 {
	if elements <= 1 {
		return 0
	}
	return int64(elements) * int64(t.Bytes())
}

func (u *usage) add(op *ir.Op, times int) {
	u.ops += times
	if op.Kind == ir.Const {
		u.constants += int64(times) * constantBytes(op.Results[0].DType, len(op.Data))
	}
}

// admit appends an op to the trace, if the limits allow.
func (g *Graph) admit(b *ir.Builder, op *ir.Op) []*ir.Value {
	g.used.add(op, 1)
	if exceeds(g.used.ops, g.limits.Ops) && !withinAdaptive(b) {
		fail("a Go loop is unrolled, with ops for every step: use aot.For, aot.Scan or aot.Vmap, or raise ops under [limits] in aotc.toml",
			"the trace of %s has more than %d ops", g.export.Name, g.limits.Ops)
	}
	g.needRoom(0)
	return b.Append(op)
}

// withinAdaptive reports whether b builds part of an Adaptive op. That is held to the
// limit once it is whole, and its rules have been released.
func withinAdaptive(b *ir.Builder) bool {
	return b != nil && (b.Within == ir.Adaptive || withinAdaptive(b.Parent))
}

// release stops counting a region that is not itself part of the program. Its copies count.
func (g *Graph) release(r *ir.Region) { r.Walk(func(op *ir.Op) { g.used.add(op, -1) }) }

// mark returns a function that stops counting what has been emitted since.
func (g *Graph) mark() (discard func()) {
	before := g.used
	return func() { g.used = before }
}

// needRoom fails unless the trace can take more bytes of constants.
func (g *Graph) needRoom(more int64) {
	if total := g.used.constants + g.large.bytes + more; exceeds(total, g.limits.Constants) {
		fail("pass a large array as an argument, or raise constants under [limits] in aotc.toml",
			"the constants of %s come to %d bytes, and the limit is %d", g.export.Name, total, g.limits.Constants)
	}
}

// descend counts one more level of nesting.
func (g *Graph) descend() {
	if exceeds(g.used.depth+1, g.limits.Depth) {
		fail("recursion is unrolled at build time: use aot.While or aot.For, and aot.Switch for a chain of Conds, or raise depth under [limits] in aotc.toml",
			"control flow and derivatives in %s are nested more than %d deep", g.export.Name, g.limits.Depth)
	}
	g.used.depth++
}

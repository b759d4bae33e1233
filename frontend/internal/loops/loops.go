// Package loops emits the counted loops of plain Go. One whose steps are independent, but for what
// they add up or write, becomes a Vmap. It is then vector code, runs on threads or a GPU, and has no tape.
//
//	for i := range n { y[i] = f(i); sum += g(i) }   =>   y, terms = vmap(f, g)(iota n); sum += reduce terms
//
// Each carry must have one of a few roles for that. Otherwise the loop is a Scan, and runs in order.
package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// smallElements is the size of an array that is about as cheap as a few scalars: a 4×4 matrix.
const smallElements = 16

// IsSmall reports whether v is a scalar, or has a few elements.
func IsSmall(v *ir.Value) bool { return v.Shape.Elements().AtMost(ir.Int(smallElements)) }

// A Step builds one step, and returns the new carries.
type Step func(b *ir.Builder, step *ir.Value, carries []*ir.Value) []*ir.Value

// For emits a loop of n steps, and returns its last carries. What it builds only to look at, it discards from a mark.
func For(b *ir.Builder, mark Mark, n ir.Size, inits []*ir.Value, step Step) []*ir.Value {
	return newLoop(b, mark, n, inits, step).emit(true)
}

// A Mark returns a function that stops counting, against a limit, the ops that have been emitted since.
type Mark func() (discard func())

func (l *loop) emit(mayCut bool) []*ir.Value {
	var roles []*role
	if slices.ContainsFunc(l.live, l.isWorthFlattening) {
		flat := l.flattened()
		if roles = flat.roles(); roles != nil {
			l = flat
		}
	}
	if roles == nil {
		roles = l.roles()
	}
	switch {
	case roles == nil:
		return l.b.Scan(l.n, l.inits, nil, func(b *ir.Builder, i *ir.Value, carries, _ []*ir.Value) []*ir.Value { return l.copy(b, i, carries) })
	case mayCut && l.outgrowsItsData(roles):
		return l.inBlocks()
	default:
		return l.together(roles)
	}
}

// A loop is a body that is being looked at. Its parameters are the step, the carries and the captures.
type loop struct {
	b               *ir.Builder // outside the loop
	mark            Mark
	n               ir.Size
	body            *ir.Region
	inits, captures []*ir.Value

	live   []*ir.Op               // those that the results and the checks need
	users  map[*ir.Value][]*ir.Op // among those, once for each use, with nil for a result
	varies map[*ir.Value]bool     // from step to step
}

func newLoop(b *ir.Builder, mark Mark, n ir.Size, inits []*ir.Value, step Step) *loop {
	defer mark()()
	body := b.Body(append([]ir.Type{{DType: ir.I64}}, ir.Types(inits)...), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		return step(b, params[0], params[1:])
	})
	l := &loop{b: b, mark: mark, n: n, body: body, inits: inits, captures: body.Close(), users: map[*ir.Value][]*ir.Op{}, varies: map[*ir.Value]bool{}}
	l.live = Live(body, body.Results)
	for _, v := range body.Params[:1+len(inits)] {
		l.varies[v] = true
	}
	for _, op := range l.live {
		for _, v := range op.Args {
			l.users[v] = append(l.users[v], op)
		}
		for _, v := range op.Results {
			l.varies[v] = l.anyVaries(op.Args)
		}
	}
	for _, v := range body.Results {
		l.users[v] = append(l.users[v], nil)
	}
	return l
}

// Live returns the ops of r that may fail or run for ever, and those that they or some results need.
func Live(r *ir.Region, results []*ir.Value) []*ir.Op { return needed(r, results, acts) }

func acts(op *ir.Op) bool { return op.Contains((*ir.Op).Acts) }

func (l *loop) anyVaries(values []*ir.Value) bool {
	return slices.ContainsFunc(values, func(v *ir.Value) bool { return l.varies[v] })
}

func (l *loop) step() *ir.Value { return l.body.Params[0] }

// carry returns carry k as a step finds it, and as it leaves it.
func (l *loop) carry(k int) (before, after *ir.Value) { return l.body.Params[1+k], l.body.Results[k] }

// copy is the Step that l was made from.
func (l *loop) copy(b *ir.Builder, step *ir.Value, carries []*ir.Value) []*ir.Value {
	return b.Inline(l.body, []*ir.Value{step}, carries, l.captures)
}

// needed returns the ops of r that some values need, and those that are kept with what they need.
func needed(r *ir.Region, values []*ir.Value, keep func(*ir.Op) bool) (ops []*ir.Op) {
	wanted := map[*ir.Value]bool{}
	want := func(values []*ir.Value) {
		for _, v := range values {
			wanted[v] = true
		}
	}
	want(values)
	for _, op := range slices.Backward(r.Ops) {
		if keep(op) || slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return wanted[v] }) {
			ops = append(ops, op)
			want(op.Args)
		}
	}
	slices.Reverse(ops)
	return ops
}

// copyOps copies some ops of the body by a rule, for one step and some carries, and returns what stands for each value.
func (l *loop) copyOps(b *ir.Builder, ops []*ir.Op, step *ir.Value, carries []*ir.Value, rule ir.Rule) ir.Env {
	return b.Replace(&ir.Region{Params: l.body.Params, Ops: ops}, slices.Concat([]*ir.Value{step}, carries, l.captures), rule)
}

// at works out some values as one step would, from the first carries. That step has run, or there are none and the values do not matter.
func (l *loop) at(step *ir.Value, values ...*ir.Value) []*ir.Value {
	ops := needed(l.body, values, never)
	again := func(b *ir.Builder) []*ir.Value { return l.copyOps(b, ops, step, l.inits, quietly).Get(values) }
	if !slices.ContainsFunc(ops, func(op *ir.Op) bool { return op.Contains(ir.Is(ir.While, ir.Sized)) }) {
		return again(l.b)
	}
	// Such a loop might not end, if its input means nothing.
	return l.b.If(l.hasSteps(), again, func(b *ir.Builder) []*ir.Value { return ir.Map(ir.Types(values), b.Zeros) })
}

// quietly copies an op that has run before. Its checks have passed and its loops have ended.
func quietly(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.Kind == ir.Assert {
		return nil
	}
	attrs := op.Attrs
	attrs.Ends = op.Kind == ir.While
	return b.Retype(op, attrs, args, func(v *ir.Value) ir.Type { return v.Type }, quietly)
}

func (l *loop) hasSteps() *ir.Value { return l.b.Apply(ir.Lt, l.b.Int(0), l.b.DimValue(l.n)) }

func (l *loop) lastStep() *ir.Value { return l.b.DimValue(l.n.Sub(ir.Int(1))) }

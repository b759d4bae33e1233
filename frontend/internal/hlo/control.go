package hlo

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

func (e emitter) function(name string) *mlir.Op {
	if e.module.Funcs[name] == nil {
		e.malformed("there is no function %.100q", name)
	}
	return e.module.Funcs[name]
}

func (s site) callOp() []value {
	f := s.function(s.attribute("callee").Text)
	results := s.call(f, s.args)
	s.noteDivision(f, s.args, results)
	return results
}

// branch translates a case. Of one that chooses by the platform, the other regions may hold anything.
func (s site) branch() []value {
	index, regions := s.Convert(s.args[0].Value, ir.I64), s.op.Regions
	if i, known := s.sizeOf(index).Static(); known {
		return s.region(s.env, regions[min(uint64(i), uint64(len(regions)-1))], nil)
	}
	var first []value
	bodies := ir.Map(regions, func(r *mlir.Region) *ir.Region {
		return s.Block(func(b *ir.Builder) []*ir.Value {
			results := s.in(b).region(s.env, r, nil)
			if first == nil {
				first = results
			}
			return flatten(s.in(b).conformAll(results, first))
		})
	})
	return unflatten(first, s.Branch(ir.Attrs{Kind: ir.Switch}, []*ir.Value{index}, bodies...))
}

// A loop is a while whose two regions have been translated. They are still open, and have a parameter for each part of a value that changes.
type loop struct {
	start      []*ir.Value
	test, body *ir.Region
}

// while takes what the loop only passes along from outside it. That is how JAX gives a loop its inputs, and its sizes.
func (s site) while() []value {
	body := s.op.Regions[1]
	changing := slices.DeleteFunc(ir.Range(0, len(s.args)), func(i int) bool { return s.source(body.Results[i], 0) == body.Params[i] })
	start := pick(s.args, changing)
	all := func(parts []*ir.Value) []value {
		values := slices.Clone(s.args)
		for i, v := range unflatten(start, parts) {
			values[changing[i]] = v
		}
		return values
	}
	l := loop{start: flatten(start)}
	l.test = s.Body(ir.Types(l.start), func(b *ir.Builder, parts []*ir.Value) []*ir.Value {
		return flatten(s.in(b).region(s.env, s.op.Regions[0], all(parts)))
	})
	l.body = s.Body(ir.Types(l.start), func(b *ir.Builder, parts []*ir.Value) []*ir.Value {
		return flatten(s.in(b).conformAll(pick(s.in(b).region(s.env, body, all(parts)), changing), start))
	})
	prune(l.body)
	if c, counted := s.counter(l); counted {
		return all(s.raise(l, c))
	}
	return all(s.plainWhile(l))
}

// source follows a value back through the calls that only pass it on.
func (e emitter) source(v *mlir.Value, depth int) *mlir.Value {
	for v.Op != nil && v.Op.Name == "call" && depth < maxDepth {
		e.step(e.Pos)
		callee := e.function(v.Op.Attribute("callee").Text).Regions[0]
		passed := slices.Index(callee.Params, e.source(callee.Results[slices.Index(v.Op.Results, v)], depth+1))
		if passed < 0 {
			break
		}
		v = v.Op.Operands[passed]
	}
	return v
}

// plainWhile carries the result of the test. As in XLA, a loop whose results are unused is dropped.
func (e emitter) plainWhile(l loop) []*ir.Value {
	testCaptures, bodyCaptures := l.test.Close(), l.body.Close()
	tested := func(b *ir.Builder, state []*ir.Value) []*ir.Value {
		return slices.Concat(b.Inline(l.test, state, testCaptures), state)
	}
	return e.Loop(ir.Attrs{Kind: ir.While, Ends: true}, tested(e.Builder, l.start), nil, func(b *ir.Builder, _ *ir.Value, carries, _ []*ir.Value) []*ir.Value {
		return tested(b, b.Inline(l.body, carries[1:], bodyCaptures))
	})[1:]
}

// mapped applies f to each index of the first axes of some arrays, which have those in common.
func (e emitter) mapped(axes int, args []value, f func(e emitter, args []value) []value) []value {
	if axes == 0 {
		return f(e, args)
	}
	batch := args[0].Shape[:axes]
	n := batch.Elements()
	rows := ir.Map(flatten(args), func(v *ir.Value) *ir.Value { return e.reshape(v, slices.Concat(ir.Shape{n}, v.Shape[axes:])) })
	var like []value
	body := e.Body(ir.Map(ir.Types(rows), ir.Type.Row), func(b *ir.Builder, parts []*ir.Value) []*ir.Value {
		like = f(e.in(b), unflatten(args, parts))
		return flatten(like)
	})
	results := e.Emit(ir.Attrs{Kind: ir.Vmap, Sizes: ir.Shape{n}}, rows, ir.Map(body.Results, func(v *ir.Value) ir.Type { return v.Stacked(n) }), body)
	return unflatten(like, ir.Map(results, func(v *ir.Value) *ir.Value { return e.Reshape(v, slices.Concat(batch, v.Shape[1:])) }))
}

// scan is the IR's, for values that may be complex. Its step gives the new carries, and then the rows to stack.
func (e emitter) scan(attrs ir.Attrs, carries, xs []value, step func(e emitter, i *ir.Value, carries, rows []value) []value) []value {
	var like []value
	results := e.Loop(attrs, flatten(carries), flatten(xs), func(b *ir.Builder, i *ir.Value, state, rows []*ir.Value) []*ir.Value {
		like = step(e.in(b), i, unflatten(carries, state), unflatten(xs, rows))
		return flatten(like)
	})
	return unflatten(like, results)
}

func forward(steps ir.Size) ir.Attrs { return ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{steps}} }

func backward(steps ir.Size) ir.Attrs {
	return ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{steps}, Reverse: true}
}

// prune drops the ops that neither the results of r nor a callback need. Most of them work out sizes.
func prune(r *ir.Region) {
	live := map[*ir.Value]bool{}
	keep := func(values []*ir.Value) {
		for _, v := range values {
			live[v] = true
		}
	}
	keep(r.Results)
	var kept []*ir.Op
	for _, op := range slices.Backward(r.Ops) {
		if slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return live[v] }) || op.Contains(ir.Is(ir.Callback)) {
			keep(op.Args)
			kept = append(kept, op)
			for _, inner := range op.Regions {
				prune(inner)
			}
		}
	}
	slices.Reverse(kept)
	r.Ops = kept
}

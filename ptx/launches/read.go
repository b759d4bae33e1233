package launches

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A reading is a program as formulas.
type reading struct {
	terms
	names   []string // of the call's first words
	sizes   int      // the number of those that are sizes
	values  map[*loop.Instr]*term
	trips   map[*loop.Instr]*term // of each loop
	vars    map[*loop.Instr]*term // their values at the point that has been reached
	address *leaf
	exits   *[]*term // of the nearest Repeat
}

func read(p *loop.Program, sizes, params []string) *reading {
	r := &reading{
		terms: terms{}, names: slices.Concat(sizes, params), sizes: len(sizes), address: &leaf{role: address},
		values: map[*loop.Instr]*term{}, trips: map[*loop.Instr]*term{}, vars: map[*loop.Instr]*term{},
	}
	r.block(p.Body)
	return r
}

// value returns the formula of in. A vector or a pointer has none, and counts as data.
func (r *reading) value(in *loop.Instr) *term {
	switch {
	case r.values[in] != nil:
	case in.Kind == loop.Const && in.Type.Lanes == 1:
		r.values[in] = r.number(in.Type.DType, in.Data[0])
	default:
		r.values[in] = r.variable(in.Type.DType, &leaf{role: data})
	}
	return r.values[in]
}

func isScalar(in *loop.Instr) bool { return in.Type.Lanes == 1 && !in.Type.Pointer }

func (r *reading) block(b *loop.Block) {
	for _, in := range b.Instrs {
		switch in.Kind {
		case loop.For:
			r.count(in)
		case loop.Repeat:
			r.repeat(in)
		case loop.Exit:
			*r.exits = append(*r.exits, r.value(in.Args[0]))
		case loop.Switch:
			r.branch(in)
		case loop.Parallel:
			r.values[in] = r.variable(ir.I64, &leaf{role: index, typical: r.int(0)})
			r.block(in.Blocks[0])
		case loop.Set:
			if isScalar(in.Args[0]) {
				r.vars[in.Args[0]] = r.value(in.Args[1])
			}
		default:
			if isScalar(in) {
				r.values[in] = r.scalar(in)
			}
		}
	}
}

// scalar returns nil for data.
func (r *reading) scalar(in *loop.Instr) *term {
	switch t := in.Type.DType; in.Kind {
	case loop.Apply:
		if !in.Fn.IsElementary() {
			return r.apply(in.Fn, t, ir.Map(in.Args, r.value)...)
		}
	case loop.Fetch:
		if x := r.value(in.Args[0]); !x.unknown {
			return x
		}
		return r.variable(t, &leaf{role: computed})
	case loop.Get:
		return r.vars[in.Args[0]]
	case loop.Param:
		if int(in.N) < r.sizes {
			return r.variable(t, &leaf{role: size, name: r.names[in.N]})
		}
		return r.variable(t, &leaf{role: parameter, name: r.names[in.N]})
	case loop.Processors:
		return r.variable(t, &leaf{role: processors})
	case loop.Address:
		return r.variable(t, r.address)
	case loop.Warp:
		return r.variable(t, &leaf{role: index, typical: r.int(0)})
	}
	return nil
}

func (r *reading) count(in *loop.Instr) {
	from, step := r.value(in.Args[0]), r.int(in.N)
	trips := r.ceilDiv(r.do(ir.Max, r.do(ir.Sub, r.value(in.Args[1]), from), r.int(0)), step)
	middle := r.do(ir.Add, from, r.do(ir.Mul, step, r.do(ir.Div, trips, r.int(2))))
	i := r.variable(ir.I64, &leaf{role: index, start: from, typical: middle})
	r.values[in], r.trips[in], i.leaf.next = i, trips, r.do(ir.Add, i, step)
	r.loop(in, &leaf{role: steps, carries: []*term{i}, exits: []*term{r.apply(ir.Le, ir.Bool, r.value(in.Args[1]), i)}})
}

func (r *reading) repeat(in *loop.Instr) {
	outer, turns := r.exits, &leaf{role: steps}
	r.exits, r.trips[in] = &turns.exits, r.variable(ir.I64, turns)
	r.loop(in, turns)
	r.exits = outer
}

// loop reads a loop's block, and adds to its steps' carries the variables from outside that it sets.
func (r *reading) loop(in *loop.Instr, turns *leaf) {
	var vars []*loop.Instr
	in.Blocks[0].Walk(func(set *loop.Instr) {
		if set.Kind == loop.Set && r.vars[set.Args[0]] != nil && !slices.Contains(vars, set.Args[0]) {
			vars = append(vars, set.Args[0])
		}
	})
	carries := ir.Map(vars, func(v *loop.Instr) *term {
		r.vars[v] = r.variable(v.Type.DType, &leaf{role: carry, start: r.vars[v]})
		return r.vars[v]
	})
	r.block(in.Blocks[0])
	for i, v := range vars {
		last := &leaf{role: outcome, steps: r.variable(ir.I64, turns), of: carries[i]}
		carries[i].leaf.next, r.vars[v] = r.vars[v], r.variable(v.Type.DType, last)
	}
	turns.carries = append(turns.carries, carries...)
}

// branch gives each variable the value that the block that is chosen leaves in it.
func (r *reading) branch(in *loop.Instr) {
	before, last := r.vars, len(in.Blocks)-1
	after := ir.Map(in.Blocks, func(b *loop.Block) map[*loop.Instr]*term {
		r.vars = maps.Clone(before)
		r.block(b)
		return r.vars
	})
	r.vars = before
	for v := range before {
		r.vars[v] = after[last][v]
		for i := range slices.Backward(after[:last]) {
			r.vars[v] = r.do(ir.Select, r.chooses(in, i), after[i][v], r.vars[v])
		}
	}
}

// chooses returns the condition on which a Switch runs one of its blocks.
func (r *reading) chooses(in *loop.Instr, block int) *term {
	choice := r.value(in.Args[0])
	if block < len(in.Blocks)-1 {
		return r.apply(ir.Eq, ir.Bool, choice, r.number(choice.to, ir.Scalar(block)))
	}
	p := r.number(ir.Bool, 1)
	for i := range block {
		p = r.do(ir.And, p, r.not(r.chooses(in, i)))
	}
	return p
}

package ir

import (
	"fmt"
	"slices"
)

// Compiled code checks no address. Indices that are data have guards, and all others stay in bounds if
// no size is negative and each Slice, Pad and Tile lies within its array. This file proves that, from
// what a function requires of its sizes, so that no front end or pass can ask for unsafe code.

// A bound is a size that must not be negative where some others are known not to be.
type bound struct {
	goal  Size
	given []Size // what holds only at that place, as within a Tile
	op    *Op
}

// VerifyBounds reports the first access of f that cannot be proved to be in bounds. f is well formed.
func (f *Func) VerifyBounds() error {
	for _, b := range unproved(f) {
		return fmt.Errorf("%s from %s may be out of bounds: nothing shows that %s is not negative", b.op.Kind, b.op.Pos, b.goal)
	}
	return nil
}

// A Need is a size that an op needs not to be negative.
type Need struct {
	Size Size
	Op   *Op
}

// Needs returns what must be added to f.Requires, as far as that can keep f in bounds.
func (f *Func) Needs() (needs []Need) {
	for _, b := range unproved(f) {
		known := func(n Need) bool { return n.Size.Equal(b.goal) }
		if verifySizes(Shape{b.goal}, f.Sizes) == nil && !slices.ContainsFunc(needs, known) {
			needs = append(needs, Need{b.goal, b.op})
		}
	}
	return needs
}

// unproved returns the bounds that do not follow from f's requirements and the shapes of its parameters.
// Those of a callee are the requirements that it carries, and are proved at each call.
func unproved(f *Func) []bound {
	c := boundsChecker{left: new([]bound), rules: map[*Rules]bool{}}
	for _, n := range f.Requires {
		c.facts = c.facts.with(n)
	}
	c.region(f.Body)
	return *c.left
}

// A boundsChecker is copied on the way into a region, so what it learns there stays there.
type boundsChecker struct {
	facts facts
	left  *[]bound
	rules map[*Rules]bool // those that have been checked
}

func (c *boundsChecker) need(op *Op, goal Size, given ...Size) {
	if known := c.facts.with(given...); !known.prove(goal) {
		*c.left = append(*c.left, bound{goal, known, op})
	}
	if len(given) == 0 {
		c.facts = c.facts.with(goal)
	}
}

// exist notes the sizes of arrays that are already there.
func (c *boundsChecker) exist(values []*Value) {
	for _, v := range values {
		c.facts = c.facts.with(v.Shape...)
	}
}

func (c boundsChecker) region(r *Region) {
	c.exist(r.Params)
	for _, op := range r.Ops {
		c.op(op)
		c.exist(op.Results)
	}
}

func (c *boundsChecker) op(op *Op) {
	var inside []Size
	switch op.Kind {
	case Iota, Broadcast, Reshape, Const, Callback, Replay, Missing:
		for _, v := range op.Results {
			for _, n := range v.Shape {
				c.need(op, n)
			}
		}
	case Slice:
		c.window(op, op.Results[0], op.Args[0])
	case Pad:
		c.window(op, op.Args[0], op.Results[0])
	case Window:
		c.windows(op)
	case Scan, Vmap:
		c.need(op, op.Sizes[0])
	case Tile:
		inside = c.tile(op)
	case Call, Builtin:
		c.call(op)
	default: // the type rules derive the result's sizes from the operands'
	}
	regions := op.Regions
	if !c.rules[op.Rules] {
		c.rules[op.Rules], regions = true, slices.Concat(regions, op.Rules.regions())
	}
	for i, r := range regions {
		if op.Kind == Switch && i == 1 {
			inside = op.Sizes
		}
		boundsChecker{c.facts.without(op.Names).with(inside...), c.left, c.rules}.region(r)
	}
}

// window checks that part lies within whole, from where op says.
func (c *boundsChecker) window(op *Op, part, whole *Value) {
	start, length := op.Sizes[0], part.Shape[op.Axes[0]]
	c.need(op, start)
	c.need(op, length)
	c.need(op, whole.Shape[op.Axes[0]].Sub(start).Sub(length))
}

// windows checks that the last element of a Window lies within its operand, unless there is none.
func (c *boundsChecker) windows(op *Op) {
	axis, shape := op.Axes[0], op.Results[0].Shape
	count, length := shape[axis], shape[axis+1]
	for _, n := range []Size{count, length, op.Sizes[0], op.Sizes[1]} {
		c.need(op, n)
	}
	last := count.Sub(Int(1)).Mul(op.Sizes[0]).Add(length.Sub(Int(1)).Mul(op.Sizes[1]))
	if spare := op.Args[0].Shape[axis].Sub(last).Sub(Int(1)); !c.facts.prove(spare) {
		c.need(op, spare.Mul(count.Min(length).Min(Int(1))))
	}
}

// tile returns what holds in each tile.
func (c *boundsChecker) tile(op *Op) []Size {
	n, width, runs := op.Sizes[0], op.Sizes[1], op.Sizes[2]
	c.need(op, n)
	c.need(op, width.Sub(Int(1)))
	c.need(op, runs)
	start, length := Name(op.Names[0]), Name(op.Names[1])
	return []Size{n.Sub(start).Sub(length), length.Sub(Int(1))}
}

func (c *boundsChecker) call(op *Op) {
	for _, n := range op.Sizes {
		c.need(op, n)
	}
	for _, b := range op.Callee.needs() {
		with := op.Callee.Binding(op.Sizes)
		for _, n := range append(slices.Clip(b.given), b.goal) {
			for _, name := range n.Names() {
				if _, parameter := with[name]; !parameter {
					with[name] = Name(name + "'") // the callee binds it, and the caller may have one of that name
				}
			}
		}
		c.need(b.op, b.goal.Subst(with), Shape(b.given).Subst(with)...)
	}
}

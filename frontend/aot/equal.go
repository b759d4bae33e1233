package aot

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
)

// Two computed sizes are the same if their counts are the same expression. This file finds that by value
// numbering: equal ops on values with equal numbers have results with equal numbers. It looks only behind the counts.

type numbering struct {
	numbers map[*ir.Value]int
	byText  map[string][]int // those of an op's results
	// aliases has the argument for each parameter of a function that is applied only to that.
	aliases map[*ir.Value]*ir.Value
	// offered has, for each number, the values that may stand for others that have it.
	offered map[int][]*ir.Value
}

func newNumbering() numbering {
	return numbering{map[*ir.Value]int{}, map[string][]int{}, map[*ir.Value]*ir.Value{}, map[int][]*ir.Value{}}
}

func (n *numbering) of(v *ir.Value) int {
	if _, known := n.numbers[v]; known {
		return n.numbers[v]
	}
	switch op := v.Op; {
	case n.aliases[v] != nil:
		n.numbers[v] = n.of(n.aliases[v])
	case op == nil || op.Rules != nil || op.Contains(ir.Is(ir.Callback, ir.Replay)):
		n.numbers[v] = len(n.numbers)
	default:
		text := fmt.Sprint(definition(op), ir.Map(op.Args, n.of), ir.Types(op.Results))
		if n.byText[text] == nil {
			n.byText[text] = ir.Range(len(n.numbers), len(n.numbers)+len(op.Results))
		}
		for i, result := range op.Results {
			n.numbers[result] = n.byText[text][i]
		}
	}
	return n.numbers[v]
}

// definition returns a text that says what op makes of its arguments.
func definition(op *ir.Op) string {
	text := fmt.Sprint(op.Attrs, op.Data)
	if op.Callee != nil {
		text += fmt.Sprint(op.Callee.Digest())
	}
	for _, r := range op.Regions {
		c := ir.NewCallee(r)
		text += fmt.Sprint(c.Digest(), c.Sizes)
	}
	return text
}

// firstEqual returns the first array that it was given which is in scope and is the same expression as x. So the two
// cannot differ by rounding. Only an array that has no derivative can stand for another.
func (g *Graph) firstEqual(x Array) Array {
	n := &g.numbering
	number := n.of(g.use(x))
	n.offered[number] = slices.DeleteFunc(n.offered[number], func(v *ir.Value) bool { return g.hasEnded(v.Owner) })
	for _, v := range n.offered[number] {
		if g.isWithin(v.Owner) {
			return g.wrap(v)
		}
	}
	n.offered[number] = append(n.offered[number], x.v)
	return x
}

func (g *Graph) hasEnded(r *ir.Region) bool {
	_, ended := g.ended[r]
	return ended
}

// isWithin reports whether the body being traced is r, or is nested in it.
func (g *Graph) isWithin(r *ir.Region) bool {
	b := g.b
	for b != nil && b.Region != r {
		b = b.Parent
	}
	return b != nil
}

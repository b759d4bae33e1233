package aot

import "github.com/aotc/aotc/ir"

// Cond runs then if the bool scalar p is true, and otherwise if it is not. The other does
// not run, even under Vmap. Their results must have the same types and shapes.
func Cond[Y any](p Array, then, otherwise func() Y) Y {
	return choose(p.needScalar(ir.Bools, "the condition", "to choose element by element, use aot.Where; or reduce it to one value with All or Any").Not().As(I64), then, otherwise)
}

// Switch runs case i, counted from 0, and no other. If there is no such case the call fails.
// The results of all cases must have the same types and shapes.
func Switch[Y any](i Array, cases ...func() Y) Y {
	if len(cases) == 0 {
		fail("give at least one", "there are no cases")
	}
	i = i.needScalar(ir.Ints, "the index", "to choose a case for each element, put the Switch in a Vmap over them").As(I64)
	i.g.checkIndex(i, len(cases), indexUse{message: "Switch has no case {0}; it has {1}, counted from 0"})
	return choose(i, cases...)
}

const resultsOfBranches = "the results of the branches"

func choose[Y any](i Array, cases ...func() Y) Y {
	g := i.g
	var y tree
	regions := make([]*ir.Region, len(cases))
	for n, branch := range cases {
		regions[n] = g.body(nil, func([]Array) []Array {
			if n > 0 {
				return y.matching(flatten(branch()), resultsOfBranches)
			}
			y = flatten(branch())
			return y.leaves
		})
	}
	return unflatten[Y](y, g.wrapAll(g.builder().Branch(ir.Attrs{Kind: ir.Switch}, []*ir.Value{i.v}, regions...)))
}

// Assert fails the call, with the message, unless every element of ok is true.
func Assert(ok Array, message string) { ok.Graph().check(ok.All(), message) }

package flow

import "github.com/aotc/aotc/ir"

// Uses counts the uses of each value.
func Uses(f *ir.Func) map[*ir.Value]int {
	uses := map[*ir.Value]int{}
	count := func(values []*ir.Value) {
		for _, v := range values {
			uses[v]++
		}
	}
	count(f.Body.Results)
	f.Body.Walk(func(op *ir.Op) {
		count(op.Args)
		for _, r := range op.Regions {
			count(r.Results)
		}
	})
	return uses
}

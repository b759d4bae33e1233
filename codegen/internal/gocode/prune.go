package gocode

import (
	"slices"

	"github.com/aotc/aotc/ir/loop"
)

// prune removes what neither has an effect nor leads to a result, since Go refuses
// a variable that is not used. It adds the uses of what is left to uses.
func prune(body *loop.Block, uses map[*loop.Instr]int, results ...*loop.Instr) {
	parent, sets, work := map[*loop.Instr]*loop.Instr{}, map[*loop.Instr][]*loop.Instr{}, slices.Clone(results)
	body.Walk(func(in *loop.Instr) {
		for _, b := range in.Blocks {
			for _, inner := range b.Instrs {
				parent[inner] = in
			}
		}
		if in.Kind == loop.Set {
			sets[in.Args[0]] = append(sets[in.Args[0]], in)
		} else if in.Kind.Has(loop.Effect) {
			work = append(work, in)
		}
	})
	live := map[*loop.Instr]bool{nil: true}
	for len(work) > 0 {
		in := work[len(work)-1]
		if work = work[:len(work)-1]; live[in] {
			continue
		}
		live[in], work = true, append(append(append(work, parent[in]), in.Args...), sets[in]...)
		for _, arg := range in.Args {
			uses[arg]++
		}
	}
	for _, in := range results {
		uses[in]++
	}
	sweep := func(b *loop.Block) {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *loop.Instr) bool { return !live[in] })
	}
	sweep(body)
	body.Walk(func(in *loop.Instr) {
		for _, b := range in.Blocks {
			sweep(b)
		}
	})
}

package outline

import "github.com/aotc/aotc/ir/loop"

// Captured returns the values from outside a Parallel that its body uses, in the order of their first use.
// The body becomes a function, which is given these.
func Captured(parallel *loop.Instr) (outer []*loop.Instr) {
	known := map[*loop.Instr]bool{parallel: true}
	parallel.Blocks[0].Walk(func(in *loop.Instr) {
		known[in] = true
		for _, arg := range in.Args {
			if !known[arg] && !arg.IsConstant() {
				known[arg], outer = true, append(outer, arg)
			}
		}
	})
	return outer
}

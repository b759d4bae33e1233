package llvmir

import (
	"github.com/llir/llvm/ir/metadata"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A select waits for its condition. In a recurrence, where that comes from the result of the step before, each
// step then waits for a comparison and a blend, which take as long as four additions. With a branch the processor
// guesses and goes on, and a wrong guess costs only two or three times that.
//
//	for { y += v; v = select (y < 0) (-v) v }

// asBranch makes LLVM turn a select into a branch, by saying that one side is rare.
var asBranch = &metadata.Attachment{Name: "prof", Node: metadataText(`!{!"branch_weights", i32 1, i32 1000}`)}

// noteRecurrences finds the selects of one float whose results lead, by way of variables, to their own conditions.
func (p *program) noteRecurrences(body *loop.Block) {
	var selects []*loop.Instr
	c := cycles{sets: map[*loop.Instr][]*loop.Instr{}, order: map[*loop.Instr]int{}, component: map[*loop.Instr]*loop.Instr{}}
	body.Walk(func(in *loop.Instr) {
		if in.Kind == loop.Set {
			c.sets[in.Args[0]] = append(c.sets[in.Args[0]], in.Args[1])
		} else if in.Kind == loop.Apply && in.Fn == ir.Select && in.Type.Lanes == 1 && in.Type.DType.IsFloat() {
			selects = append(selects, in)
		}
	})
	for _, in := range selects {
		c.visit(in)
		p.recurrent[in] = c.component[in] == c.component[in.Args[0]]
	}
}

// cycles finds the values that depend on each other, which are the strongly connected components of Tarjan's algorithm.
type cycles struct {
	sets      map[*loop.Instr][]*loop.Instr // what each variable is set to
	order     map[*loop.Instr]int           // in which values were first reached, from 1
	open      []*loop.Instr                 // those that have no component yet
	component map[*loop.Instr]*loop.Instr   // named by its first member
}

// visit returns the order of the earliest open value that in depends on, or its own.
func (c *cycles) visit(in *loop.Instr) (earliest int) {
	if c.order[in] > 0 {
		return c.order[in]
	}
	earliest, start := len(c.order)+1, len(c.open)
	c.order[in], c.open = earliest, append(c.open, in)
	sources := in.Args
	if in.Kind == loop.Var {
		sources = c.sets[in]
	}
	for _, source := range sources {
		if reached := c.visit(source); c.component[source] == nil {
			earliest = min(earliest, reached)
		}
	}
	if earliest == c.order[in] {
		for _, member := range c.open[start:] {
			c.component[member] = in
		}
		c.open = c.open[:start]
	}
	return earliest
}

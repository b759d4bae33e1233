package lanes

import (
	"slices"

	"github.com/aotc/aotc/ir/loop"
)

// variation holds the instructions whose value may differ between the lanes that run
// them, and the loops and branches that those lanes may take differently.
type variation struct {
	varies, diverges map[*loop.Instr]bool
	within           map[*loop.Instr][]*loop.Instr // the instructions around each, outermost first
	sets             map[*loop.Instr][]*loop.Instr // of each variable
}

func study(body *loop.Block, index *loop.Instr) variation {
	v := variation{map[*loop.Instr]bool{index: true}, map[*loop.Instr]bool{}, map[*loop.Instr][]*loop.Instr{}, map[*loop.Instr][]*loop.Instr{}}
	body.Walk(func(in *loop.Instr) {
		path := append(slices.Clip(v.within[in]), in)
		for _, block := range in.Blocks {
			for _, inner := range block.Instrs {
				v.within[inner] = path
			}
		}
		if in.Kind == loop.Set {
			v.sets[in.Args[0]] = append(v.sets[in.Args[0]], in)
		}
	})
	for known := -1; known < len(v.varies)+len(v.diverges); body.Walk(v.update) {
		known = len(v.varies) + len(v.diverges)
	}
	return v
}

func (v variation) update(in *loop.Instr) {
	varies := slices.ContainsFunc(in.Args, func(x *loop.Instr) bool { return v.varies[x] })
	switch in.Kind {
	case loop.For, loop.Switch:
		mark(v.diverges, in, varies)
		varies = in.Kind == loop.For && v.varies[in.Args[0]]
	case loop.Exit:
		mark(v.diverges, v.within[in][len(v.within[in])-1], varies)
	case loop.Alloc:
		varies = true // each lane has memory of its own
	case loop.Most:
		varies = false
	case loop.Get:
		varies = slices.ContainsFunc(v.sets[in.Args[0]], func(set *loop.Instr) bool { return v.unsettles(set, in) })
	default:
	}
	mark(v.varies, in, varies)
}

func mark(set map[*loop.Instr]bool, in *loop.Instr, holds bool) {
	if holds {
		set[in] = true
	}
}

// unsettles reports whether a Set may make the lanes differ at a Get. The lanes that are
// still in a loop have all run the same steps, so a counter differs only once they leave.
func (v variation) unsettles(set, get *loop.Instr) bool {
	for i, around := range v.between(set) {
		if together := i == 0 && around.Kind != loop.Switch && slices.Contains(v.within[get], around); v.diverges[around] && !together {
			return true
		}
	}
	return v.varies[set]
}

// between returns the instructions that are around a Set but not around its variable.
func (v variation) between(set *loop.Instr) []*loop.Instr {
	return v.within[set][len(v.within[set.Args[0]]):]
}

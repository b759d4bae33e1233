package nest

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// In a long formula, such as that of a random number, each instruction waits for the one before it, and the next
// iteration is too far ahead for the processor to start on. So an iteration takes several vectors, whose instructions
// alternate. That is called interleaving. No element is combined with another, so the results are the same.

// hasLongFormula reports whether k would gain by that on a long axis. With fewer or
// narrower registers, one vector is several of them already, and more would not fit.
func (k *Nest) hasLongFormula() bool {
	if k.vector == "" || !k.IsWide() || !k.MayCall() || len(k.reductions) > 0 {
		return false
	}
	least := tuning.LongChain
	if _, static := k.vectorLength().Static(); k.InStep && !static {
		least = tuning.LongChainInStep
	}
	strided, _ := k.strided(k.vector)
	return strided == 0 && k.longestChain() >= least && len(k.edges()) == 0
}

func (k *Nest) vectorLength() ir.Size { return k.axes[k.vectorPlace()].size }

// longestChain returns the cost of the longest run of operations on vectors in which each needs the last one's result.
func (k *Nest) longestChain() (longest int) {
	chains, memo := map[*node]int{}, map[*node]bool{}
	for _, n := range k.nodes {
		if n.kind != applyNode || !k.varies(n, k.vector, memo) {
			continue
		}
		for _, arg := range n.args {
			chains[n] = max(chains[n], chains[arg])
		}
		chains[n] += emit.FnCost(n.fn)
		longest = max(longest, chains[n])
	}
	return longest
}

// interleaveIfLong builds k interleaved, or as usual, or both ways if only the call will know the length of the vector's axis.
func (k *Nest) interleaveIfLong() {
	length := k.vectorLength()
	short := int64(k.lanes * tuning.InterleavedVectors / 2) // an interleaved iteration takes as long as two or three others
	if _, static := length.Static(); axes.Within(length, short) {
		k.callOrLoops()
	} else if static {
		k.callInterleaved()
	} else {
		k.B.Switch(k.B.Apply(ir.Lt, k.B.Int(short), k.Size(length)), 2, func(b *loop.Builder, isLong int) {
			branch := *k
			if branch.Scope = k.In(b); isLong == 0 {
				branch.callOrLoops()
			} else {
				branch.callInterleaved()
			}
		})
	}
}

// callInterleaved makes a function of k, however small it is, because LLVM is given other flags for such a loop.
func (k *Nest) callInterleaved() {
	k.lanes, k.vectors, k.interleaved = k.lanes*tuning.InterleavedVectors, 0, true
	k.call()
}

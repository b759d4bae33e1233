package compile

import (
	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// Printing a function's LLVM IR, only to find its kernel in the cache, would be a quarter of the work after an edit. So
// for each callee, the cache also holds a list of the kernels that it became, under the hash of its loop IR.

// A listedUnit is an entry of that list. The callee's own is the last.
type listedUnit struct {
	Digest  loop.Digest
	Data    []byte
	Imports []int
}

// callees is the codegen.Memory of one architecture.
type callees struct {
	*kernels
	arch string
}

func (c callees) key(callee loop.Digest) cache.Key { return c.keyOf("callee "+c.arch, callee) }

// Recall returns a callee's unit if this build has made it, or the cache has it and all its kernels.
func (c callees) Recall(callee loop.Digest) *codegen.Unit {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := c.key(callee)
	if u := c.units[key]; u != nil {
		return u
	}
	var list []listedUnit
	if !load(c.Cache, key, &list) || len(list) == 0 {
		return nil
	}
	units := make([]*codegen.Unit, len(list))
	for i, l := range list {
		if l.Data == nil && c.known(c.arch, l.Digest) == nil {
			return nil
		}
		units[i] = &codegen.Unit{Digest: l.Digest, Data: l.Data, Imports: ir.Map(l.Imports, func(j int) *codegen.Unit { return units[j] })}
	}
	c.units[key] = units[len(units)-1]
	return c.units[key]
}

// Remember notes a callee that has just been made.
func (c callees) Remember(callee loop.Digest, u *codegen.Unit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.units[c.key(callee)], c.newCallees = u, append(c.newCallees, c.key(callee))
}

// listOf returns the list for a callee.
func listOf(callee *codegen.Unit) []listedUnit {
	m := codegen.ModuleOf("", callee)
	return ir.Map(ir.Range(0, len(m.Units)), func(i int) listedUnit { return listedUnit{m.Units[i].Digest, m.Units[i].Data, m.Imports[i]} })
}

package llvmir

import (
	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/ir/loop"
)

// A family is an entry point, a callee or a task, together with its chunks. A value that one of
// them defines and another uses is kept in words on the stack of the first.
type family struct {
	root    *function
	words   *ll.InstAlloca
	defined map[*loop.Instr]*definition
	ends    map[*loop.Instr]*loop.Instr // for each Alloc, what stands for the end of the block that it is in
	used    int
}

type definition struct {
	value value.Value
	owner *function
	block *ll.Block
	word  int // in the shared words, or -1
}

func (f *function) define(in *loop.Instr, x value.Value) { f.defined[in] = &definition{x, f, f.at, -1} }

func (f *function) value(in *loop.Instr) value.Value {
	if in.IsConstant() {
		if f.constants[in] == nil {
			f.constants[in] = f.constantOf(in)
		}
		return f.constants[in]
	}
	d := f.defined[in]
	if d.owner == f {
		return d.value
	}
	if d.word < 0 {
		d.word, f.used = f.used, f.used+in.Type.Lanes
		reserve(f.words, f.used)
		keep(d.block, d.value, d.owner.sharedWords(), d.word)
	}
	return fetch(f.at, d.value.Type(), f.sharedWords(), d.word)
}

func (f *function) sharedWords() value.Value {
	if f == f.root {
		return f.words
	}
	return f.arguments
}

func (f *function) block(b *loop.Block) {
	if f.sources != nil && f.source.Block == nil { // it is the whole function
		f.source = f.sources.Blocks[b]
	}
	for _, piece := range f.splitter.Split(b) {
		if piece.Chunk {
			f.chunk(piece.Instrs)
		} else {
			f.instrs(piece.Instrs)
		}
	}
}

func (f *function) chunk(instrs []*loop.Instr) {
	chunk := f.standardFunction("chunk", instrs)
	chunk.family, chunk.source = f.family, f.source
	chunk.instrs(instrs)
	chunk.finish()
	f.call(chunk.callee(), f.sharedWords(), i64(0))
}

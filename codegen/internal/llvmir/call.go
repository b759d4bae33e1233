package llvmir

import (
	"crypto/sha256"
	"fmt"
	"slices"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/codegen/internal/apportion"
	"github.com/aotc/aotc/codegen/internal/outline"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/abi"
)

// call runs another function on this thread.
func (f *function) call(c callee, args ...value.Value) *ll.InstCall {
	f.saveFuel()
	defer f.loadFuel()
	f.demand.calls++
	return f.at.NewCall(f.symbol(c), slices.Insert(args, 0, value.Value(f.thread))...)
}

func (f *function) callee() callee {
	return callee{f.Unit, ir.Map(f.Params, (*ll.Param).Type)}
}

// calleeFor returns a function of the loop IR. It takes the thread and then its own parameters, in the platform's C convention.
func (p *program) calleeFor(source *loop.Func) callee {
	if p.callees[source] == nil && p.memory != nil {
		if p.callees[source] = p.memory.Recall(p.digestOf(source)); p.callees[source] == nil {
			p.built = append(p.built, source)
		}
	}
	if p.callees[source] == nil {
		p.callees[source] = p.build(source)
	}
	params := ir.Map(source.Params, func(in *loop.Instr) types.Type { return typeOf(in.Type) })
	return callee{p.callees[source], slices.Insert(params, 0, types.Type(types.I64Ptr))}
}

// digestOf covers all that a callee's units depend on.
func (p *program) digestOf(source *loop.Func) loop.Digest {
	return sha256.Sum256(fmt.Append(nil, p.Processor, p.digests[source]))
}

func (p *program) build(source *loop.Func) *Unit {
	params := ir.Map(source.Params, func(in *loop.Instr) *ll.Param { return ll.NewParam("", typeOf(in.Type)) })
	f := p.function(source.Name, source.Body.Instrs, params...)
	for i, in := range source.Params {
		f.define(in, params[i])
	}
	p.noteRecurrences(source.Body)
	f.block(source.Body)
	f.finish()
	return f.Unit
}

// parallel moves a loop's body to a function. Tasks that stay on this thread are called directly.
func (f *function) parallel(in *loop.Instr, tasks, threads value.Value) {
	outer := outline.Captured(in)
	body := f.taskFunction(in, outer).callee()
	word := 0
	for _, v := range outer {
		keep(f.at, f.value(v), f.passed, word)
		word += v.Type.Lanes
	}
	reserve(f.passed, word)
	// One task is the case in which the time to start matters.
	f.either(f.at.NewICmp(enum.IPredEQ, tasks, i64(1)),
		func() { f.call(body, f.passed, i64(0)) },
		func() { rarely(f.call(f.taskRunner(f.source).callee(), f.symbol(body), f.passed, tasks, threads)) })
}

// taskRunner returns the function that runs any number of tasks: on several threads if it may, and otherwise in turn.
// A profile counts its time as that of the first source to need it.
func (p *program) taskRunner(source apportion.Source) *function {
	if p.runner == nil {
		body := ll.NewParam("body", types.NewPointer(types.NewFunc(types.Void, types.I64Ptr, types.I64Ptr, types.I64)))
		words, tasks, threads := ll.NewParam("words", types.I64Ptr), ll.NewParam("tasks", types.I64), ll.NewParam("threads", types.I1)
		f := p.function("run tasks", nil, body, words, tasks, threads)
		f.source = source
		f.either(f.at.NewAnd(threads, f.at.NewICmp(enum.IPredSGT, tasks, i64(1))),
			func() { f.yield(abi.Parallel, body, words, tasks) },
			func() {
				f.count(i64(0), tasks, 1, func(task value.Value) { f.at.NewCall(body, f.thread, words, task) })
			})
		f.finish()
		p.runner = f
	}
	return p.runner
}

// taskFunction builds the function for a Parallel's body. It is given the outer values in words, one for each lane.
func (p *program) taskFunction(in *loop.Instr, outer []*loop.Instr) *function {
	f := p.standardFunction("task", in.Blocks[0].Instrs)
	f.define(in, f.task)
	word := 0
	for _, v := range outer {
		f.define(v, fetch(f.at, typeOf(v.Type), f.arguments, word))
		word += v.Type.Lanes
	}
	f.block(in.Blocks[0])
	f.finish()
	return f
}

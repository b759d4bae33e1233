package gocode

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/codegen/internal/outline"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// requests gives package abi's name for each instruction that is a plain request.
var requests = map[loop.Kind]string{
	loop.Fail: "Fail", loop.TooLarge: "TooLarge", loop.Callback: "Callback", loop.Print: "Print",
	loop.Record: "Record", loop.Recorded: "Recorded", loop.Replay: "Replay", loop.Forget: "Forget",
	loop.Place: "Place", loop.Announce: "Announce",
}

// numbered lists the requests whose first operand is their instruction's N.
var numbered = []loop.Kind{loop.Fail, loop.Callback, loop.Replay, loop.Print, loop.Place, loop.Announce}

// service prints an instruction that may need the runtime.
func (f *function) service(in *loop.Instr, args []expr) {
	switch in.Kind {
	case loop.Poll:
		f.statement("if t.Fuel -= %s; t.Fuel < 0 {\nt.Pause()\n}", args[0].text)
	case loop.Alloc:
		if f.flush(); f.early[in] {
			f.line("%s, %[1]sEnd = t.Alloc(%s)", f.values[in], args[0])
		} else {
			f.line("%s, %[1]sEnd := t.Alloc(%s)", f.name(in), args[0])
		}
	case loop.Release:
		f.statement("t.Release(%s, %[1]sEnd)", args[0].text)
	case loop.Parallel:
		f.parallel(in, args[0], args[1])
	default:
		words := []string{"abi." + requests[in.Kind]}
		if slices.Contains(numbered, in.Kind) {
			words = append(words, strconv.FormatInt(in.N, 10))
		}
		request := "t.Request(" + strings.Join(append(words, ir.Map(args, expr.String)...), ", ") + ")"
		if f.flush(); f.uses[in] > 0 {
			f.define(in, expr{text: request})
		} else {
			f.line("%s", request)
		}
	}
}

// parallel moves a loop's body to a function, which is given the outer values in words.
func (f *function) parallel(in *loop.Instr, tasks, shared expr) {
	outer, task := outline.Captured(in), f.function()
	task.values[in] = expr{text: "task"}
	for i, v := range outer {
		task.define(v, f.element(v.Type, offset("words", 8*int64(i))))
	}
	task.block(in.Blocks[0])
	name := task.finish("task", standardParams)
	f.flush()
	words := f.reserve(8 * int64(len(outer)))
	for i, v := range outer {
		f.line("%s = %s", f.element(v.Type, offset("frame", words+8*int64(i))), f.value(v))
	}
	f.line("t.Parallel(%s, %s, stack, %s, %s)", name, offset("frame", words), tasks, shared)
}

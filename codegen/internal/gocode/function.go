package gocode

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A function is being printed. A value with one use waits to be written there.
type function struct {
	*printer
	text    strings.Builder
	values  map[*loop.Instr]expr
	names   int
	waiting []*loop.Instr        // the values that wait, and read what a statement may change
	early   map[*loop.Instr]bool // those that were declared ahead of a chunk
	frame   int64                // the bytes of the thread's stack that it takes
}

// longExpr is the length at which a value gets a name even if it has one use.
const longExpr = 72

func (g *printer) function() *function {
	return &function{printer: g, values: map[*loop.Instr]expr{}, early: map[*loop.Instr]bool{}}
}

// standardParams are those of a native.Func, after its thread.
const standardParams = "words, stack, task int64"

// finish declares the function, and returns its name. Nothing is recursive, so the sum of all frames is stack enough.
func (f *function) finish(stem, params string) string {
	text := "(t *native.Thread, " + params + ") {\n"
	if f.frame > 0 {
		text += fmt.Sprintf("frame := stack\nstack += %d\n", f.frame)
	}
	text += f.text.String() + "}"
	name := hashed(stem, text)
	if !f.declared[name] {
		f.Stack += int(f.frame)
	}
	return f.declare("func", name, text)
}

// reserve returns the offset in the frame of some new bytes.
func (f *function) reserve(bytes int64) int64 {
	at := f.frame
	f.frame += (max(bytes, 1) + 7) &^ 7
	return at
}

func (f *function) line(format string, args ...any) { fmt.Fprintf(&f.text, format+"\n", args...) }

// statement is line for what has an effect. The reads that still wait must come before it.
func (f *function) statement(format string, args ...any) {
	f.flush()
	f.line(format, args...)
}

func (f *function) flush() {
	for _, in := range f.waiting {
		f.define(in, f.values[in])
	}
	f.waiting = f.waiting[:0]
}

// name gives a value a new name.
func (f *function) name(in *loop.Instr) string {
	f.names++
	f.values[in] = expr{text: "v" + strconv.Itoa(f.names)}
	return f.values[in].text
}

func (f *function) define(in *loop.Instr, x expr) {
	if f.early[in] {
		f.line("%s = %s", f.values[in].text, x.text)
	} else {
		f.line("%s := %s", f.name(in), x.text)
	}
}

// declareVar returns the name of a value that statements will assign. It starts as zero.
func (f *function) declareVar(in *loop.Instr) string {
	if !f.early[in] {
		f.line("var %s %s", f.name(in), typeOf(in.Type))
	}
	return f.values[in].text
}

func (f *function) value(in *loop.Instr) expr {
	switch in.Kind {
	case loop.Const:
		return constant(in.Type.DType, in.Data[0])
	case loop.Table:
		return expr{text: f.table(in.Type.DType, in.Data)}
	default:
		if i := slices.Index(f.waiting, in); i >= 0 {
			f.waiting = slices.Delete(f.waiting, i, i+1)
		}
		return f.values[in]
	}
}

func (f *function) block(b *loop.Block) {
	for _, piece := range f.splitter.Split(b) {
		if !piece.Chunk {
			f.instrs(piece.Instrs)
			continue
		}
		for _, in := range piece.Results {
			f.declareVar(in)
			if f.early[in] = true; in.Kind == loop.Alloc {
				f.line("var %sEnd int64", f.values[in].text)
			}
		}
		f.line("func() {")
		f.instrs(piece.Instrs)
		f.line("}()")
	}
}

func (f *function) instrs(instrs []*loop.Instr) {
	// A loop would compute its operands again and again.
	usedHere := map[*loop.Instr]bool{}
	for _, in := range instrs {
		for _, arg := range in.Args {
			usedHere[arg] = in.Kind != loop.For
		}
	}
	for _, in := range instrs {
		if in.IsConstant() {
			continue
		}
		args := ir.Map(in.Args, f.value)
		x, ok := f.expression(in, args)
		x.reads = x.reads || slices.ContainsFunc(args, func(arg expr) bool { return arg.reads })
		switch {
		case !ok:
			f.instr(in, args)
		case f.uses[in] > 1 || !usedHere[in] || len(x.text) > longExpr:
			f.define(in, x)
		default:
			if f.values[in] = x; x.reads {
				f.waiting = append(f.waiting, in)
			}
		}
	}
}

// expression returns in's value, if that needs no statement.
func (f *function) expression(in *loop.Instr, args []expr) (expr, bool) {
	switch {
	case in.Kind == loop.Param:
		return f.element(in.Type, offset("words", 8*in.N)), true
	case in.Kind == loop.Apply:
		return f.apply(in, args), true
	case in.Kind == loop.Offset:
		bytes := int64(in.Args[0].Type.DType.Bytes())
		if n := in.Args[1]; n.Kind == loop.Const {
			return offset(args[0].text, bytes*int64(n.Data[0])), true
		}
		return expr{text: fmt.Sprintf("%s + %d*%s", args[0].text, bytes, args[1].operand()), loose: true}, true
	case in.Kind == loop.Stack:
		return offset("frame", f.reserve(in.N*int64(in.Type.DType.Bytes()))), true
	case in.Kind == loop.Get:
		return expr{text: args[0].text, reads: true}, true
	case in.Kind == loop.Load && len(args) == 1:
		return f.element(in.Type, args[0]), true
	}
	return expr{}, false
}

func (f *function) instr(in *loop.Instr, args []expr) {
	switch in.Kind {
	case loop.Var:
		f.declareVar(in)
	case loop.Set:
		if args[0].text != args[1].text { // which go vet would report
			f.statement("%s = %s", args[0].text, args[1].text)
		}
	case loop.Load:
		name := f.declareVar(in)
		f.line("if %s {\n%s = %s\n}", args[1].text, name, f.element(in.Type, args[0]).text)
	case loop.Store:
		store := f.element(in.Args[1].Type, args[0]).text + " = " + args[1].text
		if len(args) > 2 {
			store = "if " + args[2].text + " {\n" + store + "\n}"
		}
		f.statement("%s", store)
	case loop.For:
		f.statement("for %s := %s; %[1]s < %[3]s; %[1]s += %[4]d {", f.name(in), args[0].typed(ir.I64), args[1].text, in.N)
		f.block(in.Blocks[0])
		f.line("}")
	case loop.Repeat:
		f.statement("for {")
		f.block(in.Blocks[0])
		f.line("}")
	case loop.Exit:
		f.statement("if %s {\nbreak\n}", args[0].text)
	case loop.Switch:
		f.choose(in, args[0])
	case loop.Call:
		f.statement("%s(%s)", f.callees[in.Callee], strings.Join(append([]string{"t", "stack"}, ir.Map(args, expr.String)...), ", "))
	default:
		f.service(in, args)
	}
}

func (f *function) choose(in *loop.Instr, i expr) {
	if t := in.Args[0].Type.DType; t != ir.Bool {
		f.statement("switch %s {", i.typed(t))
		for n, b := range in.Blocks {
			if n < len(in.Blocks)-1 {
				f.line("case %d:", n)
			} else {
				f.line("default:")
			}
			f.block(b)
		}
	} else {
		f.statement("if %s {", i.text)
		if f.block(in.Blocks[1]); len(in.Blocks[0].Instrs) > 0 {
			f.line("} else {")
			f.block(in.Blocks[0])
		}
	}
	f.line("}")
}

package gopkg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// A function is a reusable call of one export, being written.
type function struct {
	*writer
	program           string
	c, call, host     string // the names of the receiver, the call's state and the host
	module            string // the name of the code's parameter, on a GPU
	params, arguments []string
	results           []string // their types
	hidden            text     // the Call's unexported fields
	body              text     // of Run
	lists             int
}

func (w *writer) cpuForms() {
	e := w.export
	w.claim(e.Name, e.Name+"Call", ProgramName(e), private(e, "Code"))
	f := w.function("")
	f.plainForm()
	f.line("// %sCall is the reusable form of [%[1]s]. It owns its results and scratch memory.", e.Name)
	f.reusableForm(e.Name+"Call", f.native())
}

func (w *writer) claim(names ...string) {
	for _, name := range names {
		w.declare(name, "a name for the export "+w.export.Name)
	}
}

func (w *writer) function(module string) *function {
	e := w.export
	f := &function{
		writer: w, program: ProgramName(e), module: module,
		c: w.own("c"), call: w.own("call"), host: w.own("host"),
	}
	if module != "" {
		f.param(module, "*"+w.use(runtimePath+"cuda")+".Module")
	}
	if len(e.Callbacks) > 0 {
		f.param(f.host, f.hostInterface())
	}
	for _, p := range e.Params {
		f.param(p.Name, w.typeOf(p, e.Name+capital(p.Name)))
	}
	f.results = ir.Map(e.Results, func(t export.Tree) string { return w.typeOf(t, e.Name+capital(t.Name)) })
	f.run()
	return f
}

// native imports the runtime, which a package for a GPU may have no need to name.
func (f *function) native() string { return f.use(runtimePath + "native") }

func (f *function) param(name, typ string) {
	f.params, f.arguments = append(f.params, name+" "+typ), append(f.arguments, name)
}

func commas(lists ...[]string) string { return strings.Join(slices.Concat(lists...), ", ") }

// shapes lists the types of the leaves that have sizes.
func shapes(trees []export.Tree) (list []string) {
	for _, leaf := range export.Leaves(trees...) {
		if leaf.Form == export.Leaf && leaf.Type.Rank() > 0 {
			list = append(list, leaf.Name+":"+leaf.Type.String())
		}
	}
	return list
}

// describe writes the export's own comment, or a stand-in, and its shapes.
func (f *function) describe(standIn string) {
	e := f.export
	f.comment(cmp.Or(f.docs[e.Name], standIn))
	if list := slices.Concat(shapes(e.Params), shapes(e.Results)); len(list) > 0 {
		f.comment("\nIts arrays have these shapes:\n\n\t" + strings.Join(list, "\n\t"))
	}
	if note := e.ComputedNote(e.Results...); note != "" {
		f.comment("\n" + note)
	}
}

func (f *function) plainForm() {
	e := f.export
	f.describe(e.Name + " runs the compiled function of that name.")
	f.comment("\nIt allocates its results, and is safe for concurrent use.")
	var results, fields []string
	for i, t := range e.Results {
		results, fields = append(results, t.Name+" "+f.results[i]), append(fields, f.c+"."+capital(t.Name))
	}
	f.line("func %s(%s) (%s) {", e.Name, commas(f.params), commas(results, []string{"err error"}))
	f.line("var %s %sCall\n%[1]s.call.Borrow(%[3]s)\ndefer %[1]s.call.Return()", f.c, e.Name, f.program)
	f.line("err = %s.Run(%s)", f.c, commas([]string{f.use("context") + ".Background()"}, f.arguments))
	f.line("return %s\n}\n", commas(fields, []string{"err"}))
}

// reusableForm ends a type's comment, and writes the type around the Call of a runtime package.
func (f *function) reusableForm(name, runtime string) {
	e := f.export
	f.line("// Its zero value is ready, and one goroutine uses it at a time.\ntype %s struct {", name)
	for i, t := range e.Results {
		f.line("%s %s", capital(t.Name), f.results[i])
	}
	f.line("\ncall %s.Call\n%s}\n", runtime, f.hidden.String())
	f.line("// Run computes the results, which last until the next Run and may be passed to it.")
	f.line("// Once warm, it allocates nothing unless sizes or differentiated trip counts grow.")
	f.line("func (%s *%s) Run(%s) error {", f.c, name, commas([]string{"ctx " + f.use("context") + ".Context"}, f.params))
	f.line("%s}\n", f.body.String())
}

// run writes the body of Run.
func (f *function) run() {
	e, b := f.export, &f.body
	if len(e.Callbacks) > 0 {
		b.line("if %s == nil {\nreturn %s.New(%q)\n}", f.host, f.use("errors"), e.Name+": the host is nil")
	}
	for _, p := range e.Params {
		f.checkLengths(p, p.Name)
	}
	b.line("%s := %s.call.Begin(%s)", f.call, f.c, f.program)
	for _, p := range e.Params {
		f.put(p, p.Name)
	}
	serve := "nil"
	if len(e.Callbacks) > 0 {
		serve = f.serve()
	}
	run := fmt.Sprintf("%s.Run(ctx, %s)", f.call, serve)
	if f.module != "" {
		run = f.runOnGPU(serve)
	}
	b.line("if err := %s; err != nil {\nreturn err\n}", run)
	for _, t := range e.Results {
		f.take(t, f.c+"."+capital(t.Name), e.Name+capital(t.Name))
	}
	b.line("return nil")
}

func (f *function) checkLengths(t export.Tree, expr string) {
	program := f.program
	if f.module != "" {
		program += ".Interface"
	}
	for path, node := range t.Nodes(expr) {
		if node.Form == export.Slice {
			f.body.line("if err := %s.CheckLength(%s, %q, len(%s), %d); err != nil {\nreturn err\n}", f.native(), program, path, path, len(node.Children))
		}
	}
}

// put hands the leaves of the value expr to the runtime.
func (f *function) put(t export.Tree, expr string) {
	for path, node := range t.Nodes(expr) {
		switch {
		case node.Form == export.Dim:
			f.body.line("%s.PutSize(%s, %s)", f.native(), f.call, path)
		case node.Form != export.Leaf:
		case f.resident(node):
			f.body.line("%s.PutArray(%s, %s)", f.use(runtimePath+"cuda"), f.call, path)
		default:
			f.body.line("%s.Put%s(%s, %s)", f.native(), rankName(node.Type), f.call, path)
		}
	}
}

// next returns the expression for the runtime's next array.
func (f *function) next(leaf export.Tree) string {
	if f.resident(leaf) {
		return fmt.Sprintf("%s.TakeArray[%s](&%s.call, %s)", f.use(runtimePath+"cuda"), elementTypes[leaf.Type.DType], f.c, f.call)
	}
	return fmt.Sprintf("%s.%s[%s](%s)", f.native(), rankName(leaf.Type), elementTypes[leaf.Type.DType], f.call)
}

// take assigns the runtime's next arrays to the leaves of expr. Slices get their elements from the Call.
func (f *function) take(t export.Tree, expr, alias string) {
	switch t.Form {
	case export.Leaf:
		f.body.line("%s = %s", expr, f.next(t))
	case export.Slice:
		f.hidden.line("list%d [%d]%s", f.lists, len(t.Children), f.elementOf(t, alias))
		f.body.line("%s = %s.list%d[:]", expr, f.c, f.lists)
		f.lists++
	default:
	}
	for i, child := range t.Children {
		f.take(child, t.Path(expr, i), cmp.Or(t.Kept, alias)+child.Name)
	}
}

// lent reports whether a callback's output is passed as it is, and not by pointer.
func lent(out export.Tree) bool { return out.Form == export.Leaf && out.Type.Rank() > 0 }

func (f *function) hostInterface() string {
	e := f.export
	name := e.Name + "Host"
	if !f.declare(name, "the host of "+e.Name) {
		return name
	}
	caller := e.Name
	if f.module != "" {
		caller += "Call"
	}
	f.line("// %s serves the callbacks of [%s]. Its methods run in program order, on the", name, caller)
	f.line("// goroutine of the call. The arrays that they are given are borrowed until they return.\ntype %s interface {", name)
	for _, c := range e.Callbacks {
		params := []string{"ctx " + f.use("context") + ".Context"}
		if !isNone(c.In) {
			params = append(params, "in "+f.typeOf(c.In, e.Name+c.Name+"In"))
		}
		if out := f.typeOf(c.Out, e.Name+c.Name+"Out"); lent(c.Out) {
			params = append(params, "out "+out)
		} else if !isNone(c.Out) {
			params = append(params, "out *"+out)
		}
		f.line("%s(%s) error", c.Name, commas(params))
	}
	f.line("}\n")
	return name
}

// serve writes the function that passes callbacks to the host, and returns its name.
func (f *function) serve() string {
	defer func(was bool) { f.onDevice = was }(f.onDevice)
	f.onDevice = false // a callback's arrays are always on the host
	b, name, number := &f.body, f.own("serve"), f.own("callback")
	b.line("%s := func(%s int) error {\nswitch %[2]s {", name, number)
	for i, c := range f.export.Callbacks {
		b.line("case %d:", i)
		args := []string{"ctx"}
		in, out, alias := f.own("in"), fmt.Sprintf("%s.out%d", f.c, i), f.export.Name+c.Name
		if !isNone(c.In) {
			if c.In.Form == export.Leaf {
				b.line("%s := %s", in, f.next(c.In))
			} else {
				b.line("var %s %s", in, f.typeOf(c.In, alias+"In"))
				f.take(c.In, in, alias+"In")
			}
			args = append(args, in)
		}
		if !isNone(c.Out) {
			// A local variable would be allocated, as its address goes to the host.
			f.hidden.line("out%d %s", i, f.typeOf(c.Out, alias+"Out"))
			f.take(c.Out, out, alias+"Out")
			if args = append(args, "&"+out); lent(c.Out) {
				args[len(args)-1] = out
			}
		}
		invoke := fmt.Sprintf("%s.%s(%s)", f.host, c.Name, commas(args))
		if isNone(c.Out) || lent(c.Out) {
			b.line("return %s", invoke)
			continue
		}
		b.line("if err := %s; err != nil {\nreturn err\n}", invoke)
		f.checkLengths(c.Out, out)
		b.line("%s.Reply()", f.call)
		f.put(c.Out, out)
	}
	b.line("}\nreturn nil\n}")
	return name
}

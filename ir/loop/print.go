package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// String prints the program's entry and then its functions, for people to read.
func (p *Program) String() string {
	w := printer{funcs: p.Funcs, numbers: map[*Instr]int{}}
	w.block(p.Body, "")
	for i, f := range p.Funcs {
		clear(w.numbers)
		params := ir.Map(f.Params, w.define)
		fmt.Fprintf(&w.text, "\nfunc f%d(%s) { ; %s\n", i, strings.Join(params, ", "), f.Name)
		w.block(f.Body, "\t")
		w.text.WriteString("}\n")
	}
	return w.text.String()
}

type printer struct {
	text    strings.Builder
	funcs   []*Func
	numbers map[*Instr]int
}

// define numbers a value, and returns its name and type.
func (w *printer) define(in *Instr) string {
	w.numbers[in] = len(w.numbers)
	return fmt.Sprintf("v%d %s", w.numbers[in], in.Type)
}

func (w *printer) block(b *Block, indent string) {
	for _, in := range b.Instrs {
		if in.Kind == Const {
			continue
		}
		w.text.WriteString(indent)
		if in.Type.Lanes > 0 {
			w.text.WriteString(w.define(in) + " = ")
		}
		w.text.WriteString(w.operation(in))
		for _, arg := range in.Args {
			if arg.Kind == Const {
				w.text.WriteString(" " + arg.Type.DType.Format(arg.Data[0]))
			} else {
				fmt.Fprintf(&w.text, " v%d", w.numbers[arg])
			}
		}
		for _, inner := range in.Blocks {
			w.text.WriteString(" {\n")
			w.block(inner, indent+"\t")
			w.text.WriteString(indent + "}")
		}
		w.text.WriteString("\n")
	}
}

func (w *printer) operation(in *Instr) string {
	switch {
	case in.Kind == Apply:
		return in.Fn.String()
	case in.Kind == Call:
		return fmt.Sprint("call f", slices.Index(w.funcs, in.Callee))
	case in.N != 0:
		return fmt.Sprint(in.Kind, "#", in.N)
	}
	return in.Kind.String()
}

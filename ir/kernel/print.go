package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// String prints f and then its callees, for people to read.
func (f *Func) String() string {
	p := printer{numbers: map[*ir.Value]int{}}
	p.function("func", f)
	for i := 0; i < len(p.callees); i++ { // printing one may find more
		p.function(fmt.Sprint("callee ", i), p.callees[i])
	}
	return p.text.String()
}

type printer struct {
	text    strings.Builder
	numbers map[*ir.Value]int
	callees []*Func
}

func (p *printer) name(v *ir.Value) string {
	if _, known := p.numbers[v]; !known {
		p.numbers[v] = len(p.numbers)
	}
	return fmt.Sprint("%", p.numbers[v])
}

func (p *printer) line(indent string, words ...[]string) {
	p.text.WriteString(indent + strings.Join(slices.Concat(words...), " ") + "\n")
}

func (p *printer) function(title string, f *Func) {
	p.line("", []string{title}, f.Sizes, strings.Fields(f.Case.String()))
	p.block(f.Body, "")
}

func (p *printer) block(b *Block, indent string) {
	p.line(indent, []string{"{"}, ir.Map(b.Params, func(v *ir.Value) string {
		if result, resident := b.Resident[v]; resident {
			return fmt.Sprintf("%s:%s(in result %d)", p.name(v), v.Type, result)
		}
		return p.name(v) + ":" + v.String()
	}))
	for _, s := range b.Steps {
		p.step(b, s, indent+"\t")
	}
	p.line(indent, []string{"}"}, ir.Map(b.Results, p.name))
}

func (p *printer) step(b *Block, s *Step, indent string) {
	if _, fused := b.ReadsOf(s.Op()); s.Kind == Scalar && len(fused) == 0 {
		p.line(indent, p.op(b, s.Op()))
		return
	}
	p.line(indent, p.heading(s))
	var shown []*ir.Op
	for _, op := range s.Ops {
		_, fused := b.ReadsOf(op)
		for _, inner := range fused {
			if !slices.Contains(shown, inner) {
				shown = append(shown, inner)
				p.line(indent+"\t", []string{"fused"}, p.op(b, inner))
			}
		}
		p.line(indent+"\t", p.op(b, op))
	}
	for _, inner := range s.Blocks {
		p.block(inner, indent+"\t")
	}
}

func (p *printer) heading(s *Step) []string {
	words := []string{s.Kind.String()}
	switch s.Kind {
	case Nest:
		words = append(words, s.Domain().String())
	case Call:
		if !slices.Contains(p.callees, s.Callee) {
			p.callees = append(p.callees, s.Callee)
		}
		words = append(words, fmt.Sprint(slices.Index(p.callees, s.Callee)))
	default:
	}
	outside := slices.DeleteFunc(slices.Clone(s.Reads), func(r Read) bool { return slices.Contains(s.Ops, r.Value.Op) })
	if len(outside) > 0 {
		words = append(append(words, "reads"), ir.Map(outside, func(r Read) string { return p.name(r.Value) })...)
	}
	for result := range s.Op().Results {
		if arg, taken := s.InPlace[result]; taken {
			words = append(words, "overwrites", p.name(s.Op().Args[arg]))
		}
	}
	return words
}

func (p *printer) op(b *Block, op *ir.Op) (words []string) {
	args := ir.Map(op.Args, p.name)
	if len(op.Results) > 0 {
		words = []string{strings.Join(ir.Map(op.Results, p.name), ", "), "="}
	}
	if words = append(words, op.String()); len(op.Data) == 1 {
		words = append(words, op.Results[0].DType.Format(op.Data[0]))
	}
	if words = append(words, args...); len(op.Results) > 0 {
		words = append(append(words, ":"), ir.Map(ir.Types(op.Results), ir.Type.String)...)
	}
	for _, v := range op.Results {
		if part, placed := b.Parts[v]; placed {
			words = append(words, fmt.Sprintf("(%s goes into %s at %s)", p.name(v), p.name(part.Concat.Results[0]), part.Start))
		}
	}
	return words
}

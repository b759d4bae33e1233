package ir

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// String returns the text form of f without positions. Values are numbered in
// order, so equal programs have equal text.
func (f *Func) String() string { return f.text(false) }

// MarshalText returns the text form of f with positions.
func (f *Func) MarshalText() ([]byte, error) { return []byte(f.text(true)), nil }

func (f *Func) text(positions bool) string {
	p := newPrinter()
	p.positions, p.places, p.callees = positions, map[Pos]int{}, map[Digest]int{}
	for i, c := range f.Body.callees(true) {
		p.callees[c.digest], p.names = i, newRenaming(c.Sizes)
		p.line("", append([]string{"callee", strconv.Itoa(i)}, Map(p.names.shape(c.OwnSizes()), Size.String)...))
		p.region(c.Body, "")
	}
	p.names = nil
	header := []string{"func"}
	for _, name := range f.Sizes {
		if n, fixed := f.Case[name]; fixed {
			name += fmt.Sprint("=", n)
		}
		header = append(header, name)
	}
	p.line("", header)
	if len(f.Requires) > 0 {
		p.line("", []string{"requires", Shape(f.Requires).String()})
	}
	p.region(f.Body, "")
	return p.table.String() + p.text.String()
}

// String returns the text form of r without positions. It names callees by their digests.
func (r *Region) String() string {
	p := newPrinter()
	p.region(r, "")
	return p.text.String()
}

// String prints the kind and the attributes that are set, all but Data.
func (a Attrs) String() string {
	words := []string{a.Kind.String()}
	add := func(set bool, word string) {
		if set {
			words = append(words, word)
		}
	}
	add(a.Fn != NoFn, "fn="+a.Fn.String())
	add(a.Routine != NoRoutine, "routine="+a.Routine.String())
	add(len(a.Axes) > 0, "axes="+list(Map(a.Axes, strconv.Itoa)))
	add(len(a.Sizes) > 0, "sizes="+a.Sizes.String())
	add(len(a.Names) > 0, "names="+list(a.Names))
	add(a.Carries != 0, "carries="+strconv.Itoa(a.Carries))
	add(a.Index != 0, "index="+strconv.Itoa(a.Index))
	add(a.Reverse, "reverse")
	add(a.Ends, "ends")
	add(a.Checkpoint, "checkpoint")
	add(a.Blocks, "blocks")
	add(a.Mapped, "mapped")
	add(a.Unfilled, "unfilled")
	add(a.Usage, "usage")
	add(a.Shortcut, "shortcut")
	add(a.Transposable, "transposable")
	add(a.Loud, "loud")
	add(a.Interleaved, "interleaved")
	add(a.Refusal != "", "refusal="+url.QueryEscape(a.Refusal))
	return strings.Join(words, " ")
}

func list(items []string) string { return "[" + strings.Join(items, ",") + "]" }

type printer struct {
	text      strings.Builder
	numbers   map[*Value]int
	rules     []*Rules // those that have been printed
	positions bool
	table     strings.Builder // a line for each of places
	places    map[Pos]int     // the number of each position that is more than a line
	callees   map[Digest]int  // the number of each, if they have been printed
	names     *renaming       // within a callee
}

func newPrinter() *printer { return &printer{numbers: map[*Value]int{}} }

func (p *printer) typeOf(v *Value) string { return Type{v.DType, p.names.shape(v.Shape)}.String() }

func (p *printer) name(v *Value) string {
	if _, ok := p.numbers[v]; !ok {
		p.numbers[v] = len(p.numbers)
	}
	return "%" + strconv.Itoa(p.numbers[v])
}

func (p *printer) line(indent string, words []string) {
	p.text.WriteString(indent + strings.Join(words, " ") + "\n")
}

func (p *printer) region(r *Region, indent string) {
	params := Map(r.Params, func(v *Value) string { return p.name(v) + ":" + p.typeOf(v) })
	p.line(indent, append([]string{"{"}, params...))
	for _, op := range r.Ops {
		p.line(indent+"\t", p.op(op))
		for _, inner := range op.Regions {
			p.region(inner, indent+"\t")
		}
		if op.Rules != nil && !slices.Contains(p.rules, op.Rules) {
			p.region(op.Rules.Forward, indent+"\t")
			p.region(op.Rules.Adjoint, indent+"\t")
			p.rules = append(p.rules, op.Rules)
		}
	}
	p.line(indent, append([]string{"}"}, Map(r.Results, p.name)...))
}

func (p *printer) op(op *Op) []string {
	var words []string
	if len(op.Results) > 0 {
		words = append(words, strings.Join(Map(op.Results, p.name), ", "), "=")
	}
	attrs := op.Attrs
	attrs.Sizes, attrs.Names = p.names.shape(op.Sizes), Map(op.Names, p.names.bind)
	words = append(words, attrs.String())
	if op.Callee != nil && p.callees != nil {
		words = append(words, "callee="+strconv.Itoa(p.callees[op.Callee.digest]))
	} else if op.Callee != nil {
		words = append(words, fmt.Sprintf("callee=%x", op.Callee.digest))
	}
	if i := slices.Index(p.rules, op.Rules); i >= 0 {
		words = append(words, "rules="+strconv.Itoa(i))
	}
	if len(op.Data) > 0 {
		words = append(words, "data="+list(Map(op.Data, op.Results[0].DType.formatBits)))
	}
	if op.Blob != nil {
		words = append(words, fmt.Sprintf("blob=%x", op.Blob.Digest))
	}
	words = append(words, Map(op.Operands(), p.name)...)
	if op.Captures > 0 {
		words = append(append(words, "|"), Map(op.Captured(), p.name)...)
	}
	if len(op.Results) > 0 {
		words = append(append(words, ":"), Map(op.Results, p.typeOf)...)
	}
	switch {
	case !p.positions || op.Pos.File == "":
	case op.Pos == Pos{File: op.Pos.File, Line: op.Pos.Line}:
		words = append(words, fmt.Sprintf("@%d %q", op.Pos.Line, op.Pos.File))
	default:
		words = append(words, "@"+strconv.Itoa(p.place(op.Pos)))
	}
	return words
}

// place returns the number of a position in the table, which starts from 1. Its callers come before it.
func (p *printer) place(pos Pos) int {
	if pos.File != "" && p.places[pos] == 0 {
		caller := p.place(pos.Caller())
		p.places[pos] = len(p.places) + 1
		f := pos.frame()
		fmt.Fprintf(&p.table, placeLine, p.places[pos], f.Line, f.File, f.Func, f.Derivative, f.GivenTo, caller)
	}
	return p.places[pos]
}

const placeLine = "place %d %d %q in %q derivative=%t by %q from %d\n"

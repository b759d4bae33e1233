package launches

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
)

// A line of the report has a %s in its format for each term.
type line struct {
	depth  int
	format string
	terms  []*term
}

// The formats of a branch's conditions.
const firstArm, laterArm = "if %s:", "else if %s:"

// A subterm gets a name if it is longer than shortest and is used twice, or is longer than longest.
const shortest, longest = 12, 60

// A printer writes lines, each after the definitions of the names that it is the first to use.
type printer struct {
	text  strings.Builder
	depth int
	uses  map[*term]int
	shown map[*term]phrase
	taken map[string]bool // the names in use
}

func write(lines []line, reserved []string) string {
	p := &printer{uses: map[*term]int{}, shown: map[*term]phrase{}, taken: map[string]bool{}}
	for _, name := range reserved {
		p.taken[name] = true
	}
	for _, l := range lines {
		p.count(l.terms...)
	}
	for i, l := range lines {
		p.depth = l.depth
		for _, t := range conditions(lines[i:]) {
			p.phrase(t) // no definition may come between the arms of a branch
		}
		parts := strings.Split(l.format, "%s")
		for at, t := range l.terms {
			parts[at] += p.phrase(t).text
		}
		p.line(strings.Join(parts, ""))
	}
	return p.text.String()
}

// conditions returns those of all the arms of the branch that starts some lines, if one does.
func conditions(lines []line) (ts []*term) {
	for i, l := range lines {
		switch {
		case l.depth > lines[0].depth:
		case i == 0 && l.format == firstArm, l.depth == lines[0].depth && l.format == laterArm && ts != nil:
			ts = append(ts, l.terms...)
		default:
			return ts
		}
	}
	return ts
}

func (p *printer) line(text string) { p.text.WriteString(strings.Repeat("  ", p.depth) + text + "\n") }

func (p *printer) count(ts ...*term) {
	for _, t := range ts {
		if p.uses[t]++; p.uses[t] == 1 && !t.unknown {
			p.count(t.operands()...)
		}
	}
}

// fresh returns a name that starts with a letter and is not yet in use.
func (p *printer) fresh(letter string) string {
	for i := 1; ; i++ {
		if name := letter + strconv.Itoa(i); !p.taken[name] {
			p.taken[name] = true
			return name
		}
	}
}

// A phrase is a formula's text, and how tightly it holds together.
type phrase struct {
	text    string
	binding binding
}

type binding uint8

const (
	chosen binding = iota
	either
	both
	compared
	bitwise
	added
	multiplied
	atomic
)

// at returns the text in a place where it must hold together at least so tightly.
func (f phrase) at(least binding) string {
	if f.binding < least {
		return "(" + f.text + ")"
	}
	return f.text
}

func (p *printer) phrase(t *term) phrase {
	f, done := p.shown[t]
	switch {
	case done:
		return f
	case t.unknown && t.onAddress && t.is(ir.Eq):
		f = phrase{"aligned", atomic}
	case t.unknown && t.onAddress && t.is(ir.Ne):
		f = phrase{"not aligned", compared}
	case t.unknown && t.onAddress:
		f = p.define("a", "a value that depends on an address")
	case t.unknown:
		f = p.define("d", "a value from the card")
	case t.kind == variable:
		f = p.variable(t)
	default:
		if f = p.compound(t); len(f.text) > longest || len(f.text) > shortest && p.uses[t] > 1 {
			f = p.define("t", f.text)
		}
	}
	p.shown[t] = f
	return f
}

func (p *printer) define(letter, meaning string) phrase {
	name := p.fresh(letter)
	p.line("let " + name + " = " + meaning)
	return phrase{name, atomic}
}

func (p *printer) variable(t *term) phrase {
	switch l := t.leaf; l.role {
	case processors:
		return phrase{processorsName, atomic}
	case index:
		return phrase{p.fresh("i"), atomic}
	case computed:
		return phrase{p.fresh("s"), atomic}
	case outcome:
		return p.define("r", "a result of an earlier loop")
	case carry:
		p.shown[t] = phrase{p.fresh("v"), atomic}
		p.line(fmt.Sprintf("let %s = %s in the first step, and then %s", p.shown[t].text, p.phrase(l.start).text, p.phrase(l.next).text))
		return p.shown[t]
	default:
		return phrase{l.name, atomic}
	}
}

var operators = map[ir.Fn]phrase{
	ir.Add: {" + ", added}, ir.Sub: {" - ", added}, ir.Mul: {"*", multiplied}, ir.Div: {"/", multiplied}, ir.Rem: {"%", multiplied},
	ir.Eq: {" == ", compared}, ir.Ne: {" != ", compared}, ir.Lt: {" < ", compared}, ir.Le: {" <= ", compared},
}

// roundedUp returns x if t is log2(2*x - 1), which is how lowering rounds a logarithm up. Otherwise it returns nil.
func roundedUp(t *term) *term {
	if t.kind != logarithm || !t.args[0].is(ir.Convert) {
		return nil
	}
	odd := t.args[0].args[0]
	if !odd.is(ir.Add) || !odd.args[1].equals(-1) || !odd.args[0].is(ir.Mul) || !odd.args[0].args[0].equals(2) {
		return nil
	}
	x := odd.args[0].args[1]
	if x.is(ir.Max) && x.args[1].equals(1) { // the logarithm of 0 is taken to be 0
		return x.args[0]
	}
	return x
}

func (p *printer) compound(t *term) phrase {
	if x := roundedUp(t); x != nil {
		return phrase{"ceil(log2(" + p.phrase(x).text + "))", atomic}
	}
	args := ir.Map(t.operands(), p.phrase)
	call := func(name string) phrase {
		return phrase{name + "(" + strings.Join(ir.Map(args, func(f phrase) string { return f.text }), ", ") + ")", atomic}
	}
	infix := func(operator string, b, right binding) phrase {
		return phrase{args[0].at(b) + operator + args[1].at(right), b}
	}
	switch operator, isInfix := operators[t.fn]; {
	case t.kind == number:
		return phrase{literal(t), atomic}
	case t.kind == ceiling:
		return phrase{"ceil(" + infix("/", multiplied, atomic).text + ")", atomic}
	case t.kind == logarithm:
		return call("log2")
	case t.fn == ir.Convert && !t.from.IsFloat():
		return args[0]
	case t.fn == ir.Select:
		return phrase{fmt.Sprintf("%s if %s else %s", args[1].at(either), args[0].at(either), args[2].text), chosen}
	case t.fn == ir.And && t.to == ir.Bool:
		return infix(" and ", both, both)
	case t.fn == ir.Or && t.to == ir.Bool:
		return infix(" or ", either, either)
	case t.fn == ir.Not && t.to == ir.Bool:
		return phrase{"not " + args[0].at(atomic), compared}
	case t.fn == ir.And:
		return phrase{args[0].at(atomic) + " & " + args[1].at(atomic), bitwise}
	case t.fn == ir.Or:
		return phrase{args[0].at(atomic) + " | " + args[1].at(atomic), bitwise}
	case t.fn == ir.Neg:
		return phrase{"-" + args[0].at(atomic), atomic}
	case t.fn == ir.Shr && t.args[1].kind == number:
		return phrase{fmt.Sprint(args[0].at(multiplied), "/", int64(1)<<t.args[1].value), multiplied}
	case t.fn == ir.Shl && t.args[0].equals(1):
		return phrase{"2^" + args[1].at(atomic), atomic}
	case t.fn == ir.Shl:
		return infix("*2^", multiplied, atomic)
	case t.fn == ir.Shr:
		return infix("/2^", multiplied, atomic)
	case t.fn == ir.Add && t.args[1].kind == number && t.args[1].low < 0:
		return phrase{args[0].at(added) + " - " + args[1].text[1:], added}
	case t.fn == ir.Mul && t.args[1].is(ir.Mul) && !slices.ContainsFunc(t.args[1].operands(), divides):
		return infix("*", multiplied, multiplied)
	case (t.fn == ir.Lt || t.fn == ir.Le) && t.args[0].kind == number:
		return phrase{args[1].at(added) + strings.Replace(operator.text, "<", ">", 1) + args[0].text, compared}
	case isInfix && operator.binding == compared:
		return phrase{args[0].at(added) + operator.text + args[1].at(added), compared}
	case isInfix:
		return infix(operator.text, operator.binding, operator.binding+1)
	}
	return call(t.fn.String())
}

// divides reports whether t rounds, so that a product with it cannot be regrouped.
func divides(t *term) bool {
	return t.is(ir.Div) || t.is(ir.Rem) || t.is(ir.Shr) || (t.is(ir.Mul) || t.is(ir.Shl) || t.is(ir.Convert)) && slices.ContainsFunc(t.operands(), divides)
}

func literal(t *term) string {
	switch n, isInteger := t.integer(); {
	case t.to == ir.Bool:
		return strconv.FormatBool(n != 0)
	case isInteger && t.to == ir.I64:
		return strconv.FormatInt(n, 10)
	}
	return strconv.FormatFloat(t.low, 'f', -1, 64)
}

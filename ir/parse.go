package ir

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// Parse reads and verifies the text form of a function. A region is written as a
// line with "{" and its parameters, a line for each op, and a line with "}" and
// its results. An op's regions follow it. Callees come first, each after a line with its
// number and its size parameters. A line "requires [n-1]" may follow the one with "func".
// Before all, a line with "place" numbers each position that has a chain, so that an op's is "@3".
//
//	func n
//	{ %0:f32[n]
//		%1 = reduce fn=add axes=[0] %0 : f32 @12 "model.go"
//	} %1
func Parse(text string) (f *Func, err error) {
	defer Catch(&err)
	p := parser{lines: strings.Split(strings.TrimSpace(text), "\n"), values: map[string]*Value{}, places: []Pos{{}}}
	for p.at("place") {
		p.place()
	}
	for p.at("callee") {
		p.callee()
	}
	f = &Func{Case: Case{}}
	for _, word := range p.expect("func") {
		name, value, fixed := strings.Cut(word, "=")
		f.Sizes = append(f.Sizes, name)
		if !fixed {
			continue
		}
		if f.Case[name], err = strconv.ParseInt(value, 10, 64); err != nil || f.Case[name] < 0 {
			p.fail("%q is not a size", value)
		}
	}
	if p.at("requires") {
		f.Requires = parsed(&p, "i64"+strings.Join(p.expect("requires"), ""), ParseType).Shape
	}
	f.Body = p.region()
	if p.line < len(p.lines) {
		p.fail("text after the end of the function")
	}
	if err := f.Verify(); err != nil {
		return nil, err
	}
	if err := f.VerifyBounds(); err != nil {
		return nil, err
	}
	return f, nil
}

func (p *parser) place() {
	var f frame
	var number, caller int
	_, err := fmt.Sscanf(p.next(), placeLine, &number, &f.Line, &f.File, &f.Func, &f.Derivative, &f.GivenTo, &caller)
	if err != nil || number != len(p.places) || f.File == "" {
		p.fail("expected place %d", len(p.places))
	}
	p.places = append(p.places, f.from(p.placeAt(caller)))
}

func (p *parser) placeAt(number int) Pos {
	if number < 0 || number >= len(p.places) {
		p.fail("there is no place numbered %d", number)
	}
	return p.places[number]
}

func (p *parser) callee() {
	words := p.expect("callee")
	if len(words) == 0 || words[0] != strconv.Itoa(len(p.callees)) {
		p.fail("expected callee %d", len(p.callees))
	}
	f := &Func{Sizes: words[1:], Body: p.region()}
	if err := f.verifyCallee(); err != nil {
		p.fail("%v", err)
	}
	p.callees = append(p.callees, NewCallee(f.Body, f.Sizes...))
}

// UnmarshalText sets f by [Parse].
func (f *Func) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*f = *parsed
	}
	return err
}

// maxRegionDepth keeps a hostile text from exhausting the stack.
const maxRegionDepth = 10_000

type parser struct {
	lines  []string
	line   int // the number of lines read
	depth  int
	values map[string]*Value
	// These are the ones that have been read.
	rules   []*Rules
	callees []*Callee
	places  []Pos // the first is no position
}

func (p *parser) fail(format string, args ...any) {
	panic(&Error{Message: fmt.Sprintf("line %d of the IR: ", p.line) + fmt.Sprintf(format, args...)})
}

func parsed[T any](p *parser, text string, parse func(string) (T, error)) T {
	v, err := parse(text)
	if err != nil {
		p.fail("%v", err)
	}
	return v
}

func (p *parser) at(prefix string) bool {
	return p.line < len(p.lines) && strings.HasPrefix(strings.TrimSpace(p.lines[p.line]), prefix)
}

func (p *parser) next() string {
	if p.line == len(p.lines) {
		p.fail("the text ends early")
	}
	p.line++
	return p.lines[p.line-1]
}

// expect reads a line that starts with first, and returns its other words.
func (p *parser) expect(first string) []string {
	words := strings.Fields(p.next())
	if len(words) == 0 || words[0] != first {
		p.fail("expected %q", first)
	}
	return words[1:]
}

func (p *parser) define(name, typ string, r *Region, op *Op) *Value {
	if p.values[name] != nil {
		p.fail("%s is defined twice", name)
	}
	p.values[name] = &Value{Type: parsed(p, typ, ParseType), Op: op, Owner: r}
	return p.values[name]
}

func (p *parser) use(name string) *Value {
	if p.values[name] == nil {
		p.fail("%s is not defined", name)
	}
	return p.values[name]
}

func (p *parser) region() *Region {
	if p.depth++; p.depth > maxRegionDepth {
		p.fail("regions nest too deeply")
	}
	defer func() { p.depth-- }()
	r := new(Region)
	for _, param := range p.expect("{") {
		name, typ, _ := strings.Cut(param, ":")
		r.Params = append(r.Params, p.define(name, typ, r, nil))
	}
	for !p.at("}") {
		op := p.op(r)
		for p.at("{") {
			op.Regions = append(op.Regions, p.region())
		}
		if op.Kind == Adaptive && len(op.Regions) == 3 {
			op.Regions, op.Rules = op.Regions[:1], &Rules{op.Regions[1], op.Regions[2]}
			p.rules = append(p.rules, op.Rules)
		}
		r.Ops = append(r.Ops, op)
	}
	r.Results = Map(p.expect("}"), p.use)
	return r
}

func (p *parser) op(r *Region) *Op {
	op := new(Op)
	text, pos, hasPos := strings.Cut(p.next(), " @")
	if line, file, plain := strings.Cut(pos, " "); plain {
		op.Pos = Pos{File: parsed(p, file, strconv.Unquote), Line: parsed(p, line, strconv.Atoi)}
	} else if hasPos {
		op.Pos = p.placeAt(parsed(p, pos, strconv.Atoi))
	}
	if results, rest, ok := strings.Cut(text, " = "); ok {
		var types string
		text, types, _ = strings.Cut(rest, " : ")
		names, typeNames := strings.Split(results, ","), strings.Fields(types)
		if len(names) != len(typeNames) {
			p.fail("%d results have %d types", len(names), len(typeNames))
		}
		for i, name := range names {
			op.Results = append(op.Results, p.define(strings.TrimSpace(name), typeNames[i], r, op))
		}
	}
	words := strings.Fields(text)
	if len(words) == 0 {
		p.fail("expected the kind of an op")
	}
	var known bool
	if op.Kind, known = kindsByName[words[0]]; !known {
		p.fail("expected the kind of an op")
	}
	for i, word := range words[1:] {
		switch word[0] {
		case '%':
			op.Args = append(op.Args, p.use(word))
		case '|':
			op.Captures = len(words) - i - 2
		default:
			p.attribute(op, word)
		}
	}
	return op
}

var kindsByName, fnsByName, routinesByName = byName(Kinds()), byName(Fns()), byName(Routines())

func byName[T fmt.Stringer](all []T) map[string]T {
	names := map[string]T{}
	for _, x := range all {
		names[x.String()] = x
	}
	return names
}

func parsedList[T any](p *parser, text string, parse func(string) (T, error)) []T {
	return Map(strings.Split(strings.Trim(text, "[]"), ","), func(item string) T { return parsed(p, item, parse) })
}

func (p *parser) attribute(op *Op, word string) {
	key, value, _ := strings.Cut(word, "=")
	fn, isFn := fnsByName[value]
	switch {
	case key == "fn" && isFn:
		op.Fn = fn
	case key == "routine" && op.Kind == Builtin:
		op.Routine = routinesByName[value]
	case key == "axes":
		op.Axes = parsedList(p, value, strconv.Atoi)
	case key == "sizes":
		op.Sizes = parsed(p, "i64"+value, ParseType).Shape
	case key == "names":
		op.Names = strings.Split(strings.Trim(value, "[]"), ",")
	case key == "data" && len(op.Results) == 1:
		op.Data = parsedList(p, value, op.Results[0].DType.parseBits)
	case key == "carries":
		op.Carries = parsed(p, value, strconv.Atoi)
	case key == "index":
		op.Index = parsed(p, value, strconv.Atoi)
	case key == "rules" && op.Kind == Adaptive:
		i := parsed(p, value, strconv.Atoi)
		if i < 0 || i >= len(p.rules) {
			p.fail("there are no rules numbered %d", i)
		}
		op.Rules = p.rules[i]
	case key == "callee" && (op.Kind == Call || op.Kind == Builtin):
		i := parsed(p, value, strconv.Atoi)
		if i < 0 || i >= len(p.callees) {
			p.fail("there is no callee numbered %d", i)
		}
		op.Callee = p.callees[i]
	case word == "reverse":
		op.Reverse = true
	case word == "checkpoint":
		op.Checkpoint = true
	case word == "blocks":
		op.Blocks = true
	case word == "mapped":
		op.Mapped = true
	case word == "unfilled":
		op.Unfilled = true
	case word == "usage":
		op.Usage = true
	case word == "shortcut":
		op.Shortcut = true
	case word == "transposable":
		op.Transposable = true
	case word == "loud":
		op.Loud = true
	case word == "interleaved":
		op.Interleaved = true
	case key == "refusal":
		op.Refusal = parsed(p, value, url.QueryUnescape)
	case word == "ends":
		op.Ends = true
	default:
		p.fail("unknown attribute %q", word)
	}
}

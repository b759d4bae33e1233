package ir

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unique"
)

// Pos is a line of the user's program, and the chain of the user's calls that led to it.
// Chains are interned, so a Pos is small however long its chain, and == compares that too.
type Pos struct {
	File string
	Line int
	// Derivative says that an op computes a derivative of what the line does, and not its value.
	Derivative bool
	// Of is what it is the derivative of, if that is one op. It is not in the text or the JSON.
	Of Operation

	chain unique.Handle[link] // zero if nothing more is known
}

// A link says which function holds a line, and how the program came to be in it.
type link struct {
	function string
	givenTo  string // the function of aotc's that called it, if the user's code did not
	caller   Pos
}

func (p Pos) link() link {
	if p.chain == (unique.Handle[link]{}) {
		return link{}
	}
	return p.chain.Value()
}

func (p Pos) linked(l link) Pos {
	if p.chain = (unique.Handle[link]{}); l != (link{}) {
		p.chain = unique.Make(l)
	}
	return p
}

// String returns the file and the line.
func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Func returns the function that holds the line, as package runtime names it. It is empty if that is not known.
func (p Pos) Func() string { return p.link().function }

// InFunc returns p with the name of the function that holds it.
func (p Pos) InFunc(name string) Pos {
	l := p.link()
	l.function = name
	return p.linked(l)
}

// CalledFrom returns p as reached by the call at caller, which has its own chain. That replaces p's.
func (p Pos) CalledFrom(caller Pos) Pos { return p.GivenTo("", caller) }

// GivenTo is CalledFrom for a line in a function that caller gave to one of aotc's, such as For.
func (p Pos) GivenTo(name string, caller Pos) Pos {
	if caller.File == "" {
		return p.linked(link{function: p.Func()})
	}
	return p.linked(link{p.Func(), name, caller.Value()})
}

// Caller returns the call that led to p, or the zero Pos if none is known.
func (p Pos) Caller() Pos { return p.link().caller }

// Callers returns the calls that led to p, innermost first. Each has the rest as its own chain.
func (p Pos) Callers() (callers []Pos) {
	for p = p.Caller(); p.File != ""; p = p.Caller() {
		callers = append(callers, p)
	}
	return callers
}

// Alone returns p without its callers, so that all the ways to reach a line are equal.
func (p Pos) Alone() Pos { return p.CalledFrom(Pos{}) }

// Common returns p with as much of its chain as is also true of q.
func (p Pos) Common(q Pos) Pos {
	if p == q {
		return p
	}
	mine, theirs := p.link(), q.link()
	if mine.caller.File != theirs.caller.File || mine.caller.Line != theirs.caller.Line || mine.givenTo != theirs.givenTo {
		return p.Alone()
	}
	return p.GivenTo(mine.givenTo, mine.caller.Common(theirs.caller))
}

// WithFiles returns p with rename applied to its file and to those of its callers.
func (p Pos) WithFiles(rename func(file string) string) Pos {
	if p.File == "" {
		return p
	}
	l := p.link()
	p.File, l.caller = rename(p.File), l.caller.WithFiles(rename)
	return p.linked(l)
}

// Chain describes p's callers, each on an indented line that starts with its newline, to follow a message.
//
//	in layer, called from net.go:30
//	in the function given to For at net.go:28
func (p Pos) Chain() string {
	const innermost, outermost = 6, 4 // a recursion may be thousands deep, and its ends say the most
	frames := append([]Pos{p}, p.Callers()...)
	lines := Map(frames[:len(frames)-1], func(p Pos) string { return "\n\t" + p.link().String() })
	if hidden := len(lines) - innermost - outermost; hidden > 1 {
		lines = slices.Replace(lines, innermost, innermost+hidden, "\n\t... more calls ...")
	}
	return strings.Join(lines, "")
}

// literal matches the names that Go gives to function literals, and to the bodies of loops over functions.
var literal = regexp.MustCompile(`\.(func)?\d+$|-range\d+$`)

// IsLiteral reports whether a function, as package runtime names it, has no name in the source.
func IsLiteral(function string) bool { return literal.MatchString(function) }

func (l link) String() string {
	_, name, _ := strings.Cut(path.Base(strings.ReplaceAll(l.function, "[...]", "")), ".")
	switch named := name != "" && !IsLiteral(l.function); {
	case named && l.givenTo != "":
		return fmt.Sprintf("in %s, given to %s at %s", name, l.givenTo, l.caller)
	case named:
		return fmt.Sprintf("in %s, called from %s", name, l.caller)
	case l.givenTo != "":
		return fmt.Sprintf("in the function given to %s at %s", l.givenTo, l.caller)
	default:
		return fmt.Sprintf("called from %s", l.caller)
	}
}

// A frame is one line of a chain, in JSON.
type frame struct {
	File          string
	Line          int
	Func, GivenTo string `json:",omitempty"`
	Derivative    bool   `json:",omitempty"`
}

func (p Pos) frame() frame { return frame{p.File, p.Line, p.Func(), p.link().givenTo, p.Derivative} }

func (f frame) from(caller Pos) Pos {
	return Pos{File: f.File, Line: f.Line, Derivative: f.Derivative}.linked(link{f.Func, f.GivenTo, caller})
}

// MarshalJSON writes p's line and then those of its callers.
func (p Pos) MarshalJSON() ([]byte, error) {
	return json.Marshal(Map(append([]Pos{p}, p.Callers()...), Pos.frame))
}

// UnmarshalJSON undoes MarshalJSON.
func (p *Pos) UnmarshalJSON(data []byte) error {
	var frames []frame
	err := json.Unmarshal(data, &frames)
	*p = Pos{}
	for _, f := range slices.Backward(frames) {
		*p = f.from(*p)
	}
	return err
}

package arrayfile

import (
	"regexp"
	"strconv"
	"strings"
)

// A literal is a Python value, as a header spells it. NumPy evaluates the header as Python,
// so other writers may choose their own quotes, order and spacing.
type literal struct {
	kind    kind
	text    string    // of a string; True or False for a bool
	integer int       // of an integer
	items   []literal // of a tuple or a list; of a dict, each key and then its value
}

type kind int

const (
	none kind = iota
	boolean
	integer
	str
	tuple
	list
	dict
)

// maxDepth is the deepest that Python lets brackets nest.
const maxDepth = 200

// The tokens. Python 2 put u before a string of Unicode, and L after a long integer.
var (
	blank        = regexp.MustCompile(`^(?:\s|\\\n|#.*)*`)
	stringToken  = regexp.MustCompile(`^(?s)([uUrR]?)(?:'''(.*?)'''|"""(.*?)"""|'((?:\\.|[^\\'\n])*)'|"((?:\\.|[^\\"\n])*)")`)
	integerToken = regexp.MustCompile(`^([-+]?)\s*(?:(0[xXoObB][_[:xdigit:]]+)|0*(\d[_\d]*))(?: *L)?`)
	nameToken    = regexp.MustCompile(`^(?:True|False|None)`)
)

// A parser takes tokens from the front of a text.
type parser struct{ rest string }

// parseLiteral reads a text that is one literal.
func parseLiteral(text string) (literal, bool) {
	p := parser{strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)}
	value, ok := p.value(0)
	p.skipBlanks()
	return value, ok && p.rest == ""
}

func (p *parser) skipBlanks() {
	// The pattern is slow, and is needed only for a comment or a continued line.
	if p.rest = strings.TrimLeft(p.rest, " \t\n\f"); strings.HasPrefix(p.rest, "#") || strings.HasPrefix(p.rest, `\`) {
		p.rest = p.rest[len(blank.FindString(p.rest)):]
	}
}

// take consumes a mark of punctuation, if it is next.
func (p *parser) take(mark string) (taken bool) {
	p.skipBlanks()
	p.rest, taken = strings.CutPrefix(p.rest, mark)
	return taken
}

// match consumes a token, if it is next, and returns its groups.
func (p *parser) match(token *regexp.Regexp) []string {
	p.skipBlanks()
	groups := token.FindStringSubmatch(p.rest)
	if groups != nil {
		p.rest = p.rest[len(groups[0]):]
	}
	return groups
}

func (p *parser) value(depth int) (_ literal, ok bool) {
	switch {
	case depth > maxDepth:
		return literal{}, false
	case p.take("("):
		return p.collection(tuple, ")", depth+1)
	case p.take("["):
		return p.collection(list, "]", depth+1)
	case p.take("{"):
		return p.collection(dict, "}", depth+1)
	}
	if name := p.match(nameToken); name != nil {
		if name[0] == "None" {
			return literal{kind: none}, true
		}
		return literal{kind: boolean, text: name[0]}, true
	}
	if number := p.match(integerToken); number != nil {
		n, err := strconv.ParseInt(strings.Join(number[1:], ""), 0, strconv.IntSize)
		return literal{kind: integer, integer: int(n)}, err == nil
	}
	// Strings that stand side by side are joined.
	var text strings.Builder
	for piece := p.match(stringToken); piece != nil; piece = p.match(stringToken) {
		body := strings.Join(piece[2:], "")
		if raw := strings.EqualFold(piece[1], "r"); !raw {
			body = unescape(body)
		}
		text.WriteString(body)
		ok = true
	}
	return literal{kind: str, text: text.String()}, ok
}

// collection reads the items that follow an opening bracket. It passes over spare commas.
func (p *parser) collection(k kind, closing string, depth int) (_ literal, ok bool) {
	all, commas := literal{kind: k}, 0
	for separated := true; !p.take(closing); {
		if p.take(",") {
			separated, commas = true, commas+1
			continue
		}
		item, ok := p.value(depth)
		if !ok || !separated {
			return literal{}, false
		}
		all.items = append(all.items, item)
		isKey := k == dict && len(all.items)%2 == 1
		if separated = isKey; isKey && !p.take(":") {
			return literal{}, false
		}
	}
	if k == tuple && len(all.items) == 1 && commas == 0 {
		return all.items[0], true // the parentheses only group it
	}
	return all, k != dict || len(all.items)%2 == 0
}

// unescape replaces a string's escapes. As in Python, a backslash that starts none stays.
func unescape(body string) string {
	var text strings.Builder
	for body = strings.ReplaceAll(body, "\\\n", ""); body != ""; {
		r, _, rest, err := strconv.UnquoteChar(body, 0)
		if err != nil {
			r, rest = '\\', body[1:]
		}
		text.WriteRune(r)
		body = rest
	}
	return text.String()
}

package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// ParseSize reads integer arithmetic on names, such as d*(d-1)/2.
func ParseSize(text string) (s Size, err error) {
	defer Catch(&err)
	p := sizeParser{text: text, rest: text}
	s = p.sum()
	p.end()
	return s, nil
}

// ParseType reads an element type and an optional shape, such as f64[n,d].
func ParseType(text string) (t Type, err error) {
	defer Catch(&err)
	p := sizeParser{text: text, rest: text}
	name := p.word()
	i := slices.Index(dtypeNames, name)
	if i < 0 {
		p.fail("%q is not an element type (%s)", name, strings.Join(dtypeNames, ", "))
	}
	t.DType = DType(i)
	if p.accept("[") && !p.accept("]") {
		for more := true; more; more = p.accept(",") {
			t.Shape = append(t.Shape, p.sum())
		}
		p.expect("]")
	}
	p.end()
	return t, nil
}

// Bounds that keep a hostile size from exhausting the stack or memory.
const (
	maxSizeDepth = 100
	maxSizeTerms = 1000
)

type sizeParser struct {
	text, rest string
	depth      int
}

func (p *sizeParser) fail(format string, args ...any) {
	panic(&Error{Message: fmt.Sprintf("cannot read %q: ", p.text) + fmt.Sprintf(format, args...)})
}

func (p *sizeParser) accept(token string) (ok bool) {
	p.rest, ok = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return ok
}

func (p *sizeParser) expect(token string) {
	if !p.accept(token) {
		p.fail("expected %q %s", token, p.where())
	}
}

func (p *sizeParser) end() {
	if strings.TrimSpace(p.rest) != "" {
		p.fail("unexpected %q", p.rest)
	}
}

func (p *sizeParser) where() string {
	if p.rest == "" {
		return "at the end"
	}
	return fmt.Sprintf("before %q", p.rest)
}

func (p *sizeParser) word() string {
	text := strings.TrimSpace(p.rest)
	p.rest = strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '$'
	})
	return text[:len(text)-len(p.rest)]
}

func (p *sizeParser) sum() Size {
	if p.depth++; p.depth > maxSizeDepth {
		p.fail("it nests too deeply")
	}
	defer func() { p.depth-- }()
	var s Size
	if p.accept("-") {
		s = s.Sub(p.product())
	} else {
		s = p.product()
	}
	for {
		switch {
		case p.accept("+"):
			s = s.Add(p.product())
		case p.accept("-"):
			s = s.Sub(p.product())
		default:
			return s
		}
	}
}

func (p *sizeParser) product() Size {
	s := p.factor()
	for {
		switch {
		case p.accept("*"):
			t := p.factor()
			if len(s.terms)*len(t.terms) > maxSizeTerms {
				p.fail("it has too many terms")
			}
			s = s.Mul(t)
		case p.accept("/"):
			t := p.factor()
			if t.Is(0) {
				p.fail("division by zero")
			}
			s = s.Div(t)
		default:
			return s
		}
	}
}

func (p *sizeParser) factor() Size {
	if p.accept("(") {
		s := p.sum()
		p.expect(")")
		return s
	}
	word := p.word()
	switch {
	case word == "":
		p.fail("expected a number or a name %s", p.where())
	case word[0] >= '0' && word[0] <= '9':
		n, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			p.fail("%q is not a whole number that fits in 64 bits", word)
		}
		return Int(n)
	case (word == "min" || word == "max") && p.accept("("):
		x := p.sum()
		p.expect(",")
		y := p.sum()
		p.expect(")")
		if word == "min" {
			return x.Min(y)
		}
		return x.Max(y)
	}
	return Name(word)
}

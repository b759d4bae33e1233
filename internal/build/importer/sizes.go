package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile"
)

// sizes spells the sizes of one function in aotc's syntax.
type sizes struct {
	bound scope             // the names that stand alone on an axis of an argument
	used  scope             // all words in JAX's sizes, and the fresh names
	spelt map[string]string // by JAX's text
}

var (
	sizeWord = regexp.MustCompile(`[\pL_][\pL\p{Nd}_]*`)
	// These are what JAX's formulas have and aotc's lack. A call matches only if it has no other inside.
	innerCall = regexp.MustCompile(`\b(floordiv|mod|min|max)\(([^(),]*),([^(),]*)\)`)
	power     = regexp.MustCompile(`([\pL\p{Nd}_$]+)\^(\d)\b`)
)

func newSizes(f *function) *sizes {
	s := &sizes{scope{}, scope{}, map[string]string{}}
	inResult := false
	f.walk(func(_ string, t *jaxfile.Tree) {
		inResult = inResult || t == f.result
		for _, size := range t.Leaf.Shape {
			for _, word := range sizeWord.FindAllString(size, -1) {
				s.used[word], s.bound[word] = true, s.bound[word] || word == size && !inResult
			}
		}
	})
	return s
}

// typeOf returns a leaf's type, as a tag or a directive has it.
func (s *sizes) typeOf(leaf jaxfile.Leaf) string {
	return jaxfile.Leaf{Element: leaf.Element, Shape: ir.Map(leaf.Shape, s.spell)}.String()
}

// spell gives a fresh name to a size that a call could not work out, such as 2*b where no axis is just b.
// jax.Call checks that the axis fits the formula.
func (s *sizes) spell(text string) string {
	if s.spelt[text] != "" {
		return s.spelt[text]
	}
	size, err := parseFormula(text)
	if err != nil || slices.ContainsFunc(size.Names(), func(name string) bool { return !s.bound[name] }) {
		size = ir.Name(s.used.claim("size"))
	}
	s.spelt[text] = size.String()
	return s.spelt[text]
}

// maxFormula bounds the text of a size at each step, since each mod doubles it. No reader would want a longer one.
const maxFormula = 500

// parseFormula reads a size as JAX prints it. Each call, from the innermost out, is replaced by a name for its value.
//
//	2*mod(n, 3)^2  =>  2*$0^2  =>  2*$0*$0
func parseFormula(text string) (_ ir.Size, err error) {
	defer ir.Catch(&err)
	calls := map[string]ir.Size{}
	parse := func(text string) ir.Size {
		size, err := ir.ParseSize(power.ReplaceAllStringFunc(text, multiplyOut))
		if err != nil {
			panic(err)
		}
		size = size.Subst(calls)
		refuseLong(size.String())
		return size
	}
	refuseLong(text)
	for call := innerCall.FindStringSubmatch(text); call != nil; call = innerCall.FindStringSubmatch(text) {
		name, x, y := "$"+strconv.Itoa(len(calls)), parse(call[2]), parse(call[3])
		switch call[1] {
		case "floordiv":
			calls[name] = x.Div(y)
		case "mod":
			calls[name] = x.Sub(x.Div(y).Mul(y))
		case "min":
			calls[name] = x.Min(y)
		case "max":
			calls[name] = x.Max(y)
		}
		text = strings.Replace(text, call[0], name, 1)
	}
	return parse(text), nil
}

func multiplyOut(raised string) string {
	base, exponent, _ := strings.Cut(raised, "^")
	return "1" + strings.Repeat("*"+base, int(exponent[0]-'0'))
}

func refuseLong(formula string) {
	if len(formula) > maxFormula {
		panic(&ir.Error{Message: fmt.Sprintf("the size %.50q is too long", formula)})
	}
}

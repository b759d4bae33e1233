package hlo

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
)

// A sizer gives integer and bool scalars as formulas of the program's sizes, by looking at the ops that made them.
//
// What depends on data gets a name that starts with a question mark. Such names are only added and
// multiplied, since they may be negative. They can still cancel, as the start of a slice does in its length.
type sizer struct {
	facts  []ir.Size // that are not negative
	known  map[*ir.Value]ir.Size
	proved map[string]bool
}

func newSizer(facts []ir.Size) *sizer {
	return &sizer{facts, map[*ir.Value]ir.Size{}, map[string]bool{}}
}

var zero, one = ir.Int(0), ir.Int(1)

func dependsOnData(n ir.Size) bool {
	return slices.ContainsFunc(n.Names(), func(name string) bool { return strings.HasPrefix(name, "?") })
}

// atMost reports whether small <= large can be proved.
func (s *sizer) atMost(small, large ir.Size) bool {
	slack := large.Sub(small)
	if n, static := slack.Static(); static {
		return n >= 0
	}
	key := slack.String()
	if _, tried := s.proved[key]; !tried {
		s.proved[key] = !s.disproves(slack) && ir.Follows(s.facts, slack)
	}
	return s.proved[key]
}

// disproves looks for sizes at which the facts hold and a goal is negative. That is far quicker than a search for a proof that fails.
func (s *sizer) disproves(goal ir.Size) bool {
	const trials = 50
	small := []int{0, 1, 1, 2, 3, 5, 12, 40} // so that no formula overflows
	rng, names := rand.New(rand.NewPCG(1, 1)), goal.Names()
	for _, fact := range s.facts {
		names = append(names, fact.Names()...)
	}
	for range trials {
		values := map[string]ir.Size{}
		for _, name := range names {
			values[name] = ir.Int(small[rng.IntN(len(small))])
		}
		negative := func(n ir.Size) bool { return !zero.AtMost(n.Subst(values)) }
		if negative(goal) && !slices.ContainsFunc(s.facts, negative) {
			return true
		}
	}
	return false
}

func (s *sizer) assume(small, large ir.Size) {
	s.facts = append(s.facts, large.Sub(small))
	clear(s.proved)
}

func (s *sizer) lesser(x, y ir.Size) ir.Size {
	switch {
	case s.atMost(x, y):
		return x
	case s.atMost(y, x):
		return y
	}
	return x.Min(y)
}

func (s *sizer) greater(x, y ir.Size) ir.Size {
	switch {
	case s.atMost(x, y):
		return y
	case s.atMost(y, x):
		return x
	}
	return x.Max(y)
}

// below is 1 if x < y, and otherwise 0.
func (s *sizer) below(x, y ir.Size) ir.Size { return s.lesser(s.greater(y.Sub(x), zero), one) }

// exactSize returns a scalar's formula, if that does not depend on data.
func (s *sizer) exactSize(v *ir.Value) (ir.Size, bool) {
	n := s.sizeOf(v)
	return n, !dependsOnData(n)
}

func (s *sizer) sizeOf(v *ir.Value) ir.Size {
	const longest = 2000 // letters. Each op may double a formula, and no shape has one so long
	if _, done := s.known[v]; !done {
		n, ok := s.derive(v)
		if !ok || len(n.String()) > longest {
			n = ir.Name("?" + strconv.Itoa(len(s.known)))
		}
		s.known[v] = n
	}
	return s.known[v]
}

func (s *sizer) derive(v *ir.Value) (n ir.Size, ok bool) {
	op := v.Op
	switch {
	case op == nil || v.DType.IsFloat():
		return n, false
	case op.Kind == ir.DimValue:
		return op.Sizes[0], true
	case op.Kind == ir.Const:
		return constantSize(v.DType, op.Data[0])
	case op.Kind != ir.Elementwise || op.Args[len(op.Args)-1].DType.IsFloat():
		return n, false
	}
	args := ir.Map(op.Args, s.sizeOf)
	if x, static := evaluate(op, args); static {
		return constantSize(v.DType, x)
	}
	if slices.ContainsFunc(args, tooLarge) {
		return n, false
	}
	n, ok = s.apply(op.Fn, v.DType, args)
	// Below 0, an unsigned number wraps round.
	return n, ok && (v.DType.IsSigned() || v.DType == ir.Bool || !dependsOnData(n) && s.atMost(zero, n))
}

// largest is the greatest number that a formula holds. Beyond it, the module's 32-bit arithmetic would wrap round.
const largest = 1<<31 - 1

func constantSize(t ir.DType, x ir.Scalar) (ir.Size, bool) {
	if f := t.Float(x); f < -largest || f > largest {
		return ir.Size{}, false
	}
	return ir.Int(t.Int(x)), true
}

func tooLarge(n ir.Size) bool {
	const mostTerms = 32
	return len(n.Terms()) > mostTerms || slices.ContainsFunc(n.Terms(), func(t ir.Term) bool { return t.Coef < -largest || t.Coef > largest })
}

// evaluate applies an elementwise op to operands that are all constants.
func evaluate(op *ir.Op, args []ir.Size) (x ir.Scalar, static bool) {
	operands := make([]ir.Scalar, len(args))
	for i, arg := range args {
		n, static := arg.Static()
		if !static {
			return 0, false
		}
		operands[i] = op.Args[i].DType.FromInt(n)
	}
	return op.Fn.Eval(op.Args[len(args)-1].DType, op.Results[0].DType, operands...), true
}

// apply gives the formula for a function whose result has type t. A bool is 0 or 1.
func (s *sizer) apply(fn ir.Fn, t ir.DType, args []ir.Size) (n ir.Size, ok bool) {
	x, y := args[0], args[len(args)-1]
	switch {
	case fn == ir.Add:
		return x.Add(y), true
	case fn == ir.Sub:
		return x.Sub(y), true
	case fn == ir.Mul, fn == ir.And && t == ir.Bool:
		return x.Mul(y), true
	case fn == ir.Neg:
		return zero.Sub(x), true
	case fn == ir.Convert && t != ir.Bool:
		return x, true
	case slices.ContainsFunc(args, dependsOnData):
		return n, false
	}
	differ := func(x, y ir.Size) ir.Size { return s.below(x, y).Add(s.below(y, x)) }
	switch fn {
	case ir.Convert:
		return differ(x, zero), true
	case ir.Min:
		return s.lesser(x, y), true
	case ir.Max:
		return s.greater(x, y), true
	case ir.Abs:
		return s.greater(x, zero.Sub(x)), true
	case ir.Lt:
		return s.below(x, y), true
	case ir.Le:
		return one.Sub(s.below(y, x)), true
	case ir.Ne:
		return differ(x, y), true
	case ir.Eq:
		return one.Sub(differ(x, y)), true
	case ir.Not:
		return one.Sub(x), t == ir.Bool
	case ir.Or:
		return x.Add(y).Sub(x.Mul(y)), t == ir.Bool
	case ir.Select:
		return y.Add(x.Mul(args[1].Sub(y))), true
	case ir.Div, ir.Rem:
		towardZero := s.greater(x, zero).Div(y).Sub(s.greater(zero.Sub(x), zero).Div(y))
		if fn == ir.Rem {
			return x.Sub(towardZero.Mul(y)), s.atMost(one, y)
		}
		return towardZero, s.atMost(one, y)
	default:
		return n, false
	}
}

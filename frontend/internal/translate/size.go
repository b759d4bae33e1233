package translate

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
)

// sizes finds the integers that follow from the export's sizes alone. Such a one can be the length of a
// result, and makes a loop that all the elements of a Vmap take alike.
type sizes struct {
	formulas map[*ir.Value]ir.Size
	bindings map[*ir.Region][]binding
	// These bound some integers that are data: the lengths of padded slices, and the counters of loops.
	atMost, countsTo map[*ir.Value]ir.Size
	// byData has those of the lengths that belong to a slice which is byData.
	byData map[*ir.Value]bool
	// escaped has the calls of make whose slices have been found to leave their loop or branch.
	escaped map[ir.Pos]bool
}

func newSizes() sizes {
	return sizes{map[*ir.Value]ir.Size{}, map[*ir.Region][]binding{}, map[*ir.Value]ir.Size{}, map[*ir.Value]ir.Size{}, map[*ir.Value]bool{}, map[ir.Pos]bool{}}
}

// dataPrefix starts the name that a formula has for an integer that is data. Unlike a size it may be negative, so such
// a formula is only added and multiplied. That is enough to see that a[i*n:(i+1)*n] has n elements.
const dataPrefix = "%"

func hasData(n ir.Size) bool {
	return slices.ContainsFunc(n.Names(), func(name string) bool { return strings.HasPrefix(name, dataPrefix) })
}

// A formula beyond these bounds is treated as data. It is more likely a hash than a size, and may wrap.
const (
	maxCoefficient = math.MaxInt32
	maxDegree      = 3
	maxTerms       = 16
	maxText        = 400 // which bounds the nesting of quotients and extremes
)

func isModest(n ir.Size) bool {
	return len(n.Terms()) <= maxTerms && len(n.String()) <= maxText && !slices.ContainsFunc(n.Terms(), func(t ir.Term) bool {
		return len(t.Atoms) > maxDegree || t.Coef > maxCoefficient || t.Coef < -maxCoefficient
	})
}

// formula returns an i64 scalar as a polynomial.
func (s sizes) formula(v *ir.Value) ir.Size {
	n, known := s.formulas[v]
	if !known {
		if n, known = s.derive(v); !known || !isModest(n) {
			n = ir.Name(dataPrefix + strconv.Itoa(len(s.formulas)))
		}
		s.formulas[v] = n
	}
	return n
}

func (s sizes) derive(v *ir.Value) (ir.Size, bool) {
	if c, known := v.Uniform(); known {
		return ir.Int(int64(c)), true
	}
	if op := v.From(ir.DimValue); op != nil {
		return op.Sizes[0], true
	}
	op := v.From(ir.Elementwise)
	if op == nil || op.Args[0].DType != ir.I64 {
		return ir.Size{}, false
	}
	x, y, zero := s.formula(op.Args[0]), s.formula(op.Args[len(op.Args)-1]), ir.Size{}
	// Go rounds a quotient toward zero, and a size rounds it down.
	quotient := func() ir.Size { return x.Max(zero).Div(y).Sub(zero.Sub(x).Max(zero).Div(y)) }
	shift, constant := y.Static()
	byConstant := constant && 0 <= shift && shift < 31
	switch fn := op.Fn; {
	case fn == ir.Add:
		return x.Add(y), true
	case fn == ir.Sub:
		return x.Sub(y), true
	case fn == ir.Neg:
		return zero.Sub(x), true
	case fn == ir.Mul && !multipliesLarge(x, y):
		return x.Mul(y), true
	case hasData(x) || hasData(y):
	case fn == ir.Min:
		return x.Min(y), true
	case fn == ir.Max:
		return x.Max(y), true
	case fn == ir.Div && zero.AtMost(y):
		return quotient(), true
	case fn == ir.Rem && zero.AtMost(y):
		return x.Sub(y.Mul(quotient())), true
	case fn == ir.Shl && byConstant:
		return x.Mul(ir.Int(int64(1) << shift)), !multipliesLarge(x, ir.Int(int64(1)<<shift))
	case fn == ir.Shr && byConstant:
		return x.Div(ir.Int(int64(1) << shift)), true
	}
	return zero, false
}

// multipliesLarge reports whether the coefficients of a product could overflow as its terms are added up.
func multipliesLarge(x, y ir.Size) bool {
	largest := func(n ir.Size) (most int64) {
		for _, t := range n.Terms() {
			most = max(most, t.Coef, -t.Coef)
		}
		return most
	}
	return largest(x)*largest(y) > maxCoefficient
}

func isInt(v *ir.Value) bool { return v.DType == ir.I64 && v.Rank() == 0 }

// same reports whether two values are known to be equal.
func (s sizes) same(a, b *ir.Value) bool {
	return a == b || a.Equal(b.Type) && (sameConstant(a, b) || isInt(a) && s.formula(a).Equal(s.formula(b)))
}

// factsIf returns sizes that are not negative if a condition holds, or if it does not.
func (s sizes) factsIf(condition *ir.Value, holds bool) []ir.Size {
	op := condition.From(ir.Elementwise)
	switch {
	case op == nil:
		return nil
	case op.Fn == ir.Not:
		return s.factsIf(op.Args[0], !holds)
	case !op.Fn.Compares() || !isInt(op.Args[0]):
		return nil
	}
	gap, one := s.formula(op.Args[1]).Sub(s.formula(op.Args[0])), ir.Int(1)
	excess := ir.Size{}.Sub(gap)
	switch fn := op.Fn; {
	case hasData(gap):
	case fn == ir.Lt && holds:
		return []ir.Size{gap.Sub(one)}
	case fn == ir.Lt:
		return []ir.Size{excess}
	case fn == ir.Le && holds:
		return []ir.Size{gap}
	case fn == ir.Le:
		return []ir.Size{excess.Sub(one)}
	case (fn == ir.Eq) == holds:
		return []ir.Size{gap, excess}
	case ir.Size{}.AtMost(gap):
		return []ir.Size{gap.Sub(one)}
	case ir.Size{}.AtMost(excess):
		return []ir.Size{excess.Sub(one)}
	}
	return nil
}

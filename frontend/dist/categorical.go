package dist

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
)

// Categorical is a choice among categories, which are numbered from 0 along the last axis of the field. Set exactly one field.
type Categorical struct {
	Probs  aot.Operand // not negative, and adding up to 1 to within 1e-8, or 1e-5 in F32
	Logits aot.Operand // the logarithms of any multiple of those. All but one may be -Inf, and one may be +Inf
}

func (d Categorical) spec() spec {
	return specOf("Categorical", oneOf("Categorical", required("Probs", d.Probs), required("Logits", d.Logits)))
}

// logProbs returns the log-probability of each category, and which of the field's vectors are valid.
func (d Categorical) logProbs(g *aot.Graph, t aot.DType) (table, valid aot.Array) {
	s := d.spec()
	given := s.arrays(g, t)[0]
	needVectors(s.name, s.fields[0].name, given)
	if d.Probs != nil {
		return given.Log(), isOffSimplex(given, s.floatType()).Not().And(isNumber(given).All(-1))
	}
	top := aot.StopGradient(given).Max(-1)
	certain := given.Eq(inf)
	limit := aot.Where(certain, g.Zeros(t), -inf)
	shifted := aot.Where(top.Eq(inf).Unsqueeze(-1), limit, given.Sub(top.Unsqueeze(-1)))
	return shifted.Sub(shifted.LogSumExp(-1).Unsqueeze(-1)), top.Gt(-inf).And(certain.As(aot.I64).Sum(-1).Le(1))
}

// LogProb returns the logarithm of the probability of each x, which broadcasts with the field's other axes.
func (d Categorical) LogProb(x aot.Operand) aot.Array {
	s := d.spec().at(count("x", x))
	k := s.arrays(s.graph(), aot.F64)[0]
	table, valid := d.logProbs(s.graph(), s.floatType())
	commonShape(k, valid) // so that an error names these shapes, and not those of the steps below
	known := isCount(k).And(k.Lt(table.Dim(-1)))
	picked := pick(table, aot.Where(known, k, 0).As(aot.I64))
	valid = valid.And(isNumber(k))
	return onlyIf(valid, aot.Where(known.Or(valid.Not()), picked, -inf))
}

// pick returns element k of each vector of a table, or 0 if they are empty.
func pick(table, k aot.Array) aot.Array {
	starts := rowStarts(table)
	if slices.Equal(commonShape(starts, k), starts.Shape()) {
		// Each vector is read once, so a sum costs no more than making it did. That fuses with it, and its derivative needs no scatter.
		return aot.Where(k.Unsqueeze(-1).Eq(k.Graph().Iota(aot.I64, table.Dim(-1))), table, 0).Sum(-1)
	}
	padded := table.Pad(-1, 0, 1)
	return padded.Reshape(-1).At(rowStarts(padded).Add(k))
}

// rowStarts returns the place of each of x's vectors among all of its elements.
func rowStarts(x aot.Array) aot.Array { return places(x.Graph(), batchOf(x)).Mul(x.Dim(-1)) }

// Sample returns draws of any type that holds them. Each takes time that grows as the logarithm of the number of categories.
func (d Categorical) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	g := key.Graph()
	table, valid := d.logProbs(g, aot.F64)
	s := d.spec().sampler(dtype, shape, valid)
	totals := aot.StopGradient(table).Exp().CumSum(-1)
	target := uniform(key, s.shape).Mul(totals.Max(-1))

	// Bisection finds the first running total that reaches the target. It lies among the count from first on.
	type span struct{ first, count aot.Array }
	starts, flat := rowStarts(totals), totals.Reshape(-1)
	found := aot.While(span{g.Zeros(aot.I64, s.shape...), g.Full(aot.I64, totals.Dim(-1))},
		func(s span) aot.Array { return s.count.Gt(1) },
		func(s span) span {
			half := s.count.Shr(1)
			middle := s.first.Add(half)
			return span{aot.Where(flat.At(starts.Add(middle).Sub(1)).Lt(target), middle, s.first), s.count.Sub(half)}
		})
	return s.whole(valid, found.first.As(aot.F64))
}

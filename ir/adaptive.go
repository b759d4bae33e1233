package ir

import (
	"errors"
	"slices"
)

// Rules say how to differentiate an Adaptive op. They are large, and seldom needed, so they stand apart from the
// program: copies of the op share them, and no pass sees into them unless it is [Deep]. They are never modified.
//
// Both regions are closed. They take the op's first operands x, which are those that have derivatives, and
// end with its other operands.
type Rules struct {
	// Forward maps x to the op's results.
	Forward *Region
	// Adjoint maps its [AdjointParams] to the cotangents of x.
	Adjoint *Region
}

// Inputs returns how many of the op's operands have derivatives.
func (r *Rules) Inputs() int { return len(r.Adjoint.Results) }

// regions returns none for nil.
func (r *Rules) regions() []*Region {
	if r == nil {
		return nil
	}
	return []*Region{r.Forward, r.Adjoint}
}

// AdjointParams returns the types that the adjoint of a function from x to y takes: x, the integers
// among y, a cotangent for each of y, and a bool for each of x that says if its cotangent is wanted.
func AdjointParams(x, y []Type) []Type {
	counts := slices.DeleteFunc(slices.Clone(y), func(t Type) bool { return t.DType.IsFloat() })
	return slices.Concat(x, counts, y, slices.Repeat([]Type{boolScalar}, len(x)))
}

// SplitAdjoint takes apart values that have the types of [AdjointParams], for n of x and m of y.
func SplitAdjoint[V any](params []V, n, m int) (x, counts, dy, wanted []V) {
	end := len(params) - n
	return params[:n:n], params[n : end-m : end-m], params[end-m : end : end], params[end:]
}

// Adaptive emits an Adaptive op from open regions. What the rules capture become its last operands.
func (b *Builder) Adaptive(x []*Value, value *Region, rules Rules) []*Value {
	both := Op{Regions: rules.regions()}
	both.closeRegions()
	return b.Branch(Attrs{Kind: Adaptive, Rules: &rules}, slices.Concat(x, both.Args), value)
}

// fit reports whether r suits an op from in to out.
func (r *Rules) fit(in, out []Type) bool {
	if r == nil || r.Inputs() > len(in) {
		return false
	}
	x, others := in[:r.Inputs()], in[r.Inputs():]
	return sameTypes(Types(r.Forward.Params), in) && sameTypes(Types(r.Forward.Results), out) &&
		sameTypes(Types(r.Adjoint.Params), slices.Concat(AdjointParams(x, out), others)) && sameTypes(Types(r.Adjoint.Results), x)
}

func (r *Rules) verify(sizes []string) error {
	return errors.Join(Map(r.regions(), func(r *Region) error { return verifyRegion(r, sizes, map[*Region]bool{}) })...)
}

// Deep returns a rule for a whole pass, whose copies of Adaptive ops have their [Rules] remade as a region would be.
func Deep(rule Rule) Rule {
	return func(b *Builder, op *Op, args []*Value) []*Value {
		if b.remade == nil {
			b.remade = map[*Rules]*Rules{}
		}
		return rule(b, op, args)
	}
}

// remakeRules is remake for an op's Rules.
func (b *Builder) remakeRules(rules *Rules, typeOf func(*Value) Type, rule RegionRule) *Rules {
	if rules == nil || b.remade == nil {
		return rules
	}
	if made := b.remade[rules]; made != nil {
		return made
	}
	rewrite := b.Rewrite // which is for the program itself
	b.Rewrite = nil
	defer func() { b.Rewrite = rewrite }()
	made := Map(rules.regions(), func(r *Region) *Region {
		detached := &Builder{Context: b.Context, Region: new(Region)}
		return detached.Return(rule(detached, r, detached.Params(Map(r.Params, typeOf)...))...)
	})
	b.remade[rules] = &Rules{made[0], made[1]}
	return b.remade[rules]
}

// replayAdaptive is replayOp for an Adaptive. Only its value comes from the log. Its
// derivatives take other steps, so its rules keep their callbacks.
func replayAdaptive(b *Builder, op *Op, args []*Value, cursor *Value) (results []*Value, next *Value) {
	operands, captures := op.Split(args)
	logged := replayed(b, op.Regions[0], Map(captures, b.StopGradient), cursor)
	return b.Branch(op.Attrs, operands, b.Nest().Return(logged[1:]...)), logged[0]
}

package ir

import (
	"fmt"
	"slices"
)

// A pass that changes what a call takes or gives, as a derivative does, derives a new callee from
// the old. It does so once for all the calls that ask for the same change.
//
//	y = call f, x   =>   y, dy = call (jvp of f), x, dx

type derivedKey struct {
	from Digest
	how  string
}

// derived is a new callee, and how its parameters and results match those that were asked for.
type derived struct {
	callee  *Callee
	passed  []int // the place among the arguments of each parameter
	outputs []output
}

// An output says where a call finds one result. If no field is set, the result is nil.
type output struct {
	result, argument *int
	fixed            *Value // depends on sizes and constants alone, so the caller computes it for itself
}

// Derive emits a call of the function that build makes of the [Builder.CalleeBody]. Build must depend only on that
// callee, on the types of args and on what the text how says. Arguments and results may be nil.
func (b *Builder) Derive(call *Op, how string, args []*Value, build RegionRule) []*Value {
	key := derivedKey{call.Callee.digest, fmt.Sprint(how, call.Sizes, Map(args, typeText))}
	d := b.derived[key]
	if d == nil {
		b.Placing(nil, func() { d = b.derive(call, args, build) }) // other calls will share it
		if b.derived == nil {
			b.derived = map[derivedKey]*derived{}
		}
		b.derived[key] = d
	}
	results := b.Call(d.callee, d.callee.OwnSizes(), Map(d.passed, func(i int) *Value { return args[i] }))
	return Map(d.outputs, func(o output) *Value {
		switch {
		case o.result != nil:
			return results[*o.result]
		case o.argument != nil:
			return args[*o.argument]
		case o.fixed != nil:
			return b.Recompute(o.fixed)
		}
		return nil
	})
}

// CopyCall copies a Call, and applies rule, which the text how names, to the ops of its callee.
func (b *Builder) CopyCall(call *Op, how string, args []*Value, rule Rule) []*Value {
	return b.Derive(call, how, args, func(b *Builder, body *Region, params []*Value) []*Value { return b.InlineWith(body, params, rule) })
}

func typeText(v *Value) string {
	if v == nil {
		return "-"
	}
	return v.String()
}

func (b *Builder) derive(call *Op, args []*Value, build RegionRule) *derived {
	inner := &Builder{Context: b.Context, Region: new(Region)}
	params := make([]*Value, len(args))
	for i, v := range args {
		if v != nil {
			params[i] = inner.Params(v.Type)[0]
		}
	}
	d, r := new(derived), inner.Region
	for _, v := range build(inner, b.CalleeBody(call), slices.Clone(params)) {
		var o output
		switch {
		case v == nil:
		case v.Op == nil:
			o.argument = new(slices.Index(params, v))
		case v.IsFixed():
			o.fixed = v
		case slices.Contains(r.Results, v):
			o.result = new(slices.Index(r.Results, v))
		default:
			o.result, r.Results = new(len(r.Results)), append(r.Results, v)
		}
		d.outputs = append(d.outputs, o)
	}
	used := map[*Value]bool{}
	r.eachUse(func(use **Value) { used[*use] = true })
	d.passed = slices.DeleteFunc(Range(0, len(params)), func(i int) bool { return !used[params[i]] })
	r.Params = Map(d.passed, func(i int) *Value { return params[i] })
	d.callee = NewCallee(r)
	return d
}

// maxFixedOps is enough for a test of four sizes, which is what a sum over an image gives rise to.
const maxFixedOps = 16

// IsFixed reports whether v comes from sizes and constants in a few ops, none of them costly.
func (v *Value) IsFixed() bool {
	ops := 0
	var varies func(v *Value) bool
	varies = func(v *Value) bool {
		ops++
		return v.Op == nil || ops > maxFixedOps || v.Op.Fn.IsElementary() ||
			!v.Op.Kind.Has(Pointwise|Layout) || slices.ContainsFunc(v.Op.Args, varies)
	}
	return !varies(v)
}

// Recompute copies the ops behind a value that [Value.IsFixed], which may be from any function.
func (b *Builder) Recompute(v *Value) *Value {
	return Copy(b, v.Op, Map(v.Op.Args, b.Recompute))[0]
}

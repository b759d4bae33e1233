package ir

import "slices"

// Env maps the values of a region to those that stand for them in another.
type Env map[*Value]*Value

// Set maps each of from to its match in to.
func (e Env) Set(from, to []*Value) {
	for i, v := range from {
		e[v] = to[i]
	}
}

// Get returns what stands for each value.
func (e Env) Get(values []*Value) []*Value {
	return Map(values, func(v *Value) *Value { return e[v] })
}

// Rule builds what stands for op, given what stands for its arguments.
type Rule func(b *Builder, op *Op, args []*Value) []*Value

// Replace applies rule to each op of r in turn, with r's parameters bound to args.
func (b *Builder) Replace(r *Region, args []*Value, rule Rule) Env {
	env := make(Env, len(r.Params)+len(r.Ops))
	env.Set(r.Params, args)
	outer := b.Pos
	for _, op := range r.Ops {
		b.Pos = b.PlaceOf(op)
		env.Set(op.Results, rule(b, op, env.Get(op.Args)))
	}
	b.Pos = outer
	return env
}

// InlineWith is Replace that returns what stands for r's results.
func (b *Builder) InlineWith(r *Region, args []*Value, rule Rule) []*Value {
	return b.Replace(r, args, rule).Get(r.Results)
}

// Inline copies the ops of r, with its parameters bound to args.
func (b *Builder) Inline(r *Region, args ...[]*Value) []*Value {
	return b.InlineWith(r, slices.Concat(args...), Copy)
}

// Copy is the rule that changes nothing.
func Copy(b *Builder, op *Op, args []*Value) []*Value { return b.CopyWith(op, args, Copy) }

// CopyWith copies op, and applies rule to the ops in its regions.
func (b *Builder) CopyWith(op *Op, args []*Value, rule Rule) []*Value {
	return b.Retype(op, op.Attrs, args, func(v *Value) Type { return v.Type }, rule)
}

// Retype is CopyWith for a copy with other attributes, whose results and region
// parameters have the types that typeOf gives for op's.
func (b *Builder) Retype(op *Op, attrs Attrs, args []*Value, typeOf func(*Value) Type, rule Rule) []*Value {
	return b.remake(op, attrs, args, typeOf, func(b *Builder, r *Region, params []*Value) []*Value { return b.InlineWith(r, params, rule) })
}

// RegionRule builds what stands for r's results, given what stands for its parameters.
type RegionRule func(b *Builder, r *Region, params []*Value) []*Value

// Remake copies op, and has rule build each of its regions.
func (b *Builder) Remake(op *Op, args []*Value, rule RegionRule) []*Value {
	return b.remake(op, op.Attrs, args, func(v *Value) Type { return v.Type }, rule)
}

func (b *Builder) remake(op *Op, attrs Attrs, args []*Value, typeOf func(*Value) Type, rule RegionRule) []*Value {
	operands, captures := op.Split(args)
	regions := Map(op.Regions, func(r *Region) *Region {
		return b.Body(Map(op.Own(r), typeOf), func(b *Builder, params []*Value) []*Value {
			b.Within = op.Kind
			return rule(b, r, slices.Concat(params, captures))
		})
	})
	attrs.Rules = b.remakeRules(attrs.Rules, typeOf, rule)
	return b.Emit(attrs, operands, Map(op.Results, typeOf), regions...)
}

// Split divides values that stand for op's arguments into operands and captures.
func (op *Op) Split(args []*Value) (operands, captures []*Value) {
	n := len(args) - op.Captures
	return args[:n:n], args[n:]
}

// Rewritten returns a copy of the closed region r with rule applied to its ops. The copy is in no function.
func (b *Builder) Rewritten(r *Region, rule Rule) *Region {
	detached := &Builder{Context: b.Context, Region: new(Region)}
	return detached.Return(detached.InlineWith(r, detached.Params(Types(r.Params)...), rule)...)
}

// Rebuild returns a function with f's signature, whose body is made by build.
func (f *Func) Rebuild(build func(b *Builder, params []*Value) []*Value) *Func {
	b := NewBuilder()
	f.Body.eachBoundName(b.reserveSize)
	for _, name := range f.Sizes {
		b.reserveSize(name)
	}
	g := *f
	g.Simple = false
	g.Body = b.Return(build(b, b.Params(Types(f.Body.Params)...))...)
	return &g
}

// Transform returns f with rule applied to each op of its body.
func (f *Func) Transform(rule Rule) *Func {
	return f.Rebuild(func(b *Builder, params []*Value) []*Value { return b.InlineWith(f.Body, params, rule) })
}

package ir

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
)

// A Callee is a function that Call ops share. It is closed, holds no callback, and is never modified.
// Passes treat a call as one op, and work on its callee once however many calls it has.
type Callee struct {
	*Func
	digest  Digest
	holds   [numKinds]bool
	needs   func() []bound // what its callers must prove
	sources [2]struct {
		once sync.Once
		of   [][]int
	}
}

// A Digest identifies a [Blob] or a callee. It is equal for callees that differ only in positions and in the names of their sizes.
type Digest [sha256.Size]byte

// NewCallee returns the callee whose body is the closed region r. Its size parameters are
// those given, and then the other names that r uses and does not bind.
func NewCallee(r *Region, sizes ...string) *Callee {
	p := newPrinter()
	p.names = newRenaming(sizes)
	p.region(r, "")
	c := &Callee{Func: &Func{Sizes: p.names.free, Body: r}, digest: sha256.Sum256(fmt.Append(nil, len(p.names.free), &p.text))}
	c.needs = sync.OnceValue(func() []bound { return unproved(c.Func) })
	r.Walk(func(op *Op) {
		if c.holds[op.Kind] = true; op.Kind == Call {
			for kind, held := range op.Callee.holds {
				c.holds[kind] = c.holds[kind] || held
			}
		}
	})
	return c
}

// Digest identifies c.
func (c *Callee) Digest() Digest { return c.digest }

// Holds is [Func.Holds] without the search.
func (c *Callee) Holds(kinds ...Kind) bool {
	return slices.ContainsFunc(kinds, func(k Kind) bool { return c.holds[k] })
}

// Sources returns, for each of c's results, the places of the parameters that it depends on. Smooth asks for
// the dependence that derivatives follow. Package flow supplies find, which is called once for each answer.
func (c *Callee) Sources(smooth bool, find func() [][]int) [][]int {
	s := &c.sources[0]
	if smooth {
		s = &c.sources[1]
	}
	s.once.Do(func() { s.of = find() })
	return s.of
}

// Binding returns what a call with these sizes substitutes for c's size parameters.
func (c *Callee) Binding(sizes Shape) map[string]Size {
	with := make(map[string]Size, len(sizes))
	for i, name := range c.Sizes {
		with[name] = sizes[i]
	}
	return with
}

func (c *Callee) types(values []*Value, sizes Shape) []Type {
	if sizes.Equal(c.OwnSizes()) {
		return Types(values)
	}
	with := c.Binding(sizes)
	return Map(values, func(v *Value) Type { return v.Subst(with) })
}

// OwnSizes returns the sizes for a call from the place where c's body was built.
func (c *Callee) OwnSizes() Shape { return Map(c.Sizes, Name) }

// fits reports whether a call of c with these sizes takes in to out.
func (c *Callee) fits(sizes Shape, in, out []Type) bool {
	return len(sizes) == len(c.Sizes) && sameTypes(c.types(c.Body.Params, sizes), in) && sameTypes(c.types(c.Body.Results, sizes), out)
}

// Call emits a call of c.
func (b *Builder) Call(c *Callee, sizes Shape, args []*Value) []*Value {
	return b.Emit(Attrs{Kind: Call, Callee: c, Sizes: sizes}, args, c.types(c.Body.Results, sizes))
}

// CalleeBody returns the body of a Call's callee in the caller's terms: with the call's sizes,
// and with new names for those that it binds. The caller must not modify it.
func (b *Builder) CalleeBody(call *Op) *Region {
	c := call.Callee
	with := c.Binding(call.Sizes)
	c.Body.eachBoundName(func(name string) {
		if _, done := with[name]; !done {
			with[name] = Name(b.FreshSize())
		}
	})
	if len(with) == len(c.Sizes) && call.Sizes.Equal(c.OwnSizes()) {
		return c.Body
	}
	return c.Body.subst(with)
}

// InlineCalls is the rule that puts its callee's body in place of every call.
func InlineCalls(b *Builder, op *Op, args []*Value) []*Value {
	if op.Kind == Call {
		return b.InlineCall(op, args, InlineCalls)
	}
	return b.CopyWith(op, args, InlineCalls)
}

// Callees returns what f calls at any depth, each once and after those that it calls.
func (f *Func) Callees() []*Callee { return f.Body.callees(false) }

// Holds reports whether f, or a callee of it, has an op of one of these kinds in any region.
func (f *Func) Holds(kinds ...Kind) (found bool) {
	f.Body.Walk(func(op *Op) {
		found = found || slices.Contains(kinds, op.Kind) || op.Kind == Call && op.Callee.Holds(kinds...)
	})
	return found
}

// WithCallees returns the functions of f's callees, and then f.
func (f *Func) WithCallees() []*Func {
	return append(Map(f.Callees(), func(c *Callee) *Func { return c.Func }), f)
}

// callees returns the distinct callees under r, each after those that it calls. All adds those in rules, and the definitions of routines.
func (r *Region) callees(all bool) (list []*Callee) {
	seen, seenRules := map[Digest]bool{}, map[*Rules]bool{}
	var visit func(op *Op)
	visit = func(op *Op) {
		if all && op.Rules != nil && !seenRules[op.Rules] {
			seenRules[op.Rules] = true
			for _, rule := range op.Rules.regions() {
				rule.Walk(visit)
			}
		}
		if c := op.Callee; c != nil && (all || op.Kind == Call) && !seen[c.digest] {
			seen[c.digest] = true
			c.Body.Walk(visit)
			list = append(list, c)
		}
	}
	r.Walk(visit)
	return list
}

// Each applies a pass to each of f's callees, once, and then to f. It returns f itself if the pass returns each function so.
func (f *Func) Each(pass func(*Func) *Func) *Func {
	changed := map[Digest]*Callee{}
	isChanged := func(op *Op) bool { return op.Kind == Call && changed[op.Callee.digest] != nil }
	var redirect Rule
	redirect = func(b *Builder, op *Op, args []*Value) []*Value {
		if isChanged(op) {
			return b.Call(changed[op.Callee.digest], op.Sizes, args)
		}
		return b.CopyWith(op, args, redirect)
	}
	apply := func(f *Func) *Func {
		stale := false
		if f.Body.Walk(func(op *Op) { stale = stale || isChanged(op) }); stale {
			f = f.Transform(redirect)
		}
		return pass(f)
	}
	for _, c := range f.Callees() {
		if g := apply(c.Func); g != c.Func {
			changed[c.digest] = NewCallee(g.Body, c.Sizes...)
			changed[c.digest].Simple = g.Simple
		}
	}
	return apply(f)
}

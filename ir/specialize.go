package ir

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Case gives values to some of the sizes that a function's caller binds.
type Case map[string]int64

// Names returns the names of c's sizes in order.
func (c Case) Names() []string { return slices.Sorted(maps.Keys(c)) }

// Sizes returns c in the form that [Size.Subst] takes.
func (c Case) Sizes() map[string]Size {
	sizes := map[string]Size{}
	for name, n := range c {
		sizes[name] = Int(n)
	}
	return sizes
}

func (c Case) String() string {
	return strings.Join(Map(c.Names(), func(name string) string { return fmt.Sprint(name, "=", c[name]) }), " ")
}

// Specialize returns f for calls of one case, with its sizes as constants.
func (f *Func) Specialize(c Case) *Func {
	return &Func{Sizes: f.Sizes, Case: c, MaxOps: f.MaxOps, Body: f.Body.subst(c.Sizes())}
}

// Rename returns f with other names for the sizes that its caller binds.
func (f *Func) Rename(names []string) *Func {
	with, c := map[string]Size{}, Case{}
	for i, name := range f.Sizes {
		with[name] = Name(names[i])
		if n, fixed := f.Case[name]; fixed {
			c[names[i]] = n
		}
	}
	return &Func{Sizes: names, Case: c, MaxOps: f.MaxOps, Body: f.Body.subst(with)}
}

// subst returns the body of a function with size names replaced.
func (r *Region) subst(with map[string]Size) *Region {
	typeOf := func(v *Value) Type { return v.Subst(with) }
	var rule Rule
	rule = func(b *Builder, op *Op, args []*Value) []*Value {
		attrs := op.Attrs
		attrs.Sizes = attrs.Sizes.Subst(with)
		return b.Retype(op, attrs, args, typeOf, rule)
	}
	b := NewBuilder()
	return b.Return(b.InlineWith(r, b.Params(Map(r.Params, typeOf)...), Deep(rule))...)
}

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
func (f *Func) Specialize(c Case) *Func { return f.subst(f.Sizes, c, c.Sizes()) }

// Rename returns f with other names for the sizes that its caller binds.
func (f *Func) Rename(names []string) *Func {
	with, c := map[string]Size{}, Case{}
	for i, name := range f.Sizes {
		with[name] = Name(names[i])
		if n, fixed := f.Case[name]; fixed {
			c[names[i]] = n
		}
	}
	return f.subst(names, c, with)
}

func (f *Func) subst(names []string, c Case, with map[string]Size) *Func {
	return &Func{Sizes: names, Case: c, Requires: Shape(f.Requires).Subst(with), MaxOps: f.MaxOps, Body: f.Body.subst(with)}
}

// subst returns the body of a function with size names replaced. One that an op binds may be replaced only by another name.
func (r *Region) subst(with map[string]Size) *Region {
	typeOf := func(v *Value) Type { return v.Subst(with) }
	var rule Rule
	rule = func(b *Builder, op *Op, args []*Value) []*Value {
		attrs := op.Attrs
		attrs.Sizes = attrs.Sizes.Subst(with)
		attrs.Names = Map(attrs.Names, func(name string) string { return Name(name).Subst(with).String() })
		if op.Kind == Call && slices.ContainsFunc(attrs.Sizes, func(n Size) bool { return len(n.Names()) == 0 }) {
			return b.CopyCall(&Op{Attrs: attrs}, "with constant sizes", args, Copy)
		}
		return b.Retype(op, attrs, args, typeOf, rule)
	}
	b := NewBuilder()
	r.eachBoundName(b.reserveSize)
	for _, n := range with {
		b.reserveSize(n.String())
	}
	return b.Return(b.InlineWith(r, b.Params(Map(r.Params, typeOf)...), Deep(rule))...)
}

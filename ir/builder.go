package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Builder appends ops to an open region. They may use the values of the builders
// around it; these become captures when the region is given to an op.
type Builder struct {
	*Context
	Parent *Builder
	Region *Region
	// Within is the kind of the op that the region is for, if it is a loop or a copy.
	Within Kind
}

// Context is what the builders of one function share.
type Context struct {
	// Pos is given to each new op.
	Pos Pos
	// Place, if set, gives the position for what stands for an op that is being replaced. Otherwise that is the op's own.
	Place func(op *Op) Pos
	// Rewrite, if set, sees each op before it is appended. It gives the values
	// that stand for the op's results, and calls [Builder.Append] to keep the op.
	Rewrite func(b *Builder, op *Op) []*Value
	// Large, if set, gives the value that stands for a Const op that has a Blob. See [Builder.Data].
	Large func(b *Builder, t Type, elements *Blob) *Value
	// ForPattern says that a function is being traced for a Reach, which must be able to see each choice between floats.
	ForPattern bool

	boundSizes int
	remade     map[*Rules]*Rules // nil unless the pass is [Deep]
	derived    map[derivedKey]*derived
}

// NewBuilder returns a builder for the body of a function.
func NewBuilder() *Builder { return &Builder{Context: new(Context), Region: new(Region)} }

// Nest opens a region inside b's.
func (b *Builder) Nest() *Builder {
	return &Builder{Context: b.Context, Parent: b, Region: new(Region)}
}

// Params adds parameters to the region.
func (b *Builder) Params(types ...Type) []*Value {
	params := Map(types, func(t Type) *Value { return &Value{Type: t, Owner: b.Region} })
	b.Region.Params = append(b.Region.Params, params...)
	return params
}

// Return sets the region's results and returns the region, still open.
func (b *Builder) Return(results ...*Value) *Region {
	b.Region.Results = slices.Clone(results)
	return b.Region
}

// Body builds an open region with parameters of the given types.
func (b *Builder) Body(params []Type, build func(b *Builder, params []*Value) []*Value) *Region {
	inner := b.Nest()
	return inner.Return(build(inner, inner.Params(params...))...)
}

// FreshSize returns a name for an op to bind.
func (c *Context) FreshSize() string {
	c.boundSizes++
	return "$" + strconv.Itoa(c.boundSizes-1)
}

// IsBound reports whether a size's name is bound by an op, and so may mean nothing outside that op.
func IsBound(name string) bool { return strings.HasPrefix(name, "$") }

// reserveSize keeps FreshSize from returning a name.
func (c *Context) reserveSize(name string) {
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "$")); err == nil {
		c.boundSizes = max(c.boundSizes, n+1)
	}
}

// eachBoundName visits the names that r's ops bind, and those that their Rules do.
func (r *Region) eachBoundName(visit func(name string)) {
	seen := map[*Rules]bool{}
	var inOp func(op *Op)
	inOp = func(op *Op) {
		for _, name := range op.Names {
			visit(name)
		}
		if op.Rules != nil && !seen[op.Rules] {
			seen[op.Rules] = true
			op.Rules.Forward.Walk(inOp)
			op.Rules.Adjoint.Walk(inOp)
		}
	}
	r.Walk(inOp)
}

// Emit adds an op with results of the given types. It closes the regions, which
// must be open ones made by builders nested in b.
func (b *Builder) Emit(attrs Attrs, operands []*Value, results []Type, regions ...*Region) []*Value {
	if attrs.Blob != nil && b.Large != nil {
		return []*Value{b.Large(b, results[0], attrs.Blob)}
	}
	op := &Op{Attrs: attrs, Args: slices.Clone(operands), Regions: regions, Pos: b.Pos}
	op.Results = Map(results, func(t Type) *Value { return &Value{Type: t, Op: op} })
	op.closeRegions()
	if err := op.check(); err != nil {
		panic(fmt.Sprintf("ir: bad %s from %s: %v", op.Kind, op.Pos, err))
	}
	if b.Rewrite != nil {
		return b.Rewrite(b, op)
	}
	return b.Append(op)
}

// Append adds a finished op to the region and returns its results.
func (b *Builder) Append(op *Op) []*Value {
	for _, v := range op.Results {
		v.Owner = b.Region
	}
	b.Region.Ops = append(b.Region.Ops, op)
	return slices.Clone(op.Results)
}

// Close closes r by itself, and returns the values for the parameters that it gains.
func (r *Region) Close() (captures []*Value) {
	op := Op{Regions: []*Region{r}}
	op.closeRegions()
	return op.Args
}

// closeRegions turns the outer values that op's regions use into captures.
func (op *Op) closeRegions() {
	if len(op.Regions) == 0 {
		return
	}
	index := map[*Value]int{}
	var captures []*Value
	for _, r := range op.Regions {
		r.eachUse(func(use **Value) {
			if _, seen := index[*use]; !seen && (*use).Owner != r {
				index[*use] = len(captures)
				captures = append(captures, *use)
			}
		})
	}
	for _, r := range op.Regions {
		params := (&Builder{Region: r}).Params(Types(captures)...)
		r.eachUse(func(use **Value) {
			if (*use).Owner != r {
				*use = params[index[*use]]
			}
		})
	}
	op.Args = append(op.Args, captures...)
	op.Captures = len(captures)
}

func (r *Region) eachUse(visit func(**Value)) {
	for _, op := range r.Ops {
		for i := range op.Args {
			visit(&op.Args[i])
		}
	}
	for i := range r.Results {
		visit(&r.Results[i])
	}
}

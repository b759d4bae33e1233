package aot

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/ir"
)

// Remedies that several faults share.
const (
	unsetRemedy = "give it a value first, such as g.Zeros(...)"
	staleRemedy = "do not keep arrays in package variables"
)

// warn notes what is likely a mistake at a position, unless its line has a warning already.
func (g *Graph) warn(pos ir.Pos, remedy, message string) {
	e := g.export
	if !slices.ContainsFunc(e.Warnings, func(w *ir.Error) bool { return w.Pos.Alone() == pos.Alone() }) {
		e.Warnings = append(e.Warnings, g.relabel(&ir.Error{Pos: pos, Message: message, Remedy: remedy}))
	}
}

// fail stops the trace with a fault at the user's line.
func fail(remedy, format string, args ...any) {
	at := caller()
	panic(&ir.Error{Pos: at.pos, Message: at.prefix() + fmt.Sprintf(format, args...), Remedy: remedy})
}

var domainNames = map[ir.Domain]string{
	ir.Bools: "bools", ir.Ints: "integers", ir.Floats: "floats", ir.Numbers: "numbers", ir.Bools | ir.Ints: "bools or integers",
}

// need returns x, whose elements must be in the domain.
func (x Array) need(d ir.Domain) Array {
	if !d.Has(x.typ().DType) {
		fail(advice.Domain(x.typ().DType, d), "needs %s, not %s", domainNames[d], x)
	}
	return x
}

// needScalar returns x, which must be a scalar in the domain. The remedy is for one that has many elements.
func (x Array) needScalar(d ir.Domain, what, remedy string) Array {
	if x.Rank() > 0 {
		if x.typ().Shape.Elements().Is(1) {
			remedy = "make a scalar of its one element with Reshape()"
		}
		fail(remedy, "%s must be a scalar, not %s", what, x)
	}
	return x.need(d)
}

// needRank returns x, which must have at least so many axes.
func (x Array) needRank(least int) Array {
	if x.Rank() < least {
		remedy := "add axes with Unsqueeze or Reshape"
		if x.Rank() == 1 {
			remedy += "; Diag makes the matrix that has a vector as its diagonal"
		}
		fail(remedy, "needs an array of rank %d or more, not %s", least, x)
	}
	return x
}

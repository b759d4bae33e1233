// Package translate turns Go functions into the array IR, for package plain.
//
// It runs a function as an interpreter would, except that a number is an IR value, and arithmetic emits an op.
// Calls are inlined. Memory is a [state], which says what each variable and each slice's backing array holds now, so
// an assignment emits nothing and a write to an element emits a Scatter. An if runs both its sides, and then joins their states:
//
//	if x < 0 { y = -x } else { y = x }   =>   y = select (lt x 0) (neg x) x
//
// A loop joins the state before it with the state after its body, and what differs becomes its carries.
// Package loops then finds out whether its steps are independent.
package translate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/aotc/aotc/frontend/internal/gosrc"
	"github.com/aotc/aotc/ir"
)

// A Trace is what the translated code becomes part of.
type Trace struct {
	Builder *ir.Builder
	GivenTo string // the name of the function of package plain
	// Check emits in b an op that fails the call unless ok is true. The message holds {0}, {1} and so on for the values.
	Check func(b *ir.Builder, ok *ir.Value, message string, values ...*ir.Value)
	// Require makes each call check on entry that small <= large.
	Require func(small, large ir.Size, what string)
	// Bind makes name stand for count, from so many ops into the Builder's region until that ends.
	Bind func(name string, count *ir.Value, first int, pos ir.Pos)
	// Mark returns a function that stops counting, against the trace's limits, all that has been emitted since.
	Mark func() (discard func())
}

type translator struct {
	trace Trace
	b     *ir.Builder // of the region that is being built
	*state
	frame *frame
	sizes
	sharing

	serial  int                    // numbers cells, jumps and versions
	early   map[ast.Expr]value     // the calls that have been made, and whose results have not yet been used
	carried map[site]map[slot]bool // what each loop carried when it was last translated
	short   map[site]bool          // the loops that were unrolled when they were last translated
	inputs  []*ir.Value            // the floats that the function was given
	sawBits bool                   // the function has looked at the bits of a float
}

// A frame is one call of a function.
type frame struct {
	*gosrc.Func
	caller    *frame
	depth     int
	calledAt  ir.Pos
	givenTo   string // if package plain made the call
	typeArgs  gosrc.TypeArgs
	variables map[*types.Var]*cell
	results   *cell
	returning jump
	targets   []target // the loops and switches that the statement is in, outermost first
}

// Apply emits f of the arguments, which have the forms of its parameters, and returns its results. It panics with an *ir.Error if it cannot.
func Apply(trace Trace, f *gosrc.Func, typeArgs gosrc.TypeArgs, args []*ir.Value) []*ir.Value {
	t := &translator{trace: trace, b: trace.Builder, sizes: newSizes(), sharing: newSharing(), early: map[ast.Expr]value{}, carried: map[site]map[slot]bool{}, short: map[site]bool{}}
	t.state = t.newState()
	t.frame = &frame{typeArgs: typeArgs}
	call := t.b.Pos
	values := make([]value, len(args))
	for i, param := range f.Params() {
		values[i] = t.argument(args[i], param.Type())
	}
	var results []value
	if f.Package.Path == "math" {
		results = t.math(f.Package, f.ShortName(), values)
	} else {
		results = t.inline(f, typeArgs, values)
	}
	arrays := ir.Map(results, t.result)
	t.b.Pos = call
	bindings := t.bindings[t.b.Region]
	if !slices.ContainsFunc(bindings, func(b binding) bool { return ir.Mention(arrays, b.name) }) {
		return t.seal(t.b, arrays)
	}
	for _, b := range bindings {
		trace.Bind(b.name, b.count, b.first, b.at)
	}
	return arrays
}

// at gives the ops that follow the line of a node. Our own versions of package math's functions stay at the line of their call.
func (t *translator) at(node ast.Node) { t.atToken(node.Pos()) }

func (t *translator) atToken(pos token.Pos) {
	if f := t.frame; !f.isOurMath() {
		place := f.Package.Fset.Position(pos)
		t.b.Pos = ir.Pos{File: place.Filename, Line: place.Line}.InFunc(f.Name).GivenTo(f.givenTo, f.calledAt)
	}
}

// fault returns a build error at the current line.
func (t *translator) fault(remedy, format string, args ...any) *ir.Error {
	return &ir.Error{Pos: t.b.Pos, Message: fmt.Sprintf(format, args...), Remedy: remedy}
}

// refuse stops the build at a node that is outside the subset.
func (t *translator) refuse(node ast.Node, remedy, format string, args ...any) {
	t.at(node)
	if t.frame.Package.Standard {
		remedy = "this part of Go's library is outside the subset: write the function yourself, as a plain loop"
	}
	panic(t.fault(remedy, "cannot translate "+format, args...))
}

// check fails the call, where Go would panic, unless ok is true.
func (t *translator) check(ok *ir.Value, message string, values ...*ir.Value) {
	if !is(ok, 1) && !t.encloses(t.checked[check{ok: ok}]) {
		t.trace.Check(t.b, ok, message, values...)
		t.checked[check{ok: ok}] = t.b.Region
	}
}

// within runs translate with b as the builder and s as the state, and returns the state that it leaves.
func (t *translator) within(b *ir.Builder, s *state, translate func()) *state {
	outer, before, pos := t.b, t.state, t.b.Pos
	defer func() { t.b, t.state, t.b.Pos = outer, before, pos }()
	t.b, t.state = b, s.clone()
	translate()
	return t.state
}

func (t *translator) nextSerial() int {
	t.serial++
	return t.serial
}

func (t *translator) info() *types.Info { return t.frame.Package.Info }

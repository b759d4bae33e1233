package jax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/hlo"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/linear"
	"github.com/aotc/aotc/jaxfile"
)

// Export erases stop_gradient and custom rules, so the derivative of a function's ops may not be the function's.
// Each function of a file is therefore a CustomVJP whose rule is the next, and the rule of the last is Missing.

// An order is the function itself, or one of its VJPs.
type order struct {
	body *ir.Region // closed
	vjp  *order
	// Refusal is why there is no vjp or, if there is one, why it cannot be transposed. It is empty if it can.
	refusal string
}

// translate returns f for arguments of the given types, with all the VJPs that can be translated.
func translate(g *aot.Graph, f *jaxfile.Function, params []ir.Type) *order {
	first := &order{body: hlo.Translate(g, request(f, f.Name, params, nil))}
	name := f.Name
	for o, n := first, 1; o != nil; o, f, n = o.vjp, f.VJP, n+1 {
		if f.VJP == nil {
			o.refusal = fmt.Sprintf("the program needs a derivative of order %d of the JAX function %q, which its file does not have\n"+
				"export it again with serialize(vjp_order=%[1]d), or wrap its arguments in aot.StopGradient", n, name)
		} else if err := o.addVJP(g, f.VJP, name); err != nil {
			o.refusal = strings.Replace(err.Error(), "\n\t", "\n", 1) // which matters only to a program that takes this derivative
		} else if at, ok := linear.In(o.vjp.body, o.vjp.body.Params[len(o.body.Params):]); !ok {
			o.refusal = fmt.Sprintf("the JAX function %q has no forward-mode derivative, since its VJP is not linear in its cotangent at %s\n"+
				"use Grad, VJP, Jacobian, Hessian or HVP, or give that part a jax.custom_jvp", name, at)
		}
	}
	return first
}

func (o *order) addVJP(g *aot.Graph, f *jaxfile.Function, name string) (err error) {
	defer ir.Catch(&err)
	x := ir.Map(ir.Types(o.body.Params), cotangentType)
	params := slices.Concat(ir.Types(o.body.Params), ir.Map(ir.Types(o.body.Results), cotangentType))
	o.vjp = &order{body: hlo.Translate(g, request(f, name, params, x))}
	return nil
}

// cotangentType is as JAX has it. That of an array of integers has no content, and its elements are bools.
func cotangentType(t ir.Type) ir.Type {
	if !t.DType.IsFloat() {
		t.DType = ir.Bool
	}
	return t
}

func request(f *jaxfile.Function, name string, params, results []ir.Type) hlo.Request {
	return hlo.Request{Name: name, Module: f.Module, Params: params, Kept: f.Kept, Platform: f.Platform, Results: results}
}

// apply emits o for some arguments. Its rule is not counted against the trace's limit on ops, as it is dropped unless it is differentiated.
func apply(b *ir.Builder, o *order, args []*ir.Value) []*ir.Value {
	in, out := ir.Types(args), ir.Types(o.body.Results)
	value := b.Body(in, func(b *ir.Builder, x []*ir.Value) []*ir.Value { return b.Inline(o.body, x) })

	counted := b.Rewrite
	b.Rewrite = nil
	rule := b.Body(slices.Concat(in, out, out), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		x, dy := params[:len(in)], params[len(in)+len(out):]
		if o.vjp == nil {
			return b.Emit(ir.Attrs{Kind: ir.Missing, Refusal: o.refusal}, slices.Concat(x, dy), in)
		}
		return cotangentsAs(b, apply(b, o.vjp, slices.Concat(x, cotangentsAs(b, dy, ir.Map(out, cotangentType)))), in)
	})
	b.Rewrite = counted

	attrs := ir.Attrs{Kind: ir.CustomVJP, Transposable: true}
	if o.vjp != nil && o.refusal != "" {
		attrs = ir.Attrs{Kind: ir.CustomVJP, Refusal: o.refusal}
	}
	return b.Emit(attrs, args, out, value, rule)
}

// cotangentsAs puts zeros of the right types in place of the cotangents of integers.
func cotangentsAs(b *ir.Builder, cotangents []*ir.Value, types []ir.Type) []*ir.Value {
	return ir.Map(ir.Range(0, len(types)), func(i int) *ir.Value {
		if !types[i].DType.IsFloat() {
			return b.Zeros(types[i])
		}
		return cotangents[i]
	})
}

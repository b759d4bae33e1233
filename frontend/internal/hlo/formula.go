package hlo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// JAX writes some things in a fixed way that would be slow to follow op by op, such as the region that makes a
// reduce an argmax. They are recognised by their formulas, which are texts such as add(a,multiply(b,2)).

// unknown stands in a formula for whatever cannot be written.
const unknown = "?"

// A speller writes formulas.
type speller struct {
	module *mlir.Module
	names  map[*mlir.Value]string
	left   *int // ops, as a formula can double with each
}

// formula returns that of v, with the given names for some values.
func (t *translator) formula(v *mlir.Value, names map[*mlir.Value]string) string {
	const mostOps = 200
	return speller{t.module, names, new(mostOps)}.spell(v)
}

// formulaOf returns those of a region's results. Its last parameters are named by the letters.
func (t *translator) formulaOf(r *mlir.Region, letters string) string {
	if len(r.Params) < len(letters) || len(r.Results) > len(letters) {
		return unknown
	}
	names := map[*mlir.Value]string{}
	for i, param := range r.Params[len(r.Params)-len(letters):] {
		names[param] = letters[i : i+1]
	}
	return strings.Join(ir.Map(r.Results, func(v *mlir.Value) string { return t.formula(v, names) }), ";")
}

func (s speller) spell(v *mlir.Value) string {
	if name, named := s.names[v]; named {
		return name
	}
	op := v.Op
	if *s.left--; *s.left < 0 || op == nil || len(op.Regions) > 0 || len(v.Type.Shape) > 0 {
		return unknown
	}
	name, operands := op.Name, ir.Map(op.Operands, s.spell)
	switch name {
	case "constant":
		return spellConstant(v.Type, op.Attribute("value").Data)
	case "call":
		callee := s.module.Funcs[op.Attribute("callee").Text].Regions[0]
		inner := speller{s.module, map[*mlir.Value]string{}, s.left}
		for i, param := range callee.Params {
			inner.names[param] = operands[i]
		}
		return inner.spell(callee.Results[slices.Index(op.Results, v)])
	case "convert":
		if op.Operands[0].Type.Element == v.Type.Element {
			return operands[0]
		}
		name = v.Type.Element
	case "compare":
		if name = directions[op.Attribute("comparison_direction").Int]; op.Attribute("compare_type").Int == totalOrder {
			name = "total" + name
		}
	default:
		if !isElementwise(name) || name == "reduce_precision" {
			return unknown
		}
	}
	return fmt.Sprintf("%s(%s)", name, strings.Join(operands, ","))
}

func spellConstant(t *mlir.Type, data []byte) string {
	known, ok := elementTypes[t.Element]
	if !ok || len(data) != known.part.Bytes() {
		return unknown
	}
	return known.part.Format(known.part.Decode(data)[0])
}

// combiner returns the name of the op that is all of a region of two scalars, or "second" if the region just gives that one.
func (t *translator) combiner(r *mlir.Region) string {
	formula := t.formulaOf(r, "ab")
	if len(r.Params) != 2 {
		return ""
	}
	if formula == "b" {
		return "second"
	}
	name, operands, _ := strings.Cut(formula, "(")
	if operands == "a,b)" || operands == "b,a)" && slices.Contains([]string{"add", "multiply", "maximum", "minimum", "and", "or"}, name) {
		return name
	}
	return ""
}

// Python's // and % on integers round down, and StableHLO's division rounds toward zero. So JAX calls functions with these formulas.
const (
	floorDivide = "select(and(NE(sign(a),sign(b)),NE(remainder(a,b),0)),subtract(divide(a,b),1),divide(a,b))"
	floorModulo = "select(and(NE(LT(R,0),LT(B,0)),NE(R,0)),add(R,B),R)"
)

var floorRemainder = strings.NewReplacer("R", "remainder(a,select(EQ(b,0),1,b))", "B", "select(EQ(b,0),1,b)").Replace(floorModulo)

// noteDivision tells the sizer what a call gives, if it is one of those on sizes.
func (e emitter) noteDivision(f *mlir.Op, args, results []value) {
	if _, done := e.formulas[f]; !done {
		e.formulas[f] = e.formulaOf(f.Regions[0], "ab")
	}
	if formula := e.formulas[f]; formula != floorDivide && formula != floorRemainder {
		return
	}
	a, knownA := e.exactSize(args[len(args)-2].Value)
	b, knownB := e.exactSize(args[len(args)-1].Value)
	if !knownA || !knownB || !e.atMost(one, b) {
		return
	}
	if e.known[results[0].Value] = a.Div(b); e.formulas[f] == floorRemainder {
		e.known[results[0].Value] = a.Sub(a.Div(b).Mul(b))
	}
}

package hlo

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// namedFns are the functions that StableHLO lacks and JAX keeps whole: in a custom call mhlo.NAME in 0.9, and in a composite chlo.NAME since.
var namedFns = map[string]ir.Fn{
	"erf": ir.Erf, "asin": ir.Asin, "acos": ir.Acos, "sinh": ir.Sinh, "cosh": ir.Cosh, "asinh": ir.Asinh, "acosh": ir.Acosh, "atanh": ir.Atanh,
}

// composite may always be taken as a call of the function that it names.
func (s site) composite() []value {
	switch name, builtIn := strings.CutPrefix(s.attribute("name").Text, "chlo."); {
	case builtIn && name == "top_k":
		return s.topK(s.args[0].Value, ir.Int(s.attribute("composite_attributes").Member("k").Int))
	case name == "sinh", name == "cosh": // JAX's formulas are as quick as aotc's, and differ from them by several units in the last place
	case builtIn && namedFns[name] != ir.NoFn && !s.args[0].isComplex():
		return []value{plain(s.Apply(namedFns[name], s.args[0].Value))}
	case len(s.op.Regions) > 0:
		s.lacks(otherWay, "a composite with regions")
	}
	return s.call(s.function(s.attribute("decomposition").Text), s.args)
}

func (s site) customCall() []value {
	target := s.attribute("call_target_name").Text
	var shapes []ir.Shape
	s.args, shapes = s.withoutShapes()
	switch family, name := cutTarget(target); {
	case target == "shape_assertion":
		s.assertShapes()
		return nil
	case slices.Contains([]string{"Sharding", "LayoutConstraint", "annotate_device_placement"}, target):
		return s.args
	case target == "AllocateBuffer":
		return []value{s.convert(plain(s.Zeros(ir.Type{DType: ir.Bool, Shape: shapes[0]})), s.resultType())}
	case target == "stablehlo.dynamic_reduce_window":
		return s.dynamicReduceWindow()
	case target == "stablehlo.dynamic_top_k":
		return s.topK(s.args[0].Value, s.shapeIn(s.args[1])[0])
	case target == "ApproxTopK", target == "stablehlo.dynamic_approx_top_k":
		return s.approximateTopK()
	case target == "mhlo.topk":
		return s.topK(s.args[0].Value, ir.Int(s.attribute("mhlo.attributes").Member("k").Int))
	case family == "mhlo." && namedFns[name] != ir.NoFn && !s.args[0].isComplex():
		return []value{plain(s.Apply(namedFns[name], s.args[0].Value))}
	case family == "mhlo." && name == "sinh":
		return []value{s.complexSin(s.args[0].mirrored()).mirrored()}
	case family == "mhlo." && name == "cosh":
		return []value{s.conjugate(s.complexCos(s.args[0].mirrored()))}
	case family == "aotc.":
		return s.callback(name, shapes)
	case family == "lapack_" && strings.HasSuffix(name, "geqrf_ffi"):
		return s.geqrf()
	case family == "lapack_" && (strings.HasSuffix(name, "orgqr_ffi") || strings.HasSuffix(name, "ungqr_ffi")):
		return []value{s.orgqr()}
	case family == "lapack_" && strings.HasSuffix(name, "potrf_ffi") && s.symmetrised(s.op.Operands[0]) != nil:
		s.args = []value{s.env[s.symmetrised(s.op.Operands[0])]}
		return s.lapack(site.potrf, shapes)
	case family == "lapack_" && lapackRule(name) != nil:
		return s.lapack(lapackRule(name), shapes)
	}
	s.lacks(otherWay, "the custom call %.100q", target)
	return nil
}

func cutTarget(target string) (family, name string) {
	end := strings.IndexAny(target, "._") + 1
	return target[:end], target[end:]
}

// withoutShapes returns a custom call's own operands, and the shapes of its results, which more operands give if any is dynamic.
func (s site) withoutShapes() (args []value, shapes []ir.Shape) {
	const attribute = "indices_of_shape_operands"
	if s.op.Attribute(attribute) != nil {
		places := s.axes(attribute)
		return pick(s.args, ir.OtherAxes(len(s.args), places)), ir.Map(pick(s.args, places), s.shapeIn)
	}
	if slices.ContainsFunc(s.op.Results, func(v *mlir.Value) bool { return slices.Contains(v.Type.Shape, mlir.Dynamic) }) {
		return s.args, nil
	}
	return s.args, ir.Map(s.op.Results, func(v *mlir.Value) ir.Shape { return staticShape(v.Type) })
}

// assertShapes makes each call check what JAX assumed of the sizes: that each is at least 1, and the export's constraints.
func (s site) assertShapes() {
	ok, reason := s.args[0].Value, s.assertedReason()
	test := ok.From(ir.Elementwise)
	if test == nil || test.Fn != ir.Le && test.Fn != ir.Eq {
		s.require(one, s.fixed(s.sizeOf(ok)), reason)
		return
	}
	x, y := s.fixed(s.sizeOf(test.Args[0])), s.fixed(s.sizeOf(test.Args[1]))
	if s.require(x, y, reason); test.Fn == ir.Eq {
		s.require(y, x, reason)
	}
}

// assertedReason keeps the sentence of JAX's message that says what is wrong.
func (s site) assertedReason() string {
	const longest = 200
	text := strings.TrimPrefix(s.attribute("error_message").Text, "Input shapes do not match the polymorphic shapes specification. ")
	text, _, _ = strings.Cut(text, ". ")
	text = text[:min(len(text), longest)]
	for i, v := range s.args[1:min(len(s.args), smallArray)] {
		text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", i), fmt.Sprintf("%.40s", s.sizeOf(v.Value)))
	}
	return fmt.Sprintf(" (JAX says %q)", text)
}

// callback calls the host. The callback takes, and gives, None, one array, or a struct with the fields Item0, Item1 and so on.
func (s site) callback(name string, shapes []ir.Shape) []value {
	if !token.IsIdentifier(name) || !token.IsExported(name) {
		s.refuse("use a Go identifier that starts with a capital letter", "%.100q cannot be the name of a callback", name)
	}
	if config := s.op.Attribute("mhlo.backend_config"); config != nil && len(config.Members) > 0 {
		s.lacks("pass it as an array", "attributes of a callback, such as %.100q of %s", config.Members[0].Name, name)
	}
	like := ir.Map(ir.Range(0, len(s.op.Results)), func(i int) value {
		return s.convert(plain(s.Zeros(ir.Type{DType: ir.Bool, Shape: shapes[i]})), s.elementType(s.op.Results[i].Type))
	})
	all := slices.Concat(s.args, like)
	if slices.ContainsFunc(all, value.isComplex) {
		s.lacks("pass their real and imaginary parts", "complex numbers in a callback")
	}
	return reals(s.library(flatten(all), func(all []aot.Array) []aot.Array {
		return common.Tracer.Callback(s.g, name, all[:len(s.args)], all[len(s.args):])
	}))
}

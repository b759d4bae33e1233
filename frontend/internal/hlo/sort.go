package hlo

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// A sort's region compares two elements of each operand. JAX writes it as a comparison of keys, and of further keys where those are equal:
//
//	or(LT(f(a), f(b)), and(EQ(f(a), f(b)), LT(g(a), g(b))))

// A key is one such function of an element.
type key struct {
	left       *mlir.Value // its value for the first of the two elements
	formula    string      // in which operand 0 is x0
	descending bool
	total      bool // floats are in their total order
}

// keysOf returns the keys of a comparison, or nil if it is not of that form.
func (s site) keysOf(v *mlir.Value) []key {
	is := func(v *mlir.Value, name string) bool { return madeBy(v, name) != nil }
	switch {
	case is(v, "compare"):
		if k, direction := s.keyOf(v.Op); direction == "LT" || direction == "GT" {
			return []key{k}
		}
	case is(v, "or") && is(v.Op.Operands[1], "and") && is(v.Op.Operands[1].Op.Operands[0], "compare"):
		tied := v.Op.Operands[1].Op
		first, rest := s.keysOf(v.Op.Operands[0]), s.keysOf(tied.Operands[1])
		if same, direction := s.keyOf(tied.Operands[0].Op); len(first) == 1 && rest != nil && direction == "EQ" && same.formula == first[0].formula && same.total == first[0].total {
			return append(first, rest...)
		}
	}
	return nil
}

// keyOf gives no direction unless the op compares one function of the two elements.
func (s site) keyOf(compare *mlir.Op) (k key, direction string) {
	s.step(s.Pos)
	var formulas [2]string
	for side := range formulas {
		names := map[*mlir.Value]string{}
		for i, param := range s.op.Regions[0].Params {
			if i%2 == side {
				names[param] = fmt.Sprint("x", i/2)
			}
		}
		formulas[side] = s.formula(compare.Operands[side], names)
	}
	if formulas[0] != formulas[1] || strings.Contains(formulas[0], unknown) {
		return k, ""
	}
	direction = directions[compare.Attribute("comparison_direction").Int]
	return key{compare.Operands[0], formulas[0], direction == "GT", compare.Attribute("compare_type").Int == totalOrder}, direction
}

// Before it compares floats, JAX gives all zeros one sign, and all NaNs. That is the order of aotc's own sort.
var (
	numpyOrder = regexp.MustCompile(`^select\(NE\(x(\d+),x\d+\),NaN,select\(EQ\(x\d+,0\),0,x\d+\)\)$`)
	bareKey    = regexp.MustCompile(`^x(\d+)$`)
)

// operand returns the number of the operand that is in k's order if it is sorted as it stands.
func (k key) operand(args []value) (i int, ok bool) {
	if match := bareKey.FindStringSubmatch(k.formula); match != nil {
		i, _ = strconv.Atoi(match[1])
		return i, !k.descending && (!k.total || !args[i].DType.IsFloat())
	}
	match := numpyOrder.FindStringSubmatch(k.formula)
	if match == nil {
		return 0, false
	}
	i, _ = strconv.Atoi(match[1])
	return i, !k.descending && strings.Count(k.formula, "x"+match[1]+",")+strings.Count(k.formula, "x"+match[1]+")") == strings.Count(k.formula, "x")
}

// sortable returns an array whose ascending order is k's.
func (s site) sortable(k key, args []value) *ir.Value {
	if i, ok := k.operand(args); ok {
		return args[i].Value
	}
	v := s.mapped(args[0].Rank(), args, func(e emitter, scalars []value) (pairs []value) {
		for _, x := range scalars {
			pairs = append(pairs, x, x)
		}
		e.region(s.env, s.op.Regions[0], pairs)
		return []value{s.env[k.left]}
	})[0].Value
	if k.total {
		v = s.ordered(v)
	}
	switch {
	case !k.descending:
		return v
	case v.DType.IsFloat():
		return s.Apply(ir.Neg, v)
	}
	return s.Apply(ir.Not, v)
}

// sort is always stable. With several keys it sorts by each in turn, the last first.
func (s site) sort() []value {
	args, keys := s.alike(s.args), s.keysOf(s.op.Regions[0].Results[0])
	axis := (s.number("dimension") + args[0].Rank()) % args[0].Rank()
	if keys == nil {
		s.lacks(otherWay, "a sort that does not compare keys")
	}
	if _, itself := keys[0].operand(args); itself && len(args) == 1 {
		return []value{plain(s.library1(args[0].Value, func(x aot.Array) aot.Array { return x.Sort(axis) }))}
	}
	var order *ir.Value
	for _, k := range slices.Backward(keys) {
		argSort := func(v *ir.Value) *ir.Value {
			return s.library1(v, func(x aot.Array) aot.Array { return x.ArgSort(axis) })
		}
		if order == nil {
			order = argSort(s.sortable(k, args))
		} else {
			order = s.along(order, axis, argSort(s.along(s.sortable(k, args), axis, order)))
		}
	}
	return ir.Map(ir.Range(0, len(args)), func(i int) value {
		if from := s.op.Operands[i].Op; from != nil && strings.HasSuffix(from.Name, "iota") && int(from.Attribute("iota_dimension").Int) == axis {
			return s.convert(plain(order), args[i].elementType())
		}
		return args[i].each(func(v *ir.Value) *ir.Value { return s.along(v, axis, order) })
	})
}

// along takes from v the elements that have the given indices along an axis, and the same places along the others.
func (e emitter) along(v *ir.Value, axis int, indices *ir.Value) *ir.Value {
	return e.Gather(v, ir.Map(ir.Range(0, v.Rank()), func(other int) *ir.Value {
		if other == axis {
			return indices
		}
		return e.positions(indices.Shape, other)
	})...)
}

// topK returns the k largest along the last axis, in the total order, and their indices.
func (e emitter) topK(x *ir.Value, k ir.Size) []value {
	indices := e.library1(e.ordered(x), func(keys aot.Array) aot.Array {
		_, indices := keys.TopK(-1, e.dim(k))
		return indices
	})
	return reals([]*ir.Value{e.along(x, x.Rank()-1, indices), e.Convert(indices, ir.I32)})
}

// approximateTopK is exact, as it is for XLA on a CPU. Its operands are an array, the places along an axis, a start for each, and perhaps k.
func (s site) approximateTopK() []value {
	config, x := s.attribute("mhlo.backend_config"), s.args[0].Value
	order := s.formulaOf(s.function(s.attribute("called_computations").List[0].Text).Regions[0], "abij")
	if config.Member("aggregate_to_topk").Int == 0 || order != "GT(a,b)" && order != "LT(a,b)" {
		s.lacks("leave aggregate_to_topk at True", "this form of approx_top_k")
	}
	axis, last := int(config.Member("reduction_dim").Int), x.Rank()-1
	keys := s.MoveAxis(x, axis, last)
	if order == "LT(a,b)" {
		keys = s.Apply(ir.Not, s.ordered(keys))
	}
	var k ir.Size
	if fixed := config.Member("top_k"); fixed != nil {
		k = ir.Int(fixed.Int)
	} else {
		k = s.shapeIn(s.args[4])[0]
	}
	places := s.Convert(s.MoveAxis(s.topK(keys, k)[1].Value, last, axis), ir.I64)
	return reals([]*ir.Value{s.along(x, axis, places), s.along(s.args[1].Value, axis, places)})
}

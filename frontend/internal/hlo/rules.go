package hlo

import (
	"encoding/binary"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// A site is one op, with what stands for its operands.
type site struct {
	emitter
	op   *mlir.Op
	args []value
	env  env
}

// A rule builds what stands for an op's results.
type rule func(site) []value

func single(f func(site) value) rule { return func(s site) []value { return []value{f(s)} } }

// ruleFor returns nil for an op that is not understood.
func ruleFor(name string) rule {
	if f := singleRule(name); f != nil {
		return single(f)
	}
	switch name {
	case "optimization_barrier", "sdy.sharding_constraint", "sdy.reshard", "builtin.unrealized_conversion_cast":
		return func(s site) []value { return s.args }
	case "call":
		return site.callOp
	case "composite":
		return site.composite
	case "custom_call":
		return site.customCall
	case "case":
		return site.branch
	case "while":
		return site.while
	case "reduce":
		return site.reduceOp
	case "reduce_window":
		return site.reduceWindowOp
	case "scatter":
		return site.scatter
	case "sort":
		return site.sort
	case "rng_bit_generator":
		return site.randomBits
	}
	return nil
}

// singleRule has the ops that give one array.
func singleRule(name string) func(site) value {
	if isElementwise(name) {
		return site.elementwise
	}
	switch name {
	case "constant":
		return site.constant
	case "convert":
		return func(s site) value { return s.convert(s.args[0], s.resultType()) }
	case "bitcast_convert":
		return site.bitcast
	case "get_dimension_size":
		return site.dimensionSize
	case "iota", "dynamic_iota":
		return site.iota
	case "broadcast_in_dim", "dynamic_broadcast_in_dim":
		return site.broadcast
	case "reshape", "dynamic_reshape":
		return site.reshapeOp
	case "transpose":
		return site.transpose
	case "reverse":
		return func(s site) value { return s.reverse(s.args[0], s.axes("dimensions")) }
	case "concatenate":
		return site.concatenate
	case "slice":
		return site.sliceOp
	case "pad", "dynamic_pad":
		return site.padOp
	case "dynamic_slice":
		return site.dynamicSlice
	case "real_dynamic_slice":
		return site.realDynamicSlice
	case "dynamic_update_slice":
		return site.dynamicUpdateSlice
	case "gather", "dynamic_gather":
		return site.gather
	case "dot_general":
		return site.dot
	case "convolution", "dynamic_conv":
		return site.convolution
	case "select_and_scatter":
		return site.selectAndScatter
	case "fft":
		return site.fft
	case "triangular_solve":
		return site.triangularSolveOp
	}
	return nil
}

// at returns the site of an earlier op of the same function.
func (s site) at(op *mlir.Op) site { return site{s.emitter, op, s.lookUp(s.env, op.Operands), s.env} }

func (s site) resultType() elementType { return s.elementType(s.op.Results[0].Type) }

func (s site) attribute(name string) *mlir.Attribute {
	a := s.op.Attribute(name)
	if a == nil {
		s.malformed("it has no %s", name)
	}
	return a
}

func (s site) number(name string) int { return int(s.attribute(name).Int) }

// numbers returns an attribute that is a small array of integers or bools.
func (s site) numbers(name string) []int64 {
	a := s.attribute(name)
	n, _ := staticShape(a.Type).Elements().Static()
	if n > smallArray {
		s.malformed("its %s has %d elements", name, n)
	}
	data, width := a.Data, int64(8)
	if a.Type.Element == "bool" {
		data, width = a.Bools(n), 1
	}
	numbers := make([]int64, n)
	for i := range numbers {
		var word [8]byte
		copy(word[:width], data[int64(i)*width%int64(len(data)):]) // one element may stand for all
		numbers[i] = int64(binary.LittleEndian.Uint64(word[:]))
	}
	return numbers
}

func (s site) axes(name string) []int {
	return ir.Map(s.numbers(name), func(n int64) int { return int(n) })
}

func (s site) sizes(name string) ir.Shape { return ir.Map(s.numbers(name), ir.Int) }

// resultShape returns the shape that the op's type gives or, for an op with a dynamic form, that its last operand does.
func (s site) resultShape(staticOperands int) ir.Shape {
	if len(s.args) > staticOperands {
		return s.shapeIn(s.args[len(s.args)-1])
	}
	return staticShape(s.op.Results[0].Type)
}

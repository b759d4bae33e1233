package llvmir

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A float in machine code is loaded from memory in any case. So a function loads the program's own from a table that
// it imports. Its text then stays the same when a learning rate or a prior is edited, and LLVM need not run again.

// literals is a function's table of those, each in a word.
type literals struct {
	unit   *Unit
	symbol constant.Constant
	words  []ir.Scalar
}

// operands returns the values of in's.
func (f *function) operands(in *loop.Instr) []value.Value {
	arithmetic := in.Kind == loop.Apply && slices.Contains([]ir.Fn{ir.Add, ir.Sub, ir.Mul, ir.Div, ir.FMA}, in.Fn)
	return ir.Map(in.Args, func(x *loop.Instr) value.Value {
		if arithmetic && x.Literal && isOrdinary(x.Type.DType, x.Data[0]) {
			return f.splat(f.loadLiteral(x.Type.DType, x.Data[0]), x.Type.Lanes)
		}
		return f.value(x)
	})
}

// isOrdinary reports whether x is a float of which LLVM could make nothing in arithmetic, as it can of a power of two.
func isOrdinary(t ir.DType, x ir.Scalar) bool {
	fraction, _ := math.Frexp(math.Abs(t.Float(x)))
	return t.IsFloat() && 0.5 < fraction && fraction < 1
}

const wordBytes = 8

func (f *function) loadLiteral(t ir.DType, x ir.Scalar) value.Value {
	l := &f.literals
	if l.unit == nil {
		l.unit = &Unit{role: "literals"}
		l.symbol = f.importData(l.unit)
	}
	word := slices.Index(l.words, x)
	if word < 0 {
		word, l.words = len(l.words), append(l.words, x)
		l.unit.Data = binary.LittleEndian.AppendUint64(l.unit.Data, uint64(x))
	}
	address := constant.NewGetElementPtr(types.I8, constant.NewBitCast(l.symbol, types.I8Ptr), i64(int64(word*wordBytes)))
	return f.at.NewLoad(element(t), constant.NewBitCast(address, types.NewPointer(element(t))))
}

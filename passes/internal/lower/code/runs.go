package code

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/machine"
)

// RunLength returns the number of ts that a GPU's thread can move with one instruction.
func RunLength(t ir.DType) int { return loop.RunBytes / t.Bytes() }

// SectorLength returns the number of ts in a sector of a GPU's memory.
func SectorLength(t ir.DType) int { return machine.SectorBytes / t.Bytes() }

// GatherRun reads n neighbouring elements at each lane's offset, and returns a vector for each.
// Either n is 1, or it is the RunLength and each address is a multiple of it.
func (x Num) GatherRun(offsets Num, n int) []Num {
	w := x.w
	if n == 1 {
		return []Num{x.Gather(offsets, w.Bool(true))}
	}
	run := w.B.Add(&loop.Instr{Kind: loop.Gather, Type: loop.Type{DType: x.DType(), Lanes: n * w.Warp}, Args: []*loop.Instr{x.in, offsets.in}})
	return ir.Map(ir.Range(0, n), func(i int) Num {
		return w.Wrap(w.B.Add(&loop.Instr{Kind: loop.Unzip, Type: loop.Type{DType: x.DType(), Lanes: w.Warp}, Args: []*loop.Instr{run}, N: int64(i)}))
	})
}

// ScatterRun is the reverse of GatherRun.
func (x Num) ScatterRun(offsets Num, values []Num) {
	w, run := x.w, values[0].in
	if len(values) > 1 {
		run = w.B.Add(&loop.Instr{Kind: loop.Zip, Type: loop.Type{DType: x.DType(), Lanes: len(values) * w.Warp}, Args: ir.Map(values, Num.Instr)})
	}
	w.B.Scatter(x.in, offsets.in, run, nil)
}

// Apart writes code in which a lane touches nothing that another lane of its warp has written, and writes nothing
// that another has read, since the last Barrier. The lanes then need not wait for each other between its accesses.
func (w *Writer) Apart(body func()) {
	block := w.B.Block
	from := len(block.Instrs)
	body()
	(&loop.Block{Instrs: block.Instrs[from:]}).Walk(func(in *loop.Instr) { in.Apart = true })
}

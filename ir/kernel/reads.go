package kernel

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Reads lists the stored values and the parameters behind some expressions, each once.
type Reads []Read

// Read is one of them.
type Read struct {
	Value *ir.Value
	// Aligned says that element i is read only to compute element i, which may then overwrite it.
	Aligned bool
}

// With adds a read.
func (rs Reads) With(r Read) Reads {
	if i := rs.Index(r.Value); i >= 0 {
		rs[i].Aligned = rs[i].Aligned && r.Aligned
		return rs
	}
	return append(rs, r)
}

// Index returns the place of v, or -1.
func (rs Reads) Index(v *ir.Value) int {
	return slices.IndexFunc(rs, func(r Read) bool { return r.Value == v })
}

// Aligns reports whether element i of op's result comes from element i of each operand.
func Aligns(op *ir.Op) bool {
	return op.Kind == ir.Elementwise || op.Kind == ir.Reshape && op.Args[0].Equal(op.Results[0].Type)
}

// ReadsOf returns what op reads as a step, and the fused ops on the way to that, each after its operands.
func (b *Block) ReadsOf(op *ir.Op) (Reads, []*ir.Op) {
	return b.behind(op.Args, Aligns(op) || op.Kind == ir.Reduce)
}

// ReadsBesides reports whether op reads its argument i through any of its others.
func (b *Block) ReadsBesides(op *ir.Op, i int) bool {
	others, _ := b.behind(slices.Delete(slices.Clone(op.Args), i, i+1), false)
	return others.Index(op.Args[i]) >= 0
}

func (b *Block) behind(values []*ir.Value, aligned bool) (reads Reads, fused []*ir.Op) {
	seen := map[Read]bool{}
	var visit func(r Read)
	visit = func(r Read) {
		switch {
		case seen[r]:
		case b.Fused[r.Value]:
			seen[r] = true
			for _, arg := range r.Value.Op.Args {
				visit(Read{arg, r.Aligned && Aligns(r.Value.Op)})
			}
			fused = append(fused, r.Value.Op)
		default:
			reads = reads.With(r)
		}
	}
	for _, v := range values {
		visit(Read{v, aligned})
	}
	return reads, fused
}

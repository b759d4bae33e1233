package nest

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A Strip is one vector of a row of a matrix. It lets a library kernel, which
// has loops of its own, read and write at any stride as a nest does.
type Strip struct {
	at     point
	access *node
}

// NewStrip returns the lanes of v from a row and a column on.
func NewStrip(s emit.Scope, v *buffer.View, row, column *loop.Instr, lanes int) Strip {
	return Strip{
		point{Scope: s.Bind(axisPrefix, column), along: axisPrefix, lanes: lanes, known: map[*node]*loop.Instr{}},
		&node{kind: loadNode, value: s.Along(v, 0, row), offset: ir.Name(axisPrefix).Mul(v.Strides[1])},
	}
}

// First keeps only the first n lanes, of which there is at least one.
func (s Strip) First(n *loop.Instr) Strip {
	s.at = s.at.only(n)
	return s
}

// Where keeps only the lanes for which a bool is true, which may be none.
func (s Strip) Where(p *loop.Instr) Strip {
	access := *s.access
	access.guard, s.access = &node{kind: scalarNode, value: p}, &access
	return s
}

// Load reads the strip. Lanes that are not kept give 0, or else a copy of one that is.
func (s Strip) Load() *loop.Instr { return s.at.B.Splat(s.at.load(s.access), s.at.lanes) }

// Store writes it.
func (s Strip) Store(x *loop.Instr) { s.at.store(write{s.access, x}) }

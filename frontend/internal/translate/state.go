package translate

import (
	"go/token"
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
)

// A cell is a variable, or the array behind a slice. What it holds is in a state.
type cell struct {
	serial int
	site   site
	name   string // of a variable of the user's
	depth  int    // of the call that it belongs to
	lasts  bool   // a slice may refer to it, so it outlives its block
	padded bool   // it is as long as its slice can be, which is not known until the program runs
}

// A site is a place in the source, as one chain of calls reaches it.
type site struct {
	source token.Pos
	call   ir.Pos
}

// content is what a cell holds.
type content struct {
	value value
	// fault says why the value is not what Go would have. It stops the build if the value is used.
	fault *ir.Error
	// version changes when a row is replaced, which a window on the old row would not notice.
	version int
}

// A state is all that a program knows at one of its points.
type state struct {
	cells map[*cell]content
	// twins has the pairs of cells that may share memory in Go, and says which part of the first is shared.
	// A cell is its own twin if two of its rows may be one.
	twins map[[2]*cell]overlap
	// jumps lists those that may be under way, in order, and the cell jumped says which is. After a panic there are none.
	jumps  []jump
	jumped *cell
}

type overlap uint8

const (
	rowsOnly overlap = 1 << iota
	anyPart
)

func (t *translator) newState() *state {
	t.state = &state{cells: map[*cell]content{}, twins: map[[2]*cell]overlap{}, jumped: &cell{}}
	t.setJumps(running)
	return t.state
}

func (s *state) clone() *state {
	return &state{maps.Clone(s.cells), maps.Clone(s.twins), s.jumps, s.jumped}
}

// ordered returns the cells in the order in which they were made.
func (s *state) ordered() []*cell {
	return slices.SortedFunc(maps.Keys(s.cells), func(a, b *cell) int { return a.serial - b.serial })
}

// replaced returns s with some of its IR values replaced by others.
func (s *state) replaced(old, by []*ir.Value) *state {
	env, next := ir.Env{}, s.clone()
	env.Set(old, by)
	for c, held := range s.cells {
		next.set(c, mapNumbers(held.value, func(x *ir.Value) *ir.Value {
			if env[x] != nil {
				return env[x]
			}
			return x
		}))
	}
	return next
}

func (s *state) set(c *cell, v value) {
	held := s.cells[c]
	held.value = v
	s.cells[c] = held
}

func (s *state) scalar(c *cell) *ir.Value { return scalarOf(s.cells[c].value) }

func (s *state) twinsOf(c *cell) (twins []*cell) {
	for pair := range s.twins {
		if pair[0] == c {
			twins = append(twins, pair[1])
		}
	}
	return twins
}

// newCell returns a cell that holds v until the end of the block.
func (t *translator) newCell(source token.Pos, v value) *cell {
	c := &cell{serial: t.nextSerial(), site: site{source, t.b.Pos}, depth: t.frame.depth}
	t.cells[c] = content{value: v}
	return c
}

// scoped runs translate, and then forgets the variables that it has declared.
func (t *translator) scoped(translate func()) {
	last := t.serial
	translate()
	maps.DeleteFunc(t.cells, func(c *cell, _ content) bool { return c.serial > last && !c.lasts })
}

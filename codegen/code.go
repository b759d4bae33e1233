package codegen

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// An Object is the machine code of one unit, with its constants. It can run at any address once its imports have been linked.
type Object struct {
	Bytes      []byte // a function starts at the first
	Frame      int    // the stack that it and its arguments use, in bytes; 0 for a table
	References []Reference
	Lines      []Line // if it was compiled to be profiled
}

// A Reference is a place in an object that holds the address of one of its imports.
type Reference struct {
	At, Import, Addend int
	Type               uint32 // of ELF relocation
}

func (o *Object) isTable() bool { return o.Frame == 0 }

// Code is one variant of an export, not yet linked. It holds no names or positions.
type Code struct {
	Arch string
	// Objects has each after those that it imports, and so the entry last.
	Objects []*Object
	Imports [][]int // for each object, the places of its imports
}

// Assemble returns the code of a module, given the object for each of its functions.
func Assemble(m *Module, objectOf func(*Unit) *Object) *Code {
	return &Code{Arch: m.Arch, Imports: m.Imports, Objects: ir.Map(m.Units, func(u *Unit) *Object {
		if u.Data != nil {
			return &Object{Bytes: u.Data}
		}
		return objectOf(u)
	})}
}

// Stack returns the most stack that the code uses, in bytes. Nothing is recursive, so that is the deepest chain of calls.
func (c *Code) Stack() int {
	depths := make([]int, len(c.Objects))
	for i, o := range c.Objects {
		for _, callee := range c.Imports[i] {
			depths[i] = max(depths[i], depths[callee])
		}
		depths[i] += o.Frame + runnerFrame
	}
	return depths[len(depths)-1]
}

// runnerFrame is allowed at each call for the loop that runs tasks, which may stand between a function
// and the task that it imports. That saves at most twelve registers, and makes a request of four words.
const runnerFrame = 256

// Artifact is an export's code for each of one architecture's Variants.
type Artifact []*Code

// Stack returns the most stack that any variant uses.
func (a Artifact) Stack() int { return slices.Max(ir.Map(a, (*Code).Stack)) }

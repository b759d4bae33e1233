package loop

import "github.com/aotc/aotc/ir"

// Report describes a program to people.
type Report struct {
	Tiles   []Tile
	Kernels []Kernel
	Scratch []Scratch
	// Purposes says, on a GPU, what each instruction outside the tasks is for.
	Purposes map[*Instr]string
}

// Include adds the report of a callee, whose sizes stand for those in with.
func (r *Report) Include(callee Report, with map[string]ir.Size) {
	for _, t := range callee.Tiles {
		t.Axis, t.Width, t.Runs = t.Axis.Subst(with), t.Width.Subst(with), t.Runs.Subst(with)
		r.Tiles = append(r.Tiles, t)
	}
	for _, k := range callee.Kernels {
		k.Shape = k.Shape.Subst(with)
		r.Kernels = append(r.Kernels, k)
	}
	for _, s := range callee.Scratch {
		r.Scratch = append(r.Scratch, Scratch{s.For, s.Bytes.Subst(with)})
	}
}

// Tile describes how an axis is cut up.
type Tile struct {
	Pos    ir.Pos
	Length string // the name of a tile's length, which is at most Width
	// Runs is the number of runs of tiles, each of which has its own partial sums.
	Axis, Width, Runs ir.Size
}

// Kernel describes one loop nest.
type Kernel struct {
	Pos      ir.Pos
	What     string
	Shape    ir.Shape
	Lanes    int
	Parallel bool
	// Slow says why the nest, or an access in it, is not plain vector code.
	Slow string
}

// Scratch describes one block of scratch memory.
type Scratch struct {
	For   string
	Bytes ir.Size
}

package axes

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A Run pairs axes of two shapes that hold the same elements.
type Run struct{ From, To []int }

// Runs cuts the axes of a Reshape into the shortest runs that it can. Axes of size 1 are left out.
func Runs(from, to ir.Shape) []Run {
	var runs []Run
	rest := Run{Long(from), Long(to)}
	for i := 1; i < len(rest.From); i++ {
		for j := 1; j < len(rest.To); j++ {
			if from.Pick(rest.From[:i]).Elements().Equal(to.Pick(rest.To[:j]).Elements()) {
				runs = append(runs, Run{rest.From[:i], rest.To[:j]})
				rest, i = Run{rest.From[i:], rest.To[j:]}, 0
				break
			}
		}
	}
	return append(runs, rest)
}

// Long returns the axes whose size is not 1.
func Long(shape ir.Shape) []int {
	return slices.DeleteFunc(ir.Range(0, len(shape)), func(axis int) bool { return shape[axis].Is(1) })
}

// Within reports whether n is a constant from 1 to most.
func Within(n ir.Size, most int64) bool {
	v, static := n.Static()
	return static && 1 <= v && v <= most
}

// Unmerged looks for a Reshape that makes the rows and the columns of the matrices in v from several axes each, and may be followed
// by a Transpose. It returns the Reshape's operand, and which of its axes make up each of v's, or else nil.
func Unmerged(v *ir.Value) (source *ir.Value, groups [][]int) {
	order := ir.Range(0, v.Rank())
	if op := v.From(ir.Transpose); op != nil {
		v, order = op.Args[0], op.Axes
	}
	if v.From(ir.Reshape) == nil {
		return nil, nil
	}
	source, groups = v.Op.Args[0], make([][]int, v.Rank())
	for _, run := range Runs(source.Shape, v.Shape) {
		if len(run.To) != 1 {
			return nil, nil
		}
		at := slices.Index(order, run.To[0])
		if groups[at] = run.From; at < v.Rank()-2 && len(run.From) > 1 {
			return nil, nil
		}
	}
	return source, groups
}

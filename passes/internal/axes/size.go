package axes

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Large reports whether an array of the given shape may be too large to copy at each step of a loop.
func Large(shape ir.Shape) bool {
	constant, names := factors(shape)
	return constant > tuning.SmallArray || constant > 0 && len(names) > 0
}

// Fewer reports whether an array of the shape part may have far fewer elements than a large
// one of the shape whole. [b,3] and [b,k] may be far smaller than [b,n]; [b,n-1] may not, nor may [n] be than [8,n].
func Fewer(part, whole ir.Shape) bool {
	partConstant, partNames := factors(part)
	wholeConstant, wholeNames := factors(whole)
	for _, name := range partNames {
		if i := slices.Index(wholeNames, name); i >= 0 {
			wholeNames = slices.Delete(wholeNames, i, i+1)
		}
	}
	return Large(whole) && (len(wholeNames) > 0 || wholeConstant > tuning.SmallArray && wholeConstant >= tuning.IndexedCost*partConstant)
}

// factors returns the product of a shape's constant sizes, and the names in each of the others.
func factors(shape ir.Shape) (constant float64, names []string) {
	constant = 1
	for _, size := range shape {
		if n, static := size.Static(); static {
			constant *= float64(n)
		} else {
			constant *= float64(max(size.Terms()[0].Coef, 1))
			names = append(names, size.Names()...)
			// A matrix that is kept as a vector of n*n has n twice.
			atoms := size.Terms()[0].Atoms
			for i := 1; i < len(atoms); i++ {
				if name := atoms[i].Name; name != "" && name == atoms[i-1].Name {
					names = append(names, name)
				}
			}
		}
	}
	return constant, names
}

// Divides reports whether n is a multiple of unit, whatever the names stand for.
func Divides(unit, n ir.Size) bool { return n.Div(unit).Mul(unit).Equal(n) }

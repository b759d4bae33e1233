// Package helper is imported by the packages that are checked.
package helper

import "github.com/aotc/aotc/frontend/aot"

// Rows returns a Dim.
func Rows(x aot.Array) aot.Size { return x.Shape()[0] }

// IsPoint has the mistake.
func IsPoint(x aot.Array) bool {
	return x.Shape()[x.Rank()-1] == 3 // want is always false
}

// IsOne may be given an int by a package that is not in the program.
func IsOne(n aot.Size) bool { return n == 1 }

// Count only reads its slice.
func Count(shape []aot.Size) int { return len(shape) }

// Flatten writes to its slice.
func Flatten(shape []aot.Size) { shape[0] = 1 }

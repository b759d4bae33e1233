// Package plainmath has the functions of package math that the IR lacks, in the Go that package plain translates.
// They are written so that their derivatives are right, and so use the bits of a float only for its sign and its exponent.
package plainmath

import "embed"

// Source holds the files that have the functions.
//
//go:embed bessel.go float.go special.go
var Source embed.FS

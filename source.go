// Package aotc is the root of an ahead-of-time compiler for differentiable array programs. Programs are written
// with frontend/aot, compiled by cmd/aotc, and run by runtime. This package is not offered to them.
package aotc

import "embed"

// Source is the Go source of the compiler, whose hash stands for the compiler in each key of the cache.
// A hash of the executable would change with the folder, the machine and the Go release that built it,
// and a version does not change when a checkout is edited.
//
// The patterns name each depth, so that no stray file in a checkout is embedded. TestSourceIsWhole finds any that is missing.
//
//go:embed cache/*.go cache/*/*.go cmd/*/*.go jaxfile/*.go
//go:embed codegen/*.go codegen/*/*.go codegen/internal/*/*.go
//go:embed internal/build/*/*.go internal/command/*.go
//go:embed ir/*.go ir/*/*.go
//go:embed passes/*.go passes/internal/*/*.go passes/internal/lower/*/*.go passes/internal/lower/library/*/*.go
//go:embed ptx/*.go ptx/*/*.go
//go:embed runtime/*/*.go runtime/*/*/*.go
var Source embed.FS

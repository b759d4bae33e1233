// Package aotc is the root of an ahead-of-time compiler for differentiable array programs. Programs are written
// with frontend/aot, compiled by cmd/aotc, and run by runtime. This package is not offered to them.
package aotc

import "embed"

// Source is the Go source of the compiler, whose hash stands for the compiler in each key of the cache.
// A hash of the executable would change with the folder, the machine and the Go release that built it,
// and a version does not change when a checkout is edited.
//
// The patterns name each depth, and so leave out editors' files and test data. TestSourceIsWhole finds any that is missing.
//
//go:embed cache/[a-z]*.go cache/*/[a-z]*.go cmd/*/[a-z]*.go jaxfile/[a-z]*.go
//go:embed codegen/[a-z]*.go codegen/*/[a-z]*.go codegen/internal/*/[a-z]*.go
//go:embed internal/build/*/[a-z]*.go internal/command/[a-z]*.go
//go:embed ir/[a-z]*.go ir/*/[a-z]*.go
//go:embed passes/[a-z]*.go passes/internal/*/[a-z]*.go passes/internal/lower/*/[a-z]*.go passes/internal/lower/library/*/[a-z]*.go
//go:embed ptx/[a-z]*.go ptx/*/[a-z]*.go
//go:embed runtime/*/[a-z]*.go runtime/*/*/[a-z]*.go
var Source embed.FS

package kernels

import "github.com/aotc/aotc/frontend/aot"

// LeftTransposed32 returns aᵀ b, in single precision.
//
//aotc:export a:f32[k,m] b:f32[k,n]
func LeftTransposed32(a, b aot.Array) (product aot.Array) { return a.Transpose().Dot(b) }

// LeftTransposed64 returns aᵀ b, in double precision.
//
//aotc:export a:f64[k,m] b:f64[k,n]
func LeftTransposed64(a, b aot.Array) (product aot.Array) { return a.Transpose().Dot(b) }

// RightTransposed32 returns a bᵀ, in single precision.
//
//aotc:export a:f32[m,k] b:f32[n,k]
func RightTransposed32(a, b aot.Array) (product aot.Array) { return a.Dot(b.Transpose()) }

// RightTransposed64 returns a bᵀ, in double precision.
//
//aotc:export a:f64[m,k] b:f64[n,k]
func RightTransposed64(a, b aot.Array) (product aot.Array) { return a.Dot(b.Transpose()) }

// MatVec32 returns a matrix times a vector, in single precision.
//
//aotc:export a:f32[m,k] b:f32[k]
func MatVec32(a, b aot.Array) (product aot.Array) { return a.Dot(b) }

// MatVec64 returns a matrix times a vector, in double precision.
//
//aotc:export a:f64[m,k] b:f64[k]
func MatVec64(a, b aot.Array) (product aot.Array) { return a.Dot(b) }

// VecMat32 returns a vector times a matrix, in single precision.
//
//aotc:export a:f32[k] b:f32[k,n]
func VecMat32(a, b aot.Array) (product aot.Array) { return a.Dot(b) }

// VecMat64 returns a vector times a matrix, in double precision.
//
//aotc:export a:f64[k] b:f64[k,n]
func VecMat64(a, b aot.Array) (product aot.Array) { return a.Dot(b) }

// Package routines exports the library's routines one by one, to be set against those of other libraries.
package routines

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/nn"
)

//go:generate go tool aotc build

// Fourier64 transforms each row, in double precision.
//
//aotc:export re:f64[b,n] im:f64[b,n]
func Fourier64(re, im aot.Array) (terms fft.Complex) { return fft.Forward(fft.Complex{Re: re, Im: im}) }

// Fourier32 transforms each row, in single precision.
//
//aotc:export re:f32[b,n] im:f32[b,n]
func Fourier32(re, im aot.Array) (terms fft.Complex) { return Fourier64(re, im) }

// FourierReal transforms each row of real numbers.
//
//aotc:export x:f64[b,n]
func FourierReal(x aot.Array) (terms fft.Complex) { return fft.Real(x) }

// Sort32 sorts a vector in single precision.
//
//aotc:export x:f32[n]
func Sort32(x aot.Array) (sorted aot.Array) { return x.Sort(0) }

// Conv3 is a 3×3 convolution that keeps the size of its images.
//
//aotc:export x:f32[n,h,w,c] kernel:f32[3,3,c,d]
func Conv3(x, kernel aot.Array) (y aot.Array) { return nn.Conv(x, kernel, nn.Window{Same: true}) }

// Conv1 is a 1×1 convolution.
//
//aotc:export x:f32[n,h,w,c] kernel:f32[1,1,c,d]
func Conv1(x, kernel aot.Array) (y aot.Array) { return nn.Conv(x, kernel, nn.Window{}) }

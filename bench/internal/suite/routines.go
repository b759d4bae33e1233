package suite

import (
	"fmt"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/routines/routinesgen"
	"github.com/aotc/aotc/bench/workloads/workloadsgen"
	"github.com/aotc/aotc/runtime/tensor"
)

// These rows set one of the library's routines against its twin in Python, on one core.

func (s *Suite) batchedSolveRows() (rows []contest.Row) {
	const count = 10_000
	for _, n := range []int{4, 8, 16} {
		t := twin{jax, "cholesky_solves", []int{count, n}, 1, inDouble}
		rows = append(rows, s.besideTwin(fmt.Sprint("linalg/batched/", n), fmt.Sprintf("10,000 of %d×%[1]d", n), 5, t, func(src *stream) program {
			var c routinesgen.CholeskySolvesCall
			a, b := tensor.Dense[f64]{Shape: []int{count, n, n}, Data: src.definite(count, n)}, drawMatrix[f64](src, 1, count, n)
			return program{func() error { return c.Run(s.ctx, a, b) }, func() []f64 { return c.X.Data }}
		}))
	}
	return rows
}

func (s *Suite) fftRows() (rows []contest.Row) {
	add := func(job string, agrees check, bind func(src *stream, batch, n int) program, batch, n int) {
		name, size := fmt.Sprint(job, "/", n), fmt.Sprint(n, " points")
		if batch > 1 {
			name, size = name+"/batched", fmt.Sprint(batch, " of ", size)
		}
		t := twin{jax, job, []int{batch, n}, 1, agrees}
		rows = append(rows, s.besideTwin(name, size, 0.7, t, func(src *stream) program { return bind(src, batch, n) }))
	}
	const batchPoints = 1 << 18
	for _, n := range []int{64, 1024, 1 << 14, 1 << 17, 1 << 20, 1000, 97, 10007} {
		add("fft/f64", inDouble, s.fourier64, 1, n)
		if n <= 1<<14 {
			add("fft/f64", inDouble, s.fourier64, batchPoints/n, n)
		}
	}
	add("fft/f32", inSingle, s.fourier32, batchPoints/1024, 1024)
	add("fft/f32", inSingle, s.fourier32, 1, 1<<17)
	add("fft/real", inDouble, s.fourierReal, 1, 1<<17)
	return rows
}

func (s *Suite) fourier64(src *stream, batch, n int) program {
	var c routinesgen.Fourier64Call
	re, im := drawMatrix[f64](src, 1, batch, n), drawMatrix[f64](src, 1, batch, n)
	return program{func() error { return c.Run(s.ctx, re, im) }, func() []f64 { return widen(c.Terms.Re.Data, c.Terms.Im.Data) }}
}

func (s *Suite) fourier32(src *stream, batch, n int) program {
	var c routinesgen.Fourier32Call
	re, im := drawMatrix[f32](src, 1, batch, n), drawMatrix[f32](src, 1, batch, n)
	return program{func() error { return c.Run(s.ctx, re, im) }, func() []f64 { return widen(c.Terms.Re.Data, c.Terms.Im.Data) }}
}

func (s *Suite) fourierReal(src *stream, batch, n int) program {
	var c routinesgen.FourierRealCall
	x := drawMatrix[f64](src, 1, batch, n)
	return program{func() error { return c.Run(s.ctx, x) }, func() []f64 { return widen(c.Terms.Re.Data, c.Terms.Im.Data) }}
}

func (s *Suite) sortRows() []contest.Row {
	const n = 1_000_000
	row := func(name string, bind func(*stream) program) contest.Row {
		return s.besideTwin(name, "1,000,000", 0.5, twin{numPy, name, []int{n}, 1, exactly}, bind)
	}
	return []contest.Row{
		row("sort/f64", func(src *stream) program {
			c, x := new(workloadsgen.SortCall), draw[f64](src, 1, n)
			return program{func() error { return c.Run(s.ctx, x) }, func() []f64 { return c.Sorted }}
		}),
		row("sort/f32", func(src *stream) program {
			c, x := new(routinesgen.Sort32Call), draw[f32](src, 1, n)
			return program{func() error { return c.Run(s.ctx, x) }, func() []f64 { return widen(c.Sorted) }}
		}),
	}
}

func (s *Suite) convRows() (rows []contest.Row) {
	const images, side = 8, 56
	for _, window := range []int{3, 1} {
		for _, channels := range []int{16, 32, 64, 128} {
			name, size := fmt.Sprintf("conv/%dx%[1]d/%d", window, channels), fmt.Sprintf("%d images of %d×%[2]d×%d", images, side, channels)
			t := twin{onnxRuntime, "conv", []int{images, side, channels, window}, 1, inSingle}
			rows = append(rows, s.besideTwin(name, size, 0.8, t, func(src *stream) program {
				return s.conv(src.dense(1, images, side, side, channels), src.dense(1, window, window, channels, channels))
			}))
		}
	}
	return rows
}

func (s *Suite) conv(x, kernel tensor.Dense[f32]) program {
	if kernel.Shape[0] == 1 {
		var c routinesgen.Conv1Call
		return program{func() error { return c.Run(s.ctx, x, kernel) }, func() []f64 { return widen(c.Y.Data) }}
	}
	var c routinesgen.Conv3Call
	return program{func() error { return c.Run(s.ctx, x, kernel) }, func() []f64 { return widen(c.Y.Data) }}
}

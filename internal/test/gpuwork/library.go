package gpuwork

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/internal/test/gpufit"
)

// Library returns the library's kernels, each at shapes that take different schedules.
func Library() []Work { return slices.Concat(factorisations(), transforms()) }

// factorisations are each of one large matrix and of many small ones. Vectors whose signs are not defined are made positive.
func factorisations() (all []Work) {
	definite := func(d *draw, shape []int) arrays { return arrays{gpufit.Definite(d.seed(), shape...)} }
	system := func(d *draw, shape []int) arrays { return append(definite(d, shape), d.within(1, shape...)) }
	for _, f := range []struct {
		name  string
		apply func(a []aot.Array) []aot.Array
		args  func(d *draw, shape []int) arrays
		order int // of the large matrix
	}{
		{"Cholesky", func(a []aot.Array) []aot.Array { return []aot.Array{linalg.Cholesky(a[0])} }, definite, 2048},
		{"SolveLower", func(a []aot.Array) []aot.Array { return []aot.Array{linalg.SolveLower(a[0], a[1])} }, system, 2048},
		{"LogDet", func(a []aot.Array) []aot.Array { return list(linalg.LogDet(a[0])) }, one, 2048},
		{"QR", func(a []aot.Array) []aot.Array { return list(linalg.QR(a[0])) }, one, 1024},
		{"Eigh", func(a []aot.Array) []aot.Array {
			values, vectors := linalg.Eigh(a[0])
			return list(values, vectors.Abs())
		}, definite, 1024},
		{"SVD", func(a []aot.Array) []aot.Array {
			u, s, vt := linalg.SVD(a[0])
			return list(u.Abs(), s, vt.Abs())
		}, one, 1024},
	} {
		signature := func(shape string) string {
			if len(f.args(new(draw), []int{1, 1})) == 1 {
				return "a[0]:f64" + shape
			}
			return "a[0]:f64" + shape + " a[1]:f64" + shape
		}
		large := blocked
		switch f.name {
		case "SVD":
			large = blockedBut(gpufit.FewLaunches, "two QRs and each sweep launch a few times for each 16 columns, which comes to more than one for each")
			large.Static = true // twice the size would take two minutes to sample
		case "LogDet":
			large = blockedBut(gpufit.Parallel, "one block searches each column for its pivot")
		}
		mapped := func(a []aot.Array) []aot.Array { return aot.Vmap(a, f.apply) }
		all = append(all, Work{
			Name: f.name + "/large", Trace: tracer(signature("[n,n]"), f.apply), Real: []int{f.order}, Tiny: []int{9}, fit: large,
			args: func(d *draw, s []int) arrays { return f.args(d, []int{s[0], s[0]}) },
		}, Work{
			Name: f.name + "/batched", Trace: tracer(signature("[b,n,n]"), mapped), Real: []int{40_000, 8}, Tiny: []int{3, 4},
			args: func(d *draw, s []int) arrays { return f.args(d, []int{s[0], s[1], s[1]}) },
		})
	}
	return append(all, Work{Name: "QR/tall", Trace: tracer("a:f64[m,n]", linalg.QR), Real: []int{100_000, 32}, Tiny: []int{70, 3}, args: one})
}

func list(xs ...aot.Array) []aot.Array { return xs }

func transforms() []Work {
	forward := tracer("x.Re:f32[b,n] x.Im:f32[b,n]", fft.Forward)
	long := func(d *draw, s []int) arrays { return arrays{d.within(1, 1, s[0]), d.within(1, 1, s[0])} }
	conv := func(x, kernel aot.Array) aot.Array { return nn.Conv(x, kernel, nn.Window{Same: true}) }
	const images = "x:f32[n,h,w,c] kernel:f32[3,3,c,k]"
	imagesOf := func(d *draw, s []int) arrays {
		return arrays{d.within(1, s[0], s[1], s[1], s[2]), d.within(0.1, 3, 3, s[2], s[3])}
	}
	return []Work{
		{Name: "FFT/long", Trace: forward, Real: []int{1 << 22}, Tiny: []int{256}, args: long},
		{Name: "FFT/prime", Trace: forward, Real: []int{1_000_003}, Tiny: []int{37}, args: long, fit: gpufit.Case{Larger: 4_000_037}},
		{
			Name: "FFT/batched", Trace: forward, Real: []int{4096, 1000}, Tiny: []int{3, 20},
			args: func(d *draw, s []int) arrays { return arrays{d.within(1, s...), d.within(1, s...)} },
		}, {
			Name: "SortRows/batched", Trace: tracer("x:f32[b,n]", func(x aot.Array) aot.Array { return x.Sort(1) }),
			Real: []int{10_000, 100}, Tiny: []int{3, 37}, args: one,
		},
		{Name: "Conv/deep", Trace: tracer(images, conv), Real: []int{32, 56, 64, 64}, Tiny: []int{2, 5, 4, 3}, args: imagesOf},
		{Name: "Conv/shallow", Trace: tracer(images, conv), Real: []int{32, 224, 3, 16}, Tiny: []int{1, 9, 3, 2}, args: imagesOf},
		{
			Name: "ConvGradient/deep", Real: []int{32, 56, 64, 64}, Tiny: []int{2, 5, 4, 3}, args: imagesOf,
			Trace: tracer(images, func(x, kernel aot.Array) []aot.Array {
				return aot.Grad(list(x, kernel), func(p []aot.Array) aot.Array { return conv(p[0], p[1]).Square().Sum() })
			}),
		},
	}
}

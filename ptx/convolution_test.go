package ptx_test

import (
	"fmt"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
)

// A convolution is of square images, with a square kernel.
type convolution struct {
	nn.Window
	side, in, taps, out int
	static              bool // all but the number of images
}

func (c convolution) kernel() []int { return []int{c.taps, c.taps, c.in / max(c.Groups, 1), c.out} }

func (c convolution) signature() string {
	if c.static {
		return fmt.Sprintf("x:f32[n,%d,%[1]d,%d] kernel:f32[%d,%[3]d,%d,%d]", c.side, c.in, c.taps, c.kernel()[2], c.out)
	}
	return "x:f32[n,h,w,c] kernel:f32[u,v,c,o]"
}

func (c convolution) loss(x, kernel aot.Array) aot.Array {
	return nn.Conv(x, kernel, c.Window).Square().Sum()
}

func (c convolution) gradients(x, kernel aot.Array) (aot.Array, [2]aot.Array) {
	return aot.ValueAndGrad([2]aot.Array{x, kernel}, func(a [2]aot.Array) aot.Array { return c.loss(a[0], a[1]) })
}

var convolutions = []convolution{
	{nn.Window{Same: true}, 32, 3, 3, 64, true},
	{nn.Window{Stride: []int{2, 2}, Groups: 2}, 33, 32, 3, 48, true},
	{nn.Window{Same: true}, 32, 64, 3, 64, false},
	{nn.Window{Same: true, Stride: []int{2, 2}}, 64, 3, 7, 64, true},
	{nn.Window{Dilation: []int{2, 3}}, 32, 24, 3, 40, true},
	{nn.Window{}, 28, 1, 5, 6, true},
	{nn.Window{Same: true}, 32, 16, 3, 1, true},
	{nn.Window{Same: true, Groups: 32}, 32, 32, 3, 32, true},
	{nn.Window{Same: true, Groups: 8}, 32, 32, 3, 32, true},
	{nn.Window{Stride: []int{2, 2}}, 32, 64, 1, 128, true},
	{nn.Window{Stride: []int{4, 4}}, 64, 3, 4, 96, true},
}

func TestConvolutionsAndTheirGradients(t *testing.T) {
	for _, c := range convolutions[:testkit.Amount(2, len(convolutions))] {
		c.side = 9
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, c.signature(), c.gradients)
			p.Archs = nil // the next test assembles them
			for _, images := range []int{0, 2} {
				expectInterpreted(t, p, 1e-5, testkit.Random(1, images, c.side, c.side, c.in), testkit.Random(2, c.kernel()...))
			}
		})
	}
}

func TestConvolutionsAreFit(t *testing.T) {
	for i, c := range convolutions[:testkit.Amount(1, len(convolutions))] {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, c.signature(), c.gradients)
			p.Archs = p.Archs[i%len(p.Archs):][:1]
			gpufit.Check(t, p, gpufit.Case{Size: 128, Larger: 256, Args: func(n int) []gpufit.Array {
				return []gpufit.Array{gpufit.Random(1, n, c.side, c.side, c.in), gpufit.Random(2, c.kernel()...)}
			}})
		})
	}
}

func TestAConvolutionStoresNoPatches(t *testing.T) {
	cases := []convolution{{nn.Window{}, 12, 4, 5, 1, true}, {nn.Window{}, 12, 4, 5, 2, false}, {nn.Window{Groups: 2}, 12, 4, 5, 2, true}}
	for _, c := range cases[:testkit.Amount(1, len(cases))] {
		p := testkit.Trace(t, c.signature(), func(x, kernel aot.Array) aot.Array {
			return aot.Grad(kernel, func(kernel aot.Array) aot.Array { return c.loss(x, kernel) })
		})
		p.Archs = nil
		used := func(images int) int {
			expectInterpreted(t, p, 1e-5, testkit.Random(1, images, c.side, c.side, c.in), testkit.Random(2, c.kernel()...))
			return int(p.GPU().Driver.Used())
		}
		places, one := c.side-c.taps+1, used(1)
		if each, patches := (used(3)-one)/2, 4*places*places*c.taps*c.taps*c.in; each > patches/2 {
			t.Errorf("%v: each image takes %d bytes, and its patches have %d", c, each, patches)
		}
	}
}

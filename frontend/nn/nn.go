// Package nn holds convolution and pooling.
//
// An input is [batch, space..., channels], with one to three axes of space. A window that is not padded
// and is longer than its input gives an empty result.
package nn

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Conv slides a kernel of shape [space..., in/Groups, out] over x, and returns the sum of products at each place.
// The kernel is not flipped. With groups, each run of out/Groups results sees only its own run of in/Groups channels.
func Conv(x, kernel aot.Array, w Window) aot.Array {
	space, groups := needInput("Conv", x), w.groups("Conv")
	if kernel.Rank() != x.Rank() || kernel.DType() != x.DType() {
		remedy := "a kernel is [space..., in/Groups, out], with as many axes of space as the input: add those that it lacks with Unsqueeze"
		if kernel.Rank() == x.Rank() {
			remedy = advice.Convert(common.TypeOf(kernel), ir.DType(x.DType()))
		}
		common.Refuse(remedy, "Conv: cannot convolve %s with %s", x, kernel)
	}
	if slices.ContainsFunc(ir.Range(0, space), func(axis int) bool { n, static := kernel.Dim(axis).Static(); return static && n == 0 }) {
		common.Refuse("give it at least one element along each", "Conv: the kernel %s has an empty axis of space", kernel)
	}
	in, out, each := kernel.Dim(-2), kernel.Dim(-1), kernel.Dim(-1).Div(groups)
	if x.Dim(-1) != in.Mul(groups) || out != each.Mul(groups) {
		common.Refuse(channelsRemedy(x, kernel, groups), "Conv: cannot convolve %s with %s in %d groups", x, kernel, groups)
	}
	patches := w.patches("Conv", x, kernel.Shape()[:space], 0)
	places, taps := patches.Shape()[:1+space], kernel.Shape()[:space]
	result := slices.Concat(places, []aot.Size{out})
	// A matrix has a row for each place, and a column for each tap and channel.
	rows, terms := product(x.Graph(), places), product(x.Graph(), taps).Mul(in)
	if groups == 1 {
		return patches.Reshape(rows, terms).Dot(kernel.Reshape(terms, out)).Reshape(result...)
	}
	patches = patches.Reshape(slices.Concat(places, taps, []aot.Size{groups, in})...)
	kernel = kernel.Reshape(slices.Concat(taps, []aot.Size{in, groups, each})...)
	if n, static := in.Static(); static && n == 1 { // each channel by itself is too little for a matrix
		return patches.Mul(kernel.Squeeze(space)).Sum(ir.Range(1+space, 1+2*space)...).Reshape(result...)
	}
	left, right := toFront(patches, 1+2*space).Reshape(groups, rows, terms), toFront(kernel, 1+space).Reshape(groups, terms, each)
	return left.Dot(right).Transpose(1, 0, 2).Reshape(result...)
}

// channelsRemedy looks for the channels where PyTorch has them: [batch, channels, space...] and [out, in/Groups, space...].
func channelsRemedy(x, kernel aot.Array, groups int) string {
	space := ir.Range(2, x.Rank())
	moveInput := "the channels come last: give the input " + advice.Transpose(slices.Concat([]int{0}, space, []int{1})...)
	moveKernel := "a kernel is [space..., in/Groups, out]: give it " + advice.Transpose(append(space, 1, 0)...)
	switch {
	case x.Dim(-1) == kernel.Dim(-2).Mul(groups): // so it is the results that do not divide
	case x.Dim(1) == kernel.Dim(1).Mul(groups) && x.Rank() > 3:
		return advice.Or(moveInput, moveKernel)
	case x.Dim(1) == kernel.Dim(-2).Mul(groups):
		return moveInput
	case x.Dim(-1) == kernel.Dim(1).Mul(groups):
		return moveKernel
	}
	return fmt.Sprintf("the input needs %d times the kernel's channels, and the kernel a multiple of %[1]d results; "+
		"write sizes that are bound at run time so in the //aotc:export line, as in %[1]d*c with a parameter c aot.Dim", groups)
}

// MaxPool returns the largest element in each window of the given size, for each channel. Padding is never the largest,
// and ties share the derivative. As for Conv, windows overlap unless the stride is at least the size.
func MaxPool(x aot.Array, size []int, w Window) aot.Array {
	taps := poolSize("MaxPool", x, size, w)
	return w.patches("MaxPool", x, taps, x.Graph().Zeros(x.DType(), 0).Max()).Max(tapAxes(x)...)
}

// MeanPool returns the average of each window. Padding is not counted.
func MeanPool(x aot.Array, size []int, w Window) aot.Array {
	taps := poolSize("MeanPool", x, size, w)
	common.NeedFloats("MeanPool", x.DType())
	sums := func(x aot.Array) aot.Array { return w.patches("MeanPool", x, taps, 0).Sum(tapAxes(x)...) }
	if !w.Same {
		return sums(x).Div(product(x.Graph(), taps))
	}
	return sums(x).Div(sums(x.Graph().Ones(x.DType(), slices.Concat([]aot.Size{1}, x.Shape()[1:x.Rank()-1], []aot.Size{1})...)))
}

// needInput returns the number of x's axes of space.
func needInput(name string, x aot.Array) int {
	if x.Rank() < 3 || x.Rank() > 5 || x.DType() == aot.Bool {
		remedy := "add a batch with Unsqueeze(0), and a channel with Unsqueeze(-1)"
		if x.Rank() > 5 {
			remedy = "use aot.Vmap for a further axis"
		} else if x.Rank() >= 3 {
			remedy = advice.Domain(ir.Bool, ir.Floats)
		}
		common.Refuse(remedy, "%s: needs numbers in [batch, space..., channels], with one to three axes of space, not %s", name, x)
	}
	return x.Rank() - 2
}

func poolSize(name string, x aot.Array, size []int, w Window) []aot.Size {
	space := needInput(name, x)
	w.groups(name) // each channel is pooled by itself, so any number of groups gives the same
	if size == nil {
		size = []int{}
	}
	return ir.Map(perAxis(name, "size", size, space), func(n int) aot.Size { return n })
}

// tapAxes returns the axes of x's patches that run within a window.
func tapAxes(x aot.Array) []int { return ir.Range(x.Rank()-1, 2*x.Rank()-3) }

func product(g *aot.Graph, sizes []aot.Size) aot.Dim {
	total := common.Tracer.Dim(g, ir.Int(1))
	for _, n := range sizes {
		total = total.Mul(n)
	}
	return total
}

func toFront(x aot.Array, axis int) aot.Array {
	return x.Transpose(append([]int{axis}, ir.OtherAxes(x.Rank(), []int{axis})...)...)
}

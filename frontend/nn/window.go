package nn

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Window says where a kernel or a pool is applied. Its zero value means at every place where it fits.
type Window struct {
	// Stride is the distance between windows along each axis of space, and Dilation that between the elements of one. Nil means 1 on every axis.
	Stride, Dilation []int
	// Same pads the input as JAX's "SAME" does, so that an axis of n gives n/Stride results, rounded up. Any odd element of padding goes at the end.
	Same bool
	// Groups is the number of groups of channels that Conv keeps apart. 0 means 1.
	Groups int
}

// largestSetting keeps a size that is computed from a stride or a dilation far from overflow.
const largestSetting = 1 << 24

// perAxis returns a setting for each axis of space.
func perAxis(name, what string, setting []int, space int) []int {
	if setting == nil {
		return slices.Repeat([]int{1}, space)
	}
	if len(setting) != space || slices.Min(setting) < 1 || slices.Max(setting) > largestSetting {
		common.Refuse(fmt.Sprintf("give a number from 1 to %d for each axis of space", largestSetting), "%s: the %s %v does not suit %d axes of space", name, what, setting, space)
	}
	return setting
}

func (w Window) groups(name string) int {
	if w.Groups < 0 {
		common.Refuse("give the number of groups, or 0 for one", "%s: cannot have %d groups", name, w.Groups)
	}
	return max(w.Groups, 1)
}

// An axis is how the windows lie along one axis of space.
type axis struct{ count, taps, stride, dilation, before, after ir.Size }

func (w Window) along(n, taps ir.Size, stride, dilation int) axis {
	a, none := axis{taps: taps, stride: ir.Int(stride), dilation: ir.Int(dilation)}, ir.Size{}
	span := taps.Sub(ir.Int(1)).Mul(a.dilation).Add(ir.Int(1))
	if !w.Same {
		a.count = n.Sub(span).Add(a.stride).Max(none).Div(a.stride)
		return a
	}
	a.count = n.CeilDiv(a.stride)
	padding := a.count.Sub(ir.Int(1)).Mul(a.stride).Add(span).Sub(n).Max(none)
	a.before = padding.Div(ir.Int(2))
	a.after = padding.Sub(a.before)
	return a
}

// patches returns the windows of x as [batch, places..., taps..., channels], with the given value as padding. They are a view, and not a copy.
func (w Window) patches(name string, x aot.Array, taps []aot.Size, padding aot.Operand) aot.Array {
	g, space, t := x.Graph(), len(taps), common.Tracer
	strides, dilations := perAxis(name, "stride", w.Stride, space), perAxis(name, "dilation", w.Dilation, space)
	axes := ir.Map(ir.Range(0, space), func(i int) axis {
		length := t.Size(product(g, taps[i:i+1]))
		t.Require(g, ir.Int(1), length, "the length of a kernel")
		return w.along(t.Size(x.Dim(1+i)), length, strides[i], dilations[i])
	})
	pad := func(x aot.Array) aot.Array {
		for i, a := range axes {
			x = x.Pad(1+i, t.Dim(g, a.before), t.Dim(g, a.after))
		}
		return x
	}
	if value, given := padding.(aot.Array); given && w.Same {
		x = aot.Where(pad(g.Ones(aot.Bool, x.Shape()...)), pad(x), value)
	} else {
		x = pad(x)
	}
	b, v := t.Builder(g), t.Values(g, []aot.Array{x})[0]
	order := []int{0}
	for i, a := range axes {
		v, order = b.Window(v, 1+2*i, a.count, a.taps, a.stride, a.dilation), append(order, 1+2*i)
	}
	order = slices.Concat(order, ir.Map(order[1:], func(place int) int { return place + 1 }), []int{1 + 2*space})
	return t.Arrays(g, []*ir.Value{v})[0].Transpose(order...)
}

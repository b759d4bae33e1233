package hlo

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

func (s site) dot() value { return s.dotInOrder(ir.Range(0, len(s.op.Results[0].Type.Shape))) }

// dotInOrder gives the result's axes in some order.
func (s site) dotInOrder(order []int) value {
	x, y := s.factors()
	left, right := ir.Range(0, x.Rank()), ir.Range(x.Rank(), x.Rank()+y.Rank())
	batch, summed := s.axes("lhs_batching_dimensions"), s.axes("lhs_contracting_dimensions")
	shared := slices.Concat(batch, summed)
	for i, axis := range slices.Concat(s.axes("rhs_batching_dimensions"), s.axes("rhs_contracting_dimensions")) {
		right[axis] = shared[i]
	}
	result := pick(slices.Concat(batch, without(left, shared), without(right, shared)), order)
	return s.convert(s.contract(labelled{x, left}, labelled{y, right}, result), s.resultType())
}

// factors returns a product's operands in the type of its result, or as integers if that is bool.
func (s site) factors() (x, y value) {
	t := s.resultType()
	if t.part == ir.Bool {
		t.part = ir.I64
	}
	return s.convert(s.args[0], t), s.convert(s.args[1], t)
}

// contract multiplies x by y, and sums over the labels that the result lacks, as einsum does.
// Axes are merged in the order that they have in memory, so that most operands need no copy.
func (e emitter) contract(x, y labelled, result []int) value {
	shared := among(x.labels, y.labels)
	batch, k, m, n := among(shared, result), without(shared, result), without(x.labels, shared), without(y.labels, shared)
	if len(m) > 0 && len(n) > 0 && slices.Contains(m, result[len(result)-1]) && slices.Contains(n, without(result, batch)[0]) {
		return e.contract(y, x, result) // which needs no transpose afterwards
	}
	matrices := func(v labelled, rows, columns []int, shape ir.Shape) value {
		turned := len(rows) > 0 && len(columns) > 0 && v.axis(columns[0]) < v.axis(rows[0])
		if turned {
			rows, columns, shape = columns, rows, ir.Shape{shape[1], shape[0]}
		}
		merged := e.reshapeParts(e.arrange(v, slices.Concat(batch, rows, columns)), slices.Concat(x.sizesOf(batch), shape))
		if turned {
			return merged.each(func(v *ir.Value) *ir.Value { return e.MoveAxis(v, len(batch), len(batch)+1) })
		}
		return merged
	}
	rows, terms, columns := x.sizesOf(m).Elements(), x.sizesOf(k).Elements(), y.sizesOf(n).Elements()
	product := e.bilinear(matrices(x, m, k, ir.Shape{rows, terms}), matrices(y, k, n, ir.Shape{terms, columns}), e.Dot)
	product = e.reshapeParts(product, slices.Concat(x.sizesOf(batch), x.sizesOf(m), y.sizesOf(n)))
	return e.arrange(labelled{product, slices.Concat(batch, m, n)}, result)
}

// sumOfProducts is contract with no Dot, for a y whose labels x has too, but for some of size 1.
func (e emitter) sumOfProducts(x, y labelled, result []int) value {
	summed := ir.Map(without(x.labels, result), x.axis)
	sums := e.times(x.value, e.spread(y, x.labels, x.Shape)).each(func(v *ir.Value) *ir.Value { return e.Reduce(ir.Add, v, summed) })
	return e.arrange(labelled{sums, among(x.labels, result)}, result)
}

// split makes two axes of one. The first, of the given size, gets a new label.
func (e emitter) split(x labelled, label, newLabel int, size ir.Size) labelled {
	axis := x.axis(label)
	shape := slices.Insert(x.Shape.With(axis, x.Shape[axis].Div(size)), axis, size)
	return labelled{e.reshapeParts(x.value, shape), slices.Insert(slices.Clone(x.labels), axis, newLabel)}
}

// convolution multiplies a view of the input's windows by the kernel, as nn.Conv does. JAX writes a convolution's gradients as
// convolutions too, in which the batch and the channels change places.
func (s site) convolution() value {
	const out, group = -1, -2 // labels. The input's axes have their numbers, and the kernel's those that they are paired with
	x, kernel := s.factors()
	rank, space, kernelSpace := x.Rank(), s.axes("input_spatial_dimensions"), s.axes("kernel_spatial_dimensions")
	batch, channel := s.number("input_batch_dimension"), s.number("input_feature_dimension")

	windows, kernelLabels, resultLabels := slices.Repeat([]window{noWindow}, rank), make([]int, rank), make([]int, rank)
	kernelLabels[s.number("kernel_input_feature_dimension")], kernelLabels[s.number("kernel_output_feature_dimension")] = channel, out
	resultLabels[s.number("output_batch_dimension")], resultLabels[s.number("output_feature_dimension")] = batch, out
	for i, w := range s.kernelWindows(kernel.Shape.Pick(kernelSpace)) {
		windows[space[i]], kernelLabels[kernelSpace[i]], resultLabels[s.axes("output_spatial_dimensions")[i]] = w, rank+space[i], space[i]
		if s.numbers("window_reversal")[i] != 0 {
			kernel = s.reverse(kernel, kernelSpace[i:i+1])
		}
	}
	p, k := s.patches(x, s.filled(x, 0), windows), labelled{kernel, kernelLabels}
	paired := among(k.labels, append(slices.Clip(p.labels), out)) // a window of one element has no axis
	k = labelled{s.arrange(k, paired), paired}

	grouped, groups := channel, s.number("feature_group_count")
	if groups == 1 {
		grouped, groups = batch, s.number("batch_group_count")
	}
	if groups == 1 {
		return s.convert(s.contract(p, k, resultLabels), s.resultType())
	}
	p, k = s.split(p, grouped, group, ir.Int(groups)), s.split(k, out, group, ir.Int(groups))
	multiply := s.contract
	if k.Shape[k.axis(out)].Is(1) { // one result for each group is too little for a matrix
		multiply = s.sumOfProducts
	}
	axis := slices.Index(resultLabels, out)
	y := multiply(p, k, slices.Insert(resultLabels, axis, group))
	return s.convert(s.reshapeParts(y, slices.Concat(y.Shape[:axis], ir.Shape{y.Shape[axis : axis+2].Elements()}, y.Shape[axis+2:])), s.resultType())
}

func (s site) kernelWindows(lengths ir.Shape) []window {
	var edges ir.Shape
	if len(s.args) > 2 {
		edges = s.shapeIn(s.args[2])
	} else {
		edges = s.sizes("padding")
	}
	return windowsOf(lengths, s.sizes("window_strides"), s.sizes("lhs_dilation"), s.sizes("rhs_dilation"), edges)
}

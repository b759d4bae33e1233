package dist

import (
	"fmt"
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/ir"
)

// A sampler is one call of Sample. Draws are made in F64, and then converted.
type sampler struct {
	name   string
	dtype  aot.DType
	shape  []aot.Size  // of the draws, without the axis of a vector
	fields []aot.Array // as F64, if the draws are scalars
}

// sampler broadcasts the shape that was asked for with those of the parameters.
func (s spec) sampler(dtype aot.DType, shape []aot.Size, parameters ...aot.Array) sampler {
	batch := commonShape(parameters...)
	asked := parameters[0].Graph().Zeros(dtype, shape...)
	for i := 1; i <= min(len(batch), asked.Rank()); i++ {
		if m, n := asked.Dim(-i), batch[len(batch)-i].(aot.Dim); m != n && !isOne(m) && !isOne(n) {
			common.Refuse(fmt.Sprintf("give the whole shape, ending in the parameters' axes: %v", slices.Concat(asked.Shape(), batch)),
				"dist.%s: cannot draw %s from parameters of the shape %v", s.name, asked, batch)
		}
	}
	return sampler{name: s.name, dtype: dtype, shape: slices.Clip(commonShape(append(slices.Clip(parameters), asked)...))}
}

func isOne(d aot.Dim) bool {
	n, known := d.Static()
	return known && n == 1
}

func (s spec) continuous(key aot.Array, dtype aot.DType, shape []aot.Size) sampler {
	fields := s.arrays(key.Graph(), aot.F64)
	draws := s.sampler(dtype, shape, fields...).needFloats()
	draws.fields = fields
	return draws
}

func (s spec) discrete(key aot.Array, dtype aot.DType, shape []aot.Size) sampler {
	fields := aot.StopGradient(s.arrays(key.Graph(), aot.F64))
	draws := s.sampler(dtype, shape, fields...)
	draws.fields = fields
	return draws
}

func (s sampler) needFloats() sampler {
	if !isFloat(s.dtype) {
		common.Refuse("the element type comes before the sizes: ask for aot.F32 or aot.F64", "dist.%s: draws floats, not %s", s.name, s.dtype)
	}
	return s
}

// isPlacing reports where a location and a scale are valid.
func isPlacing(loc, scale aot.Array) aot.Array { return loc.Abs().Lt(inf).And(isPositive(scale)) }

// placed returns standard draws, stretched and moved, as the result.
func (s sampler) placed(z, loc, scale aot.Array) aot.Array {
	return onlyIf(isPlacing(loc, scale), z.Mul(scale).Add(loc)).As(s.dtype).Clamp(-greatest(s.dtype), greatest(s.dtype))
}

// positive returns draws as the result, whose type may not make them 0 or infinite.
func (s sampler) positive(valid, x aot.Array) aot.Array {
	return onlyIf(valid, x).As(s.dtype).Clamp(least(s.dtype), greatest(s.dtype))
}

// whole returns draws that are whole numbers as the result.
func (s sampler) whole(valid, k aot.Array) aot.Array {
	if isFloat(s.dtype) {
		x := k.As(s.dtype)
		return aot.Where(valid.And(x.Lt(inf)), x, math.NaN())
	}
	beyond := map[aot.DType]float64{aot.Bool: 2, aot.I32: 1 << 31, aot.U32: 1 << 32, aot.I64: 1 << 63, aot.U64: 1 << 64}[s.dtype]
	aot.Assert(valid.BroadcastTo(s.shape...), fmt.Sprintf("dist.%s: cannot draw integers or bools, as a parameter is NaN or out of range", s.name))
	aot.Assert(k.Lt(beyond), fmt.Sprintf("dist.%s: a draw does not fit in %s", s.name, s.dtype))
	return k.As(s.dtype)
}

// uniform returns F64 draws that are strictly between 0 and 1, and symmetric about a half.
func uniform(key aot.Array, shape []aot.Size) aot.Array {
	return random.Uniform(key, aot.F64, shape...).Add(0x1p-53)
}

// places numbers the elements of a shape in order.
func places(g *aot.Graph, shape []aot.Size) aot.Array {
	return g.Iota(aot.I64, g.Zeros(aot.Bool, shape...).Reshape(-1).Dim(0)).Reshape(shape...)
}

// A stream is the random numbers of one element.
type stream struct{ key, place aot.Array }

// placeBits is how many bits of the generator's counter say the element's place. The other 20 number its draws.
const placeBits = 44

// pair returns uniform draws for a try, which is counted from 0.
func (r stream) pair(try aot.Array) (u, v aot.Array) {
	draw := func(n aot.Array) aot.Array {
		words := random.Fold(r.key, n.Shl(placeBits).Or(r.place)).As(aot.I64)
		return words.At(0).Shl(20).Or(words.At(1).Shr(12)).As(aot.F64).Add(0.5).Mul(0x1p-52)
	}
	return draw(try.Mul(2)), draw(try.Mul(2).Add(1))
}

// firstAccepted proposes a number from two uniform draws, again and again until one is accepted. It does not try at all unless wanted holds.
func (r stream) firstAccepted(wanted aot.Array, propose func(u, v aot.Array) (x, accepted aot.Array)) aot.Array {
	// Every sampler accepts more than half of its tries. One that came to the limit would have a fault, and gives NaN.
	const limit = 1000
	type state struct{ tries, x, done aot.Array }
	g := r.key.Graph()
	last := aot.While(state{g.Zeros(aot.I64), g.Zeros(aot.F64), wanted.Not()},
		func(s state) aot.Array { return s.done.Not() },
		func(s state) state {
			x, accepted := propose(r.pair(s.tries))
			return state{s.tries.Add(1), x, accepted}
		}, aot.MaxSteps(limit))
	return aot.Where(last.done, last.x, math.NaN())
}

// eachElement draws scalars of a shape, which the parameters broadcast to. Each has loops of its own, and so does not wait
// for the unluckiest of the array. A scalar parameter is captured, so that what depends only on such is done once.
func eachElement(key aot.Array, shape []aot.Size, parameters []aot.Array, draw func(r stream, parameters []aot.Array) aot.Array) aot.Array {
	varying := slices.DeleteFunc(ir.Range(0, len(parameters)), func(i int) bool { return parameters[i].Rank() == 0 })
	rows := ir.Map(varying, func(i int) aot.Array { return parameters[i].BroadcastTo(shape...).Reshape(-1) })
	return aot.Vmap(append(rows, places(key.Graph(), shape).Reshape(-1)), func(row []aot.Array) aot.Array {
		own := slices.Clone(parameters)
		for j, i := range varying {
			own[i] = row[j]
		}
		return draw(stream{key, row[len(varying)]}, own)
	}).Reshape(shape...)
}

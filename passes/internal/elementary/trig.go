package elementary

import (
	"fmt"
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// reduceAngle writes a magnitude a as quadrant π/2 + r, with |r| <= π/4. A sine and a
// cosine of one angle, as every derivative of either has, share it, and so their polynomials too.
func reduceAngle(a num, apart Apart) (quadrant num, r pair) {
	type angle struct{ *loop.Instr }
	parts := a.b.Once(angle{a.v}, func() []*loop.Instr { return angleParts(a, apart) })
	return num{a.b, parts[0]}, pair{num{a.b, parts[1]}, num{a.b, parts[2]}}
}

// angleParts returns reduceAngle's quadrant, and the two halves of its r.
func angleParts(a num, apart Apart) []*loop.Instr {
	// π/2 in three parts. The first product cancels exactly.
	parts := [3]float64{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}
	if a.dtype() == ir.F32 {
		parts = [3]float64{0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50}
	}
	n, quadrant := a.nearest(2 / math.Pi)
	second := exactProduct(n, a.c(-parts[1]))
	r := exactSum(n.fma(a.c(-parts[0]), a), second.hi)
	r.lo = n.fma(a.c(-parts[2]), r.lo.add(second.lo))

	b, huge := a.b, a.above(a.pick(0x1p13, 0x1p28)).and(a.finite())
	vars := []*loop.Instr{b.Var(quadrant.v), b.Var(r.hi.v), b.Var(r.lo.v)}
	b.If(huge.anyLane(), func(b *loop.Builder) {
		huge := num{b, huge.v}
		q, wide := reduceHugeApart(huge.choose(a, a.c(0x1p30)).as(ir.F64), apart)
		hi := wide.hi.as(a.dtype())
		for i, x := range []num{q.as(quadrant.dtype()), hi, wide.hi.sub(hi.as(ir.F64)).add(wide.lo).as(a.dtype())} {
			b.Set(vars[i], b.Apply(ir.Select, huge.v, x.v, b.Get(vars[i])))
		}
	})
	return ir.Map(vars, b.Get)
}

// reduceHugeApart is reduceHuge as a call, if it can be. That code takes LLVM several times as long as the rest of a sine.
func reduceHugeApart(a num, apart Apart) (quadrant num, r pair) {
	if apart == nil {
		return reduceHuge(a)
	}
	const results = 3 // the first takes the angle's place
	lanes := a.v.Type.Lanes
	place := func(b *loop.Builder, room *loop.Instr, i int) *loop.Instr {
		return b.Offset(room, b.Int(int64(i*lanes)))
	}
	room := a.b.Add(&loop.Instr{Kind: loop.Stack, Type: loop.Pointer(ir.F64), N: int64(results * lanes)})
	a.b.Store(room, a.v, nil)
	apart(a.b, fmt.Sprintf("reduction of %d huge angles", lanes), room, func(b *loop.Builder, room *loop.Instr) {
		quadrant, r := reduceHuge(num{b, b.Load(room, lanes, nil)})
		for i, x := range [results]*loop.Instr{b.Cast(ir.Bitcast, ir.F64, quadrant.v), r.hi.v, r.lo.v} {
			b.Store(place(b, room, i), x, nil)
		}
	})
	result := func(i int) num { return num{a.b, a.b.Load(place(a.b, room, i), lanes, nil)} }
	return result(0).bits(), pair{result(1), result(2)}
}

// reduceHuge is reduceAngle for an f64 of 2^13 or more, after Payne and Hanek. It
// multiplies the significand by the 192 bits of 2/π that matter at that exponent, in
// limbs of 32 bits. The top two bits of the product are the quadrant.
func reduceHuge(a num) (quadrant num, r pair) {
	const limbs, padding, low32 = 6, 2, 1<<32 - 1
	b := a.b
	padded := append(make([]uint32, padding), twoOverPi...)
	windows := ir.Map(ir.Range(0, len(padded)-1), func(i int) ir.Scalar { return ir.Scalar(padded[i])<<32 | ir.Scalar(padded[i+1]) })
	table := b.Add(&loop.Instr{Kind: loop.Table, Type: loop.Pointer(ir.U64), Data: windows})

	bits := a.bits().as(ir.U64)
	low, high := bits.and(bits.c(low32)), bits.right(32).and(bits.c(1<<20-1)).or(bits.c(1<<20))
	// a is its significand times 2^e, so the bits of 2/π before place e-2 add only whole turns.
	start := bits.right(52).plus(32 * padding).sub(bits.c(1075 + 2))
	word, shift := start.right(5).as(ir.I64), start.and(start.c(31))
	product := make([]num, limbs)
	carry, previous := bits.c(0), bits.c(0)
	for i := limbs - 1; i >= 0; i-- {
		window := num{b, b.Gather(table, word.plus(float64(i)).v, nil)}
		limb := window.op(ir.Shl, shift).right(32)
		p := low.mul(limb)
		sum := p.and(p.c(low32)).add(high.mul(previous)).add(carry)
		product[i], carry, previous = sum.and(sum.c(low32)).as(ir.I64), sum.right(32).add(p.right(32)), limb
	}
	quadrant = product[0].plus(1 << 29).right(30)
	fraction := pair{product[0].sub(quadrant.left(30)).float().times(0x1p-30), a.c(0)}
	for i := 1; i < limbs-1; i++ {
		fraction = fraction.add(pair{product[i].float().times(math.Ldexp(1, -30-32*i)), a.c(0)})
	}
	return quadrant, exactSum(fraction.hi, fraction.lo).mul(a.split(math.Pi/2, halfPiRest))
}

func smallSin(r pair) num {
	z := r.hi.mul(r.hi)
	return r.hi.add(z.fma(r.hi.fma(sinTail.at(z), r.lo.times(-0.5)), r.lo))
}

func smallCos(r pair) num {
	z := r.hi.mul(r.hi)
	head := z.fma(z.c(-0.5), z.c(1))
	lost := z.fma(z.c(-0.5), z.c(1).sub(head))
	return head.add(z.mul(z).fma(cosTail.at(z), r.hi.neg().fma(r.lo, lost)))
}

func hasBit(n num, bit float64) num { return n.and(n.c(bit)).is(bit) }

// sinAt returns sin(quadrant π/2 + r).
func sinAt(quadrant num, r pair) num {
	y := hasBit(quadrant, 1).choose(smallCos(r), smallSin(r))
	return hasBit(quadrant, 2).choose(y.neg(), y)
}

func sin(x num, apart Apart) num { return sinAt(reduceAngle(x.abs(), apart)).signed(x) }

func cos(x num, apart Apart) num {
	quadrant, r := reduceAngle(x.abs(), apart)
	return sinAt(quadrant.plus(1), r)
}

func tan(x num, apart Apart) num { return tanAt(reduceAngle(x.abs(), apart)).signed(x) }

func tanAt(quadrant num, r pair) num {
	s, c, odd := smallSin(r), smallCos(r), hasBit(quadrant, 1)
	return odd.choose(c.neg(), s).div(odd.choose(s, c))
}

// reduceHalfTurns is reduceAngle for the angle πx, where |x| <= 1/2.
func reduceHalfTurns(x num) (quadrant num, r pair) {
	n, quadrant := x.nearest(2)
	return quadrant, pair{x.times(2).sub(n), x.c(0)}.mul(x.split(math.Pi/2, halfPiRest))
}

func atan2(y, x num) num {
	across, up := x.abs(), y.abs()
	steep := across.op(ir.Lt, up)
	a := steep.choose(across, up).div(steep.choose(up, across))
	a = across.op(ir.Eq, up).choose(up.is(0).choose(x.c(0), x.c(1)), a) // 0/0 and Inf/Inf
	z := a.mul(a)
	angle := a.mul(z).fma(atanTail.at(z), a)
	// The answer is 0, 1 or 2 right angles, plus or minus that.
	back := x.bits().below(0)
	turns := steep.choose(x.c(1), back.choose(x.c(2), x.c(0)))
	right := x.split(math.Pi/2, halfPiRest)
	return turns.fma(right.hi, turns.fma(right.lo, steep.op(ir.Xor, back).choose(angle.neg(), angle))).signed(y)
}

// otherLeg returns √(1-x²).
func otherLeg(x num) num { return x.neg().fma(x, x.c(1)).op(ir.Sqrt) }

func asin(x num) num { return atan2(x, otherLeg(x)) }

func acos(x num) num { return atan2(otherLeg(x), x) }

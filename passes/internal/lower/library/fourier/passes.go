package fourier

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// radices are the factors that have code of their own, in the order in which they are taken out.
var radices = []int{4, 2, 3, 5}

// transformLanes transforms x, which is n vectors, with as many more to work in. Roots holds the n roots of unity.
//
// This is Stockham's form, which needs no reordering at the end. A pass takes stride interleaved signals of
// some length, and leaves stride*radix signals that are radix times shorter.
func transformLanes(x, spare, roots pair, n code.Num) {
	w := n.Writer()
	roots.passTo(spare.passTo(x.passTo(w.Serial("passes of a Fourier transform", &n)))).Body(func() {
		length, stride, inSpare := w.Var(n), w.Var(w.Int(1)), w.Var(w.Bool(false))
		either := func(second code.Num) pair { return pair{second.Choose(spare.re, x.re), second.Choose(spare.im, x.im)} }
		run := func(radix code.Num, own bool, body func(p pass)) {
			w.While(func() code.Num { return length.Get().Rem(radix).IsZero() }, func() {
				p := pass{from: either(inSpare.Get()), roots: roots, radix: radix, length: length.Get().Div(radix), stride: stride.Get()}
				// The last pass reads and writes the same places, so it can stay in x if it holds them in registers.
				inSpare.Set(inSpare.Get().Not().And(w.Bool(!own).Or(p.length.AtLeast(2))))
				p.to = either(inSpare.Get())
				body(p)
				length.Set(p.length)
				stride.Set(p.stride.Mul(radix))
			})
		}
		for _, radix := range radices {
			run(w.Int(radix), true, func(p pass) { p.inRegisters(radix) })
		}
		odd := w.Var(w.Int(slices.Max(radices)))
		w.While(func() code.Num { return length.Get().AtLeast(2) }, func() {
			odd.Add(w.Int(2))
			run(odd.Get(), false, pass.byDefinition)
		})
		w.If(inSpare.Get(), func() {
			w.For(w.Int(0), n, func(i code.Num) { vector(x, i).store(vector(spare, i).load(all(x)), all(x)) })
		})
	})
}

// vector returns the address of vector i.
func vector(x pair, i code.Num) pair { return x.move(i.Times(lanesOf(x.re))) }

// all returns the mask of a whole vector.
func all(x pair) code.Mask { return code.Mask{Lanes: lanesOf(x.re)} }

// A pass leaves signals of the given length.
type pass struct {
	from, to, roots       pair
	radix, length, stride code.Num
}

// input reads term k of the short transform for place i of a signal.
func (p pass) input(signal, i, k code.Num) pair {
	return vector(p.from, k.Mul(p.length).Add(i).Mul(p.stride).Add(signal)).load(all(p.from))
}

func (p pass) output(signal, i, k code.Num, value pair) {
	vector(p.to, i.Mul(p.radix).Add(k).Mul(p.stride).Add(signal)).store(value, all(p.to))
}

// twiddle returns the root that output k for place i is multiplied by.
func (p pass) twiddle(i, k code.Num) pair { return p.roots.at(i.Mul(k).Mul(p.stride)) }

func (p pass) inRegisters(radix int) {
	w, terms := p.radix.Writer(), ir.Range(0, radix)
	w.For(w.Int(0), p.length, func(i code.Num) {
		twiddles := ir.Map(terms[1:], func(k int) pair { return p.twiddle(i, w.Int(k)) })
		w.For(w.Int(0), p.stride, func(signal code.Num) {
			for k, y := range butterfly(ir.Map(terms, func(k int) pair { return p.input(signal, i, w.Int(k)) })) {
				if k > 0 {
					y = y.mul(twiddles[k-1])
				}
				p.output(signal, i, w.Int(k), y)
			}
		}).Short()
	})
}

// butterfly transforms 2, 4, 8 or 16 numbers, or an odd number of them.
func butterfly(x []pair) []pair {
	n := len(x)
	switch n {
	case 2:
		return []pair{x[0].add(x[1]), x[0].sub(x[1])}
	case 4:
		even, odd := butterfly([]pair{x[0], x[2]}), butterfly([]pair{x[1], x[3]})
		return []pair{even[0].add(odd[0]), even[1].add(odd[1].turned()), even[0].sub(odd[0]), even[1].sub(odd[1].turned())}
	case 8, 16:
		half := func(first int) []pair {
			return butterfly(ir.Map(ir.Range(0, n/2), func(i int) pair { return x[2*i+first] }))
		}
		even, y := half(0), make([]pair, n)
		for k, odd := range half(1) {
			odd = odd.rotated(k * 16 / n)
			y[k], y[k+n/2] = even[k].add(odd), even[k].sub(odd)
		}
		return y
	}
	// Terms j and n-j have conjugate roots, so their sum takes the cosine and their difference the sine.
	y, zero := slices.Repeat(x[:1], n), x[0].re.Like(0)
	for k := 1; k <= n/2; k++ {
		y[0] = y[0].add(x[k].add(x[n-k]))
		cosines, sines := x[0], pair{zero, zero}
		for j := 1; j <= n/2; j++ {
			cos, sin := circle(j*k%n, n)
			cosines, sines = cosines.plusScaled(x[j].add(x[n-j]), zero.Like(cos)), sines.plusScaled(x[j].sub(x[n-j]), zero.Like(sin))
		}
		y[k], y[n-k] = cosines.add(sines.turned()), cosines.sub(sines.turned())
	}
	return y
}

// rotated is x times the root for k sixteenths of a turn.
func (x pair) rotated(k int) pair {
	switch {
	case k == 0:
		return x
	case k >= 4:
		return x.turned().rotated(k - 4)
	}
	cos, sin := circle(k, 16)
	return x.mul(pair{x.re.Like(cos), x.re.Like(-sin)})
}

func (x pair) plusScaled(y pair, by code.Num) pair {
	return pair{y.re.MulAdd(by, x.re), y.im.MulAdd(by, x.im)}
}

// circle returns the cosine and sine of k nths of a turn, for the butterflies. They are written out
// because the last bit of package math's differs between processors.
func circle(k, n int) (cos, sin float64) {
	points := map[[2]int][2]float64{
		{1, 3}:  {-0.5, 0.86602540378443864676},
		{1, 5}:  {0.30901699437494742410, 0.95105651629515357212},
		{2, 5}:  {-0.80901699437494742410, 0.58778525229247312917},
		{1, 7}:  {0.62348980185873353053, 0.78183148246802980871},
		{2, 7}:  {-0.22252093395631440429, 0.97492791218182360702},
		{3, 7}:  {-0.90096886790241912624, 0.43388373911755812048},
		{1, 16}: {0.92387953251128675613, 0.38268343236508977173},
		{2, 16}: {0.70710678118654752440, 0.70710678118654752440},
		{3, 16}: {0.38268343236508977173, 0.92387953251128675613},
	}
	if 2*k > n {
		cos, sin = circle(n-k, n)
		return cos, -sin
	}
	return points[[2]int{k, n}][0], points[[2]int{k, n}][1]
}

// byDefinition is a pass for any odd radix, at the cost of its square. It pairs the terms as butterfly does.
func (p pass) byDefinition() {
	w, apart := p.radix.Writer(), p.length.Mul(p.stride)
	half, zero := p.radix.Over(2).Plus(1), p.from.re.Like(0).Splat(lanesOf(p.from.re))
	w.For(w.Int(0), p.length, func(i code.Num) {
		w.For(w.Int(0), p.stride, func(signal code.Num) {
			w.For(w.Int(0), half, func(k code.Num) {
				first, turn := p.input(signal, i, w.Int(0)), w.Var(w.Int(0))
				sums := []code.Var{w.Var(first.re), w.Var(first.im), w.Var(zero), w.Var(zero)}
				w.For(w.Int(1), half, func(j code.Num) {
					next := turn.Get().Add(k)
					turn.Set(next.Lt(p.radix).Choose(next, next.Sub(p.radix)))
					x, y, r := p.input(signal, i, j), p.input(signal, i, p.radix.Sub(j)), p.roots.at(turn.Get().Mul(apart))
					sums[0].AddProduct(x.re.Add(y.re), r.re)
					sums[1].AddProduct(x.im.Add(y.im), r.re)
					sums[2].AddProduct(y.re.Sub(x.re), r.im)
					sums[3].AddProduct(y.im.Sub(x.im), r.im)
				}).Short()
				cosines, sines := pair{sums[0].Get(), sums[1].Get()}, pair{sums[2].Get(), sums[3].Get()}.turned()
				mirror := k.IsZero().Choose(k, p.radix.Sub(k))
				p.output(signal, i, mirror, cosines.sub(sines).mul(p.twiddle(i, mirror)))
				p.output(signal, i, k, cosines.add(sines).mul(p.twiddle(i, k)))
			})
		})
	})
}

package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// rodas is Steinebach's Rodas5P, a Rosenbrock method of order 5(4) that suits stiff equations. With J the Jacobian
// of the slope f at the step's start, each of its eight stages solves a linear equation in one matrix:
//
//	(I - hγJ) k = γ (h f(t + node h, y + Σ a k) + Σ c k + d h² df/dt)
//
// There is no iteration, so a step costs the same for each element of a Vmap, and has exact derivatives.
type rodas struct{}

const rodasGamma = 0.21193756319429014

// The tables of Rodas5P, from its second stage on. The first has no a or c, and its d is γ.
var (
	rodasNodes = []float64{0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664, 1, 1, 1}
	rodasD     = []float64{-0.42387512638858027, -0.3384627126235924, 1.8046452872882734, 2.325825639765069, 0, 0, 0}
	// rodasResult weighs the stages. The last three each start from the result so far, and the very last estimates the error.
	rodasResult = []float64{-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1, 1, 1}
	rodasMiss   = []float64{0, 0, 0, 0, 0, 0, 0, 1}
	rodasA      = [][]float64{
		{3},
		{2.849394379747939, 0.45842242204463923},
		{-6.954028509809101, 2.489845061869568, -10.358996098473584},
		{2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641},
		rodasResult[:5], rodasResult[:6], rodasResult[:7],
	}
	rodasC = [][]float64{
		{-14.155112264123755},
		{-17.97296035885952, -2.859693295451294},
		{147.12150275711716, -1.41221402718213, 71.68940251302358},
		{165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306},
		{24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125, -0.6610691825249471},
		{30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783, -19.097331116725623, -28.087943162872662},
		{37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047, -40.06618937091002, -54.66780262877968, -9.48861652309627},
	}
	// rodasBends give the three coefficients of its curve.
	rodasBends = [][]float64{
		{25.948786856663858, -2.5579724845846235, 10.433815404888879, -2.3679251022685204, 0.524948541321073, 1.1241088310450404, 0.4272876194431874, -0.17202221070155493},
		{-9.91568850695171, -0.9689944594115154, 3.0438037242978453, -24.495224566215796, 20.176138334709044, 15.98066361424651, -6.789040303419874, -6.710236069923372},
		{11.419903575922262, 2.8879645146136994, 72.92137995996029, 80.12511834622643, -52.072871366152654, -59.78993625266729, -0.15582684282751913, 4.883087185713722},
	}
)

// A rosenbrock holds the tables of some stages after the first.
type rosenbrock struct {
	nodes, d []float64
	a, c     [][]float64
}

var rodasStages = rosenbrock{rodasNodes, rodasD, rodasA, rodasC}

// withMidpoint adds a stage that estimates the error of the curve at its middle, from how far its slope there is from f. A very stiff
// state ends each step right however long that is, but events and derivatives by a time need its path to be right too.
// This estimate also holds where the Jacobian is wrong, as it is in place of an infinite one.
func (r rosenbrock) withMidpoint() rosenbrock {
	var middle, lessSlope []float64
	for i, rise := range rodasResult {
		b0, b1, b2 := rodasBends[0][i], rodasBends[1][i], rodasBends[2][i]
		middle, lessSlope = append(middle, rise/2+(b0+b1/2+b2/4)/4), append(lessSlope, -rise-(b1+b2)/4)
	}
	return rosenbrock{
		slices.Concat(r.nodes, []float64{0.5}), slices.Concat(r.d, []float64{0}),
		slices.Concat(r.a, [][]float64{middle}), slices.Concat(r.c, [][]float64{lessSlope}),
	}
}

// A linearised is an equation as the start of a step sees it.
type linearised struct {
	jacobian matrix
	slope    aot.Array
	drift    *aot.Array // the slope's derivative by the part of the step, or nil if it ignores the time
}

// implicitStages returns each k of a step from y, and what else the later stages found.
func implicitStages[R any](r rosenbrock, like function, start linearised, y, h aot.Array, f func(part, y aot.Array) (aot.Array, R)) ([]aot.Array, []R) {
	solve := start.jacobian.resolvent(h.Mul(rodasGamma))
	driven := func(slope aot.Array, d aot.Operand) aot.Array {
		if start.drift != nil {
			slope = slope.Add(start.drift.Mul(d))
		}
		return slope.Mul(h.Mul(rodasGamma))
	}
	c := ir.Map(r.c, func(row []float64) []float64 { return ir.Map(row, func(c float64) float64 { return c * rodasGamma }) })
	looped := !isTiny(y) || like.f.Ops() > maxUnrolled
	return eachStage(len(r.nodes), looped, solve(driven(start.slope, rodasGamma)), func(s stage) (aot.Array, R) {
		slope, found := f(s.pick(r.nodes), y.Add(s.sum(r.a)))
		return solve(driven(slope, s.pick(r.d)).Add(s.sum(c))), found
	})
}

func (rodas) step(f slopeInStep, y, first, h aot.Array, _ tolerance) outcome {
	t, silent := f.time(h.ZerosLike()), f.silent()
	start := linearised{jacobian: jacobianAt(silent, t, y), slope: first}
	if silent.f.Reads(0) {
		_, rate := differentiate(silent, t, func(t aot.Array) aot.Array { return silent.call(t, y) })
		drift := finiteOnly(rate).Mul(h)
		start.drift = &drift
	}
	k, _ := implicitStages(rodasStages.withMidpoint(), f.function, start, y, h, func(part, y aot.Array) (aot.Array, aot.None) {
		return f.at(part, y), aot.None{}
	})
	end := y.Add(combine(rodasResult, k))
	return outcome{
		y: end, slope: f.at(h.OnesLike(), end), misses: k[len(rodasResult)-1:],
		bends:   ir.Map(rodasBends, func(weights []float64) aot.Array { return combine(weights, k) }),
		damping: aot.StopGradient(common.Largest(start.jacobian.diagonal()).Mul(h.Abs())),
	}
}

func (rodas) bendCount() int { return len(rodasBends) }

func (rodas) curve(_ aot.Array, y, _ [2]aot.Array, bends []aot.Array) func(part aot.Array) aot.Array {
	rise := y[1].Sub(y[0])
	return func(part aot.Array) aot.Array {
		bend := bends[2].Mul(part).Add(bends[1]).Mul(part).Add(bends[0])
		return bend.Mul(aot.Sub(1, part)).Add(rise).Mul(part).Add(y[0])
	}
}

// stepBack applies the method to w and the parameters' cotangents together. No rate depends on the
// latter, so their rows of the linear equations can be solved at once, and leave a weighted sum of rates.
func (rodas) stepBack(f slopeInStep, adjoint ratesInStep, y, w, h aot.Array) (change, quadrature) {
	zero := h.ZerosLike()
	first, drifts := differentiate(f.function, zero, func(part aot.Array) []rate { return adjoint(part, w) })
	for i, r := range first {
		drifts[i] = rate{finiteOnly(drifts[i].value), r.at}
	}
	start := linearised{jacobianAt(f.function, f.time(zero), y).transposed(), first[0].value, &drifts[0].value}
	k, later := implicitStages(rodasStages, f.function, start, w, h, func(part, w aot.Array) (aot.Array, []rate) {
		rates := adjoint(part, w)
		return rates[0].value, rates
	})
	result, miss := rateWeights(rodasResult), rateWeights(rodasMiss)
	coupled := [][]rate{adjoint(zero, combine(result[:len(k)], k)), adjoint(zero, combine(miss[:len(k)], k))}
	return change{w, w.Add(combine(rodasResult, k)), first[0].value, k[len(k)-1]},
		quadrature{slices.Concat([][]rate{first}, later, [][]rate{drifts}, coupled), append(result, 1, 0), append(miss, 0, 1)}
}

// rateWeights takes weights for the stages' k, where the Jacobian is 0. It returns those that make the
// same sum from their slopes and then from the drift, all times the step's length.
// The conversions round each product, which Go would otherwise fuse into its sum on some machines only.
func rateWeights(ofK []float64) []float64 {
	weights, ofDrift := slices.Clone(ofK), 0.0
	d := slices.Concat([]float64{rodasGamma}, rodasD)
	for i := range slices.Backward(ofK) {
		for later := i + 1; later < len(ofK); later++ {
			weights[i] += float64(weights[later] * rodasC[later-1][i])
		}
		weights[i] = float64(weights[i] * rodasGamma)
		ofDrift += float64(weights[i] * d[i])
	}
	return append(weights, ofDrift)
}

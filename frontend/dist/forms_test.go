package dist_test

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/ir"
)

type array = aot.Array

var inf, nan = math.Inf(1), math.NaN()

type distribution interface {
	LogProb(x aot.Operand) array
	Sample(key array, dtype aot.DType, shape ...aot.Size) array
}

// A form is one way to give a distribution's parameters, with each element of a vector as an argument of its own.
type form struct {
	name  string
	whole int // how many of the first arguments, from x on, are counts
	width int // how many arguments x takes, if it is a vector
	of    func(p []aot.Operand) distribution
}

func stack(elements ...aot.Operand) array {
	return aot.Stack(-1, ir.Map(elements, func(e aot.Operand) array { return e.(array) })...)
}

var forms = []form{
	{"Normal", 0, 0, func(p []any) distribution { return dist.Normal{Mean: p[0], Scale: p[1]} }},
	{"LogNormal", 0, 0, func(p []any) distribution { return dist.LogNormal{Mu: p[0], Sigma: p[1]} }},
	{"Laplace", 0, 0, func(p []any) distribution { return dist.Laplace{Loc: p[0], Scale: p[1]} }},
	{"Cauchy", 0, 0, func(p []any) distribution { return dist.Cauchy{Loc: p[0], Scale: p[1]} }},
	{"StudentT", 0, 0, func(p []any) distribution { return dist.StudentT{Loc: p[0], Scale: p[1], DF: p[2]} }},
	{"Uniform", 0, 0, func(p []any) distribution { return dist.Uniform{Low: p[0], High: p[1]} }},
	{"Exponential", 0, 0, func(p []any) distribution { return dist.Exponential{Rate: p[0]} }},
	{"Gamma", 0, 0, func(p []any) distribution { return dist.Gamma{Shape: p[0], Rate: p[1]} }},
	{"Beta", 0, 0, func(p []any) distribution { return dist.Beta{Alpha: p[0], Beta: p[1]} }},
	{"Dirichlet", 0, 3, func(p []any) distribution { return dist.Dirichlet{Alpha: stack(p...)} }},
	{"MultivariateNormal", 0, 2, func(p []any) distribution {
		return dist.MultivariateNormal{Mean: stack(p[:2]...), Covariance: stack(stack(p[2], p[3]), stack(p[3], p[4]))}
	}},
	{"Bernoulli Prob", 1, 0, func(p []any) distribution { return dist.Bernoulli{Prob: p[0]} }},
	{"Bernoulli Logit", 1, 0, func(p []any) distribution { return dist.Bernoulli{Logit: p[0]} }},
	{"Binomial Prob", 2, 0, func(p []any) distribution { return dist.Binomial{N: p[0], Prob: p[1]} }},
	{"Binomial Logit", 2, 0, func(p []any) distribution { return dist.Binomial{N: p[0], Logit: p[1]} }},
	{"Poisson Rate", 1, 0, func(p []any) distribution { return dist.Poisson{Rate: p[0]} }},
	{"Poisson LogRate", 1, 0, func(p []any) distribution { return dist.Poisson{LogRate: p[0]} }},
	{"NegativeBinomial Prob", 1, 0, func(p []any) distribution { return dist.NegativeBinomial{N: p[0], Prob: p[1]} }},
	{"NegativeBinomial Logit", 1, 0, func(p []any) distribution { return dist.NegativeBinomial{N: p[0], Logit: p[1]} }},
	{"NegativeBinomial Mean", 1, 0, func(p []any) distribution { return dist.NegativeBinomial{N: p[0], Mean: p[1]} }},
	{"NegativeBinomial LogMean", 1, 0, func(p []any) distribution { return dist.NegativeBinomial{N: p[0], LogMean: p[1]} }},
	{"Categorical Logits", 1, 0, func(p []any) distribution { return dist.Categorical{Logits: stack(p...)} }},
	{"Categorical Probs", 1, 0, func(p []any) distribution { return dist.Categorical{Probs: stack(p...)} }},
}

func formNamed(name string) form {
	return forms[slices.IndexFunc(forms, func(f form) bool { return f.name == name })]
}

func operands(xs []array) []aot.Operand { return ir.Map(xs, func(x array) aot.Operand { return x }) }

// logProb takes x, and then the parameters.
func (f form) logProb(args []array) array {
	if f.width > 0 {
		return f.of(operands(args[f.width:])).LogProb(stack(operands(args[:f.width])...))
	}
	return f.of(operands(args[1:])).LogProb(args[0])
}

// columns returns the first n columns of a matrix.
func columns(table array, n int) []array {
	return ir.Map(ir.Range(0, n), func(i int) array { return table.Transpose().At(i) })
}

// An elementwise function's results each depend on the same element of each argument.
type elementwise func(args []array) array

// A mode differentiates an elementwise function by one argument, and holds the others.
type mode func(f elementwise, i int) elementwise

func holding(f elementwise, args []array, i int) func(array) array {
	return func(x array) array { return f(slices.Replace(slices.Clone(args), i, i+1, x)) }
}

func forward(f elementwise, i int) elementwise {
	return func(args []array) array {
		_, slope := aot.JVP(args[i], args[i].OnesLike(), holding(f, args, i))
		return slope
	}
}

func reverse(f elementwise, i int) elementwise {
	return func(args []array) array {
		return aot.Grad(args[i], func(x array) array { return holding(f, args, i)(x).Sum() })
	}
}

// gradient differentiates by all the arguments at once.
func gradient(f elementwise, args []array) []array {
	return aot.Grad(args, func(args []array) array { return f(args).Sum() })
}

// Package model fits a drug's kinetics to its concentrations in one subject.
//
// After a lag, a dose by mouth is absorbed from the gut into the plasma. There the free drug is
// eliminated by an enzyme that saturates, and binds to a target. Binding takes seconds and
// elimination takes hours, which makes the equations stiff.
package model

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/frontend/opt"
)

//go:generate go tool aotc build

// Kinetics are the parameters that are fitted. All are positive.
type Kinetics struct {
	Lag    aot.Array `aot:"f64"` // the time from a dose until absorption starts
	Ka     aot.Array `aot:"f64"` // the rate constant of absorption
	Volume aot.Array `aot:"f64"` // the apparent volume of distribution
	Vmax   aot.Array `aot:"f64"` // the fastest that elimination can lower the concentration
	Km     aot.Array `aot:"f64"` // the concentration at which it is half as fast
}

// Binding is known beforehand, as it is measured in vitro.
type Binding struct {
	On    aot.Array `aot:"f64"`
	Off   aot.Array `aot:"f64"`
	Sites aot.Array `aot:"f64"` // the concentration of drug that is bound when the target is full
}

// Doses are in order of time.
type Doses struct {
	Time   aot.Array `aot:"f64[d]"`
	Amount aot.Array `aot:"f64[d]"`
}

// Samples are concentrations of the free drug, in order of time.
type Samples struct {
	Time          aot.Array `aot:"f64[n]"`
	Concentration aot.Array `aot:"f64[n]"`
}

// A body holds an amount of drug in the gut, and two concentrations in the plasma.
type body struct{ gut, free, bound aot.Array }

// Predict returns the concentration of free drug at each of the ascending times, and the solver's status.
//
//aotc:export times:f64[n]
func Predict(k Kinetics, b Binding, doses Doses, times aot.Array) (free, status aot.Array) {
	problem := ode.Problem[body]{
		Stiff: true,
		Slope: func(_ aot.Array, y body) body {
			absorbed := k.Ka.Mul(y.gut)
			eliminated := k.Vmax.Mul(y.free).Div(k.Km.Add(y.free))
			binding := b.On.Mul(y.free).Mul(b.Sites.Sub(y.bound)).Sub(b.Off.Mul(y.bound))
			return body{absorbed.Neg(), absorbed.Div(k.Volume).Sub(eliminated).Sub(binding), binding}
		},
		// The lag moves the stops, so its derivative is one by their times.
		Stops: doses.Time.Add(k.Lag),
		AtStop: func(i aot.Array, y body) body {
			y.gut = y.gut.Add(doses.Amount.At(i))
			return y
		},
	}
	none, start := k.Lag.ZerosLike(), aot.Minimum(doses.Time.Min(), times.Min())
	solved := ode.Solve(problem, body{none, none, none}, aot.Concat(0, start.Unsqueeze(0), times), ode.Settings{})
	return solved.Y.free.Slice(0, 1, times.Dim(0).Add(1)), solved.Status
}

// An Answer is a fit, which means nothing unless Status is opt.Converged.
type Answer struct {
	Estimate Kinetics
	// RelativeError has the standard error of each estimate's logarithm.
	RelativeError Kinetics
	Residuals     aot.Array
	Status        aot.Array
}

// Fit finds the kinetics that best explain the samples. It tells the host the residuals' root mean square at each trial.
//
// An assay's error is in proportion to the concentration, until that is as low as floor. So a residual is a
// difference of asinh(concentration/floor), which is that of logarithms well above floor, and linear below it.
//
//aotc:export floor:f64
func Fit(guess Kinetics, b Binding, doses Doses, samples Samples, floor aot.Array) Answer {
	start, kinetics := aot.Ravel(guess)
	// The unknowns are logarithms, which keeps the parameters positive.
	residuals := func(logs aot.Array) aot.Array {
		free, _ := Predict(kinetics(logs.Exp()), b, doses, samples.Time) // a solve that fails gives NaN, from which the fit backs away
		return samples.Concentration.Div(floor).Asinh().Sub(free.Div(floor).Asinh())
	}
	// The default tolerance would chase the ODE solver's own error. This one ends within a hundredth of a standard error, for up to 100 samples.
	result := opt.LeastSquares(start.Log(), opt.Settings{Tol: 1e-3}, func(logs aot.Array) aot.Array {
		r := residuals(logs)
		aot.Callback("Trial", aot.StopGradient(r).Square().Mean().Sqrt(), aot.None{})
		return r
	})
	errors := opt.Covariance(result.X, residuals).Diagonal().Sqrt()
	return Answer{kinetics(result.X.Exp()), kinetics(errors), residuals(result.X), result.Status}
}

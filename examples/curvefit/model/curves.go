package model

import "math"

// A Curve is a family of functions y(x), with parameters b1, b2 and so on.
type Curve struct {
	Name, Formula string
	Params        int
	NIST          []string // the reference problems that use it
	// Y is plain Go, which aotc translates and differentiates. As in the formula, its first parameter is b[1].
	Y func(b []float64, x float64) float64
}

// Curves lists the curves, in the order that Fit and Predict number them. Add your own here.
var Curves = []Curve{
	{"peak", "b1/b2 exp(-((x-b3)/b2)²/2)", 3, []string{"Eckerle4"}, func(b []float64, x float64) float64 {
		return b[1] / b[2] * bell((x-b[3])/(b[2]*math.Sqrt2))
	}},
	{"two-peaks", "b1 exp(-b2 x) + b3 exp(-((x-b4)/b5)²) + b6 exp(-((x-b7)/b8)²)", 8, []string{"Gauss1"}, func(b []float64, x float64) float64 {
		return b[1]*math.Exp(-b[2]*x) + b[3]*bell((x-b[4])/b[5]) + b[6]*bell((x-b[7])/b[8])
	}},
	{"saturation", "b1 (1 - exp(-b2 x))", 2, []string{"BoxBOD", "Misra1a"}, func(b []float64, x float64) float64 {
		return -b[1] * math.Expm1(-b[2]*x)
	}},
	{"sigmoid", "b1 / (1 + exp(b2 - b3 x))^(1/b4)", 4, []string{"Rat43"}, func(b []float64, x float64) float64 {
		return b[1] / math.Pow(1+math.Exp(b[2]-b[3]*x), 1/b[4])
	}},
	{"power", "b1 (b2 + x)^(-1/b3)", 3, []string{"Bennett5"}, func(b []float64, x float64) float64 {
		return b[1] * math.Pow(b[2]+x, -1/b[3])
	}},
	{"decay-over-line", "exp(-b1 x) / (b2 + b3 x)", 3, []string{"Chwirut2"}, func(b []float64, x float64) float64 {
		return math.Exp(-b[1]*x) / (b[2] + b[3]*x)
	}},
	{"two-decays", "b1 + b2 exp(-b4 x) + b3 exp(-b5 x)", 5, []string{"MGH17"}, func(b []float64, x float64) float64 {
		return b[1] + b[2]*math.Exp(-b[4]*x) + b[3]*math.Exp(-b[5]*x)
	}},
	{"three-decays", "b1 exp(-b2 x) + b3 exp(-b4 x) + b5 exp(-b6 x)", 6, []string{"Lanczos3"}, func(b []float64, x float64) float64 {
		return b[1]*math.Exp(-b[2]*x) + b[3]*math.Exp(-b[4]*x) + b[5]*math.Exp(-b[6]*x)
	}},
	{"three-cycles", "b1 + c(b2, b3, 12) + c(b5, b6, b4) + c(b8, b9, b7), with c(a, b, T) = a cos(2πx/T) + b sin(2πx/T)", 9, []string{"ENSO"}, func(b []float64, x float64) float64 {
		return b[1] + cycle(b[2], b[3], 12, x) + cycle(b[5], b[6], b[4], x) + cycle(b[8], b[9], b[7], x)
	}},
	{"enzyme", "b1 (x² + b2 x) / (x² + b3 x + b4)", 4, []string{"MGH09"}, func(b []float64, x float64) float64 {
		return b[1] * (x*x + b[2]*x) / (x*x + b[3]*x + b[4])
	}},
	{"quadratics", "(b1 + b2 x + b3 x²) / (1 + b4 x + b5 x²)", 5, []string{"Kirby2"}, func(b []float64, x float64) float64 {
		return polynomial(b[1:4], x) / (1 + x*polynomial(b[4:6], x))
	}},
	{"cubics", "(b1 + b2 x + b3 x² + b4 x³) / (1 + b5 x + b6 x² + b7 x³)", 7, []string{"Hahn1", "Thurber"}, func(b []float64, x float64) float64 {
		return polynomial(b[1:5], x) / (1 + x*polynomial(b[5:8], x))
	}},
}

func bell(z float64) float64 { return math.Exp(-z * z) }

func cycle(a, b, period, x float64) float64 {
	sin, cos := math.Sincos(2 * math.Pi * x / period)
	return a*cos + b*sin
}

// polynomial returns c[0] + c[1] x + c[2] x² and so on.
func polynomial(c []float64, x float64) (y float64) {
	for i := len(c) - 1; i >= 0; i-- {
		y = y*x + c[i]
	}
	return y
}

package opt_test

import "math"

// The problems that have numbers are from Hock and Schittkowski, "Test examples for nonlinear programming codes" (1981).
// These are the others.
const (
	outsideDisc = -1 - iota
	crossedLines
	ray
	logarithm
	repeatedCircle
	threeEquations
	slab
	linear
	dome
	hyperbola
	cubic
	entropy
	steepWall
	stuckSlacks
	twoScales
	noRoot
	narrowGap
)

// mostUnknowns and mostConstraints are the largest sizes in the collection.
const mostUnknowns, mostConstraints = 8, 6

type row = [mostConstraints]float64

func sq(x float64) float64 { return x * x }

// collection evaluates a problem. One compiled solver then serves them all.
func collection(which int, x [mostUnknowns]float64) (f float64, zero, nonNegative row) {
	x1, x2, x3, x4, x5, x6, x7, x8 := x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
	switch which {
	case 6:
		f, zero = sq(1-x1), row{10 * (x2 - x1*x1)}
	case 7:
		f, zero = math.Log(1+x1*x1)-x2, row{sq(1+x1*x1) + x2*x2 - 4}
	case 9:
		f, zero = math.Sin(math.Pi*x1/12)*math.Cos(math.Pi*x2/16), row{4*x1 - 3*x2}
	case 13:
		f, nonNegative = sq(x1-2)+x2*x2, row{(1-x1)*sq(1-x1) - x2}
	case 15:
		f, nonNegative = 100*sq(x2-x1*x1)+sq(1-x1), row{x1*x2 - 1, x1 + x2*x2}
	case 16:
		f, nonNegative = 100*sq(x2-x1*x1)+sq(1-x1), row{x1 + x2*x2, x1*x1 + x2}
	case 21:
		f, nonNegative = x1*x1/100+x2*x2-100, row{10*x1 - x2 - 10}
	case 35:
		f, nonNegative = 9-8*x1-6*x2-4*x3+2*x1*x1+2*x2*x2+x3*x3+2*x1*x2+2*x1*x3, row{3 - x1 - x2 - 2*x3}
	case 39:
		f, zero = -x1, row{x2 - x1*x1*x1 - x3*x3, x1*x1 - x2 - x4*x4}
	case 43:
		f = x1*x1 + x2*x2 + 2*x3*x3 + x4*x4 - 5*x1 - 5*x2 - 21*x3 + 7*x4
		nonNegative = row{
			8 - x1*x1 - x2*x2 - x3*x3 - x4*x4 - x1 + x2 - x3 + x4,
			10 - x1*x1 - 2*x2*x2 - x3*x3 - 2*x4*x4 + x1 + x4,
			5 - 2*x1*x1 - x2*x2 - x3*x3 - 2*x1 + x2 + x4,
		}
	case 55:
		f = x1 + 2*x2 + 4*x5 + math.Exp(x1*x4)
		zero = row{x1 + 2*x2 + 5*x5 - 6, x1 + x2 + x3 - 3, x4 + x5 + x6 - 2, x1 + x4 - 1, x2 + x5 - 2, x3 + x6 - 2}
	case 71:
		f, zero, nonNegative = x1*x4*(x1+x2+x3)+x3, row{x1*x1 + x2*x2 + x3*x3 + x4*x4 - 40}, row{x1*x2*x3*x4 - 25}
	case 100:
		f = sq(x1-10) + 5*sq(x2-12) + sq(x3*x3) + 3*sq(x4-11) + 10*sq(x5*x5*x5) + 7*x6*x6 + sq(x7*x7) - 4*x6*x7 - 10*x6 - 8*x7
		nonNegative = row{
			127 - 2*x1*x1 - 3*sq(x2*x2) - x3 - 4*x4*x4 - 5*x5,
			282 - 7*x1 - 3*x2 - 10*x3*x3 - x4 + x5,
			196 - 23*x1 - x2*x2 - 6*x6*x6 + 8*x7,
			3*x1*x2 - 4*x1*x1 - x2*x2 - 2*x3*x3 - 5*x6 + 11*x7,
		}
	case 106:
		f = x1 + x2 + x3
		nonNegative = row{
			1 - 0.0025*(x4+x6), 1 - 0.0025*(x5+x7-x4), 1 - 0.01*(x8-x5),
			x1*x6 - 833.33252*x4 - 100*x1 + 83333.333, x2*x7 - 1250*x5 - x2*x4 + 1250*x4, x3*x8 - 1250000 - x3*x5 + 2500*x5,
		}
	case outsideDisc:
		f, zero, nonNegative = x1+x2*x2, row{x1*x2 - 1}, row{1 - x1*x1 - x2*x2}
	case crossedLines:
		f, zero = x1+x2, row{x1 + x2 - 1, x1 + x2 - 2}
	case ray:
		f, nonNegative = -x1, row{x1 - x2}
	case logarithm:
		f = -math.Log(x1)
	case repeatedCircle:
		f, zero = x1+x2, row{x1*x1 + x2*x2 - 2, x1*x1 + x2*x2 - 2}
	case threeEquations:
		f, zero = x1, row{x1*x1 + x2*x2 - 2, x1 - x2, x1*x2 - 1}
	case slab:
		f, nonNegative = sq(x1-2)+x2*x2, row{x1 + x2 - 1, 1 - x1 - x2}
	case linear:
		f, nonNegative = -3*x1-5*x2, row{4 - x1, 12 - 2*x2, 18 - 3*x1 - 2*x2}
	case dome:
		f, nonNegative = -x1*x1-x2*x2, row{1 - x1*x1 - 2*x2*x2}
	case hyperbola:
		f, zero = x1*x1+x2*x2, row{x1*x2 - 1}
	case cubic:
		f = x1 * x1 * x1
	case entropy:
		f, zero = x1*math.Log(x1)+x2*math.Log(x2)+x3*math.Log(x3), row{x1 + x2 + x3 - 1}
	case steepWall:
		f, zero = x1-math.Log(x1)+x2*x2, row{x1 + x2 - 1}
	case stuckSlacks: // Wächter and Biegler's (2000) example of a start from which Newton steps alone never become feasible
		f, zero = x1, row{x1*x1 - x2 - 1, x1 - x3 - 0.5}
	case noRoot:
		f, zero = x1+x2, row{x1*x1 + x2*x2 + 1e-4}
	case narrowGap:
		f, nonNegative = x1*x1+x2*x2, row{x1 - 1, 1 - 1e-6 - x1}
	case twoScales:
		f, zero = 1e6*sq(x1-1)+1e-6*sq(x2-2000), row{x3 - x1 - x2}
	}
	return f, zero, nonNegative
}

var inf = math.Inf(1)

// An exercise is a problem of the collection with a start. A bound may be one number for all the unknowns, or nil.
type exercise struct {
	name                    string
	which                   int
	equations, inequalities int
	start, lower, upper     vector
	optimum                 float64
}

var hockSchittkowski = []exercise{
	{"6", 6, 1, 0, vector{-1.2, 1}, nil, nil, 0},
	{"7", 7, 1, 0, vector{2, 2}, nil, nil, -math.Sqrt(3)},
	{"15", 15, 0, 2, vector{-2, 1}, nil, vector{0.5, inf}, 306.5},
	{"21", 21, 0, 1, vector{-1, -1}, vector{2, -50}, vector{50}, -99.96},
	{"35", 35, 0, 1, vector{0.5, 0.5, 0.5}, vector{0}, nil, 1.0 / 9},
	{"39", 39, 2, 0, vector{2, 2, 2, 2}, nil, nil, -1},
	{"43", 43, 0, 3, vector{0, 0, 0, 0}, nil, nil, -44},
	{"71", 71, 1, 1, vector{1, 5, 5, 1}, vector{1}, vector{5}, 17.01401729},
	{"100", 100, 0, 4, vector{1, 2, 0, 4, 0, 1, 1}, nil, nil, 680.6300574},
	{
		"106", 106, 0, 6, vector{5000, 5000, 5000, 200, 350, 150, 225, 425},
		vector{100, 1000, 1000, 10, 10, 10, 10, 10}, vector{1e4, 1e4, 1e4, 1000, 1000, 1000, 1000, 1000}, 7049.248021,
	},
}

var awkward = []exercise{
	{"16, whose start is beyond a bound that makes a worse minimum", 16, 0, 2, vector{-2, 1}, vector{-0.5, -inf}, vector{0.5, 1}, 0.25},
	// It has two local minima. This is the one that is downhill from the start; the other is 19/3.
	{"55, whose equations are dependent", 55, 6, 0, vector{1, 2, 0, 0, 0, 2}, vector{0}, vector{1, inf, inf, 1, inf, inf}, 20.0 / 3},
	{"a repeated equation", repeatedCircle, 2, 0, vector{3, 0}, nil, nil, -2},
	{"more equations than unknowns", threeEquations, 3, 0, vector{3, 0.5}, nil, nil, 1},
	{"no room between inequalities", slab, 0, 2, vector{3, 3}, nil, nil, 0.5},
	{"no room within the bounds", crossedLines, 1, 0, vector{3, 3}, vector{0.5}, nil, 1},
	{"a linear program", linear, 0, 3, vector{0, 0}, vector{0}, nil, -36},
	{"only bounds", linear, 0, 0, vector{9, -9}, vector{-1}, vector{2}, -16},
	{"neither bounds nor constraints", 15, 0, 0, vector{-1.2, 1}, nil, nil, 0},
	{"no unknowns", 6, 1, 0, vector{}, nil, nil, 1},
	{"a start at a maximum", dome, 0, 1, vector{0, 0}, nil, nil, -1},
	{"a start at a maximum on the constraint", repeatedCircle, 1, 0, vector{1, 1}, nil, nil, -2},
	{"a start at an inflection", cubic, 0, 0, vector{0}, vector{-1}, vector{1}, -1},
	{"a constraint with no slope at the start", hyperbola, 1, 0, vector{0, 0}, nil, nil, 2},
	{"a start where the bounds give NaN", entropy, 1, 0, vector{0, -1, 1}, vector{0}, nil, -math.Log(3)},
	{"an unknown that its bounds fix", 71, 1, 1, vector{3, 5, 5, 1}, vector{1}, vector{1, 5, 5, 5}, 17.01401729},
	{"a first step into NaN", steepWall, 0, 0, vector{30, 1}, nil, nil, 1},
	{"a start that needs restoring", stuckSlacks, 2, 0, vector{-2, 3, 1}, vector{-inf, 0, 0}, nil, 1},
	{"curvatures that are 10¹² apart", twoScales, 1, 0, vector{0, 0, 0}, nil, nil, 0},
}

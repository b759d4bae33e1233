// Curvefit fits a curve to data by least squares, prints the parameters with their
// standard errors, and plots the data and the fit.
//
//	make example NAME=curvefit
//
// That fits a built-in sample. Then, in the folder examples, fit a CSV file with a header,
// or one of NIST's nonlinear regression files, which names its own curve and start:
//
//	go run ./curvefit -curve saturation -start 200,0.5 -x time -y level data.csv
//	go run ./curvefit Thurber.dat
//
// The flag -h lists the curves. One compiled function serves them all, and data of any size.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/aotc/aotc/examples/curvefit/model"
	"github.com/aotc/aotc/examples/curvefit/model/modelgen"
	"github.com/aotc/aotc/examples/internal/sheet"
	"github.com/aotc/aotc/frontend/opt"
)

// sample is made up: two-peaks with b = 40, 0.3, 25, 3.5, 0.6, 15, 6, 1, plus normal noise of deviation 1.
//
//go:embed sample.csv
var sample string

type options struct{ file, curve, start, x, y, plot string }

func main() {
	log.SetFlags(0)
	var o options
	curves := "the `name` of the curve to fit:"
	for _, c := range model.Curves {
		curves += fmt.Sprintf("\n  %-16s %s", c.Name, c.Formula)
	}
	flag.StringVar(&o.curve, "curve", "", curves)
	flag.StringVar(&o.start, "start", "", "a first guess at the parameters, as `b1,b2,...`")
	flag.StringVar(&o.x, "x", "x", "the CSV `column` that holds x")
	flag.StringVar(&o.y, "y", "y", "the CSV `column` that holds y")
	flag.StringVar(&o.plot, "plot", "../bin/curvefit.png", "the PNG, SVG or PDF `file` to draw, if any")
	flag.Parse()
	if o.file = flag.Arg(0); flag.NArg() > 1 {
		log.Fatal("give one file, after the flags")
	}
	if err := run(os.Stdout, o); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, o options) error {
	p, err := load(o)
	if err != nil {
		return err
	}
	a, err := fit(p)
	if err != nil {
		return err
	}
	report := fmt.Sprintf("y = %s\n\n%20s %16s\n", model.Curves[a.curve].Formula, "estimate", "standard error")
	for i, b := range a.b {
		report += fmt.Sprintf("b%-2d %16.9g %16.6g\n", i+1, b, a.stdErr[i])
	}
	report += fmt.Sprintf("\n%d points, residual standard deviation %.6g\n", len(p.x), a.deviation)
	if o.plot != "" {
		if err = draw(o, p, a); err == nil {
			report += "plotted in " + o.plot + "\n"
		}
	}
	_, printErr := io.WriteString(w, report)
	return errors.Join(err, printErr)
}

// A problem is data, the name of a curve, and a first guess at its parameters.
type problem struct {
	x, y, start []float64
	curve       string
}

// load reads the file or the sample. Flags override the curve and start that either gives.
func load(o options) (p problem, err error) {
	if o.file == "" {
		p, err = readCSV(sample, o.x, o.y)
		p.curve, p.start = "two-peaks", []float64{30, 0.2, 20, 3, 1, 10, 6.5, 1}
	} else {
		p, err = readFile(o.file, o.x, o.y)
	}
	if err != nil {
		return p, err
	}
	if o.curve != "" {
		p.curve = o.curve
	}
	if o.start != "" {
		if p.start, err = sheet.Numbers(strings.Split(o.start, ",")); err != nil {
			return p, fmt.Errorf("-start: %w", err)
		}
	}
	return p, nil
}

type answer struct {
	curve     int32
	b, stdErr []float64
	deviation float64 // of the residuals
}

// stopped explains each status of the solver but opt.Converged.
var stopped = [...]string{
	opt.IterationLimit: "it ran out of steps",
	opt.Stalled:        "it could make no progress",
	opt.NotFinite:      "the curve or its slope is not finite",
}

func fit(p problem) (answer, error) {
	curve := slices.IndexFunc(model.Curves, func(c model.Curve) bool { return c.Name == p.curve })
	if curve < 0 {
		return answer{}, fmt.Errorf("there is no curve named %q\n\tgive -curve one of those that -h lists", p.curve)
	}
	params := model.Curves[curve].Params
	if len(p.start) != params {
		return answer{}, fmt.Errorf("%s has %d parameters, and the start has %d\n\tgive -start a guess at each", p.curve, params, len(p.start))
	}
	if len(p.x) <= params {
		return answer{}, fmt.Errorf("%s needs more than %d points, and there are %d", p.curve, params, len(p.x))
	}
	result, stdErr, err := modelgen.Fit(int32(curve), p.start, p.x, p.y)
	if err != nil {
		return answer{}, err
	}
	if !result.Converged {
		return answer{}, fmt.Errorf("the fit stopped at %.6g, because %s\n\ttry another -start", result.X, stopped[result.Status])
	}
	if slices.ContainsFunc(stdErr, notFinite) {
		return answer{}, fmt.Errorf("the fit stopped at %.6g, where the data do not determine every parameter\n\ttry another -start, or a simpler curve", result.X)
	}
	return answer{int32(curve), result.X, stdErr, math.Sqrt(result.Value / float64(len(p.x)-params))}, nil
}

func notFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

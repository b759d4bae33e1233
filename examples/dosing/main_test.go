package main

import (
	"context"
	"errors"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/aotc/aotc/examples/dosing/model/modelgen"
	"github.com/aotc/aotc/frontend/ode"
)

// truth is what the sample was simulated with.
var truth = modelgen.Kinetics{Lag: 0.4, Ka: 1.2, Volume: 10, Vmax: 1, Km: 2}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "study.csv")
	check(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func theSample(t *testing.T) (study, options) {
	o := defaults()
	s, err := load("", o.columns)
	check(t, err)
	return s, o
}

func values(k modelgen.Kinetics) (all []float64) {
	for _, p := range parameters(&k) {
		all = append(all, *p.value)
	}
	return all
}

func unwatched(float64) {}

// The reference is SciPy's Radau, at a relative tolerance of 1e-12.
func TestTheModelAgainstSciPy(t *testing.T) {
	s, o := theSample(t)
	got, status, err := modelgen.Predict(truth, o.binding, s.doses, []float64{0.25, 0.5, 2, 12, 12, 13, 40, 72})
	check(t, err)
	want := []float64{0, 0.03892994242, 1.886809132, 0.2365020769, 0.2365020769, 4.473268102, 14.39616961, 0.1101638557}
	if status != ode.Done || !floats.EqualApprox(got, want, 1e-7) {
		t.Errorf("got %v and the status %d, want %v", got, status, want)
	}
}

// The standard errors are checked by the textbook's formula, with finite differences.
func TestTheFitRecoversTheSimulatedParameters(t *testing.T) {
	s, o := theSample(t)
	a, err := fit(t.Context(), s, o, unwatched)
	check(t, err)
	residuals := func(r, x []float64) {
		free, _, err := modelgen.Predict(modelgen.Kinetics{Lag: x[0], Ka: x[1], Volume: x[2], Vmax: x[3], Km: x[4]}, o.binding, s.doses, s.samples.Time)
		check(t, err)
		for i, c := range s.samples.Concentration {
			r[i] = math.Asinh(c/o.floor) - math.Asinh(free[i]/o.floor)
		}
	}
	x, n := values(a.Estimate), len(s.samples.Time)
	r, jacobian := make([]float64, n), mat.NewDense(n, len(x), nil)
	residuals(r, x)
	fd.Jacobian(jacobian, residuals, x, &fd.JacobianSettings{Formula: fd.Central, Step: 1e-3})
	var inverse mat.Dense
	inverse.Mul(jacobian.T(), jacobian)
	check(t, inverse.Inverse(&inverse))
	deviation := floats.Norm(r, 2) / math.Sqrt(float64(n-len(x)))
	for i, want := range values(truth) {
		stdErr, byDifferences := x[i]*values(a.RelativeError)[i], deviation*math.Sqrt(inverse.At(i, i))
		if !(math.Abs(x[i]-want) < 3*stdErr && stdErr < 0.1*want && math.Abs(stdErr/byDifferences-1) < 1e-3) {
			t.Errorf("parameter %d is %v ± %v; it was simulated as %v, and differences give ± %v", i, x[i], stdErr, want, byDifferences)
		}
	}
}

func TestTheReportAndThePlot(t *testing.T) {
	var out strings.Builder
	o := defaults()
	o.plot = filepath.Join(t.TempDir(), "new", "fit.png")
	check(t, run(t.Context(), &out, o))
	for _, want := range []string{"simulated", "\nvolume ", "36 samples after 4 doses", "plotted in"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &out)
		}
	}
	data, err := os.ReadFile(o.plot)
	check(t, err)
	_, err = png.Decode(strings.NewReader(string(data)))
	check(t, err)
}

func TestAFitCanBeCancelled(t *testing.T) {
	s, o := theSample(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	trials := 0
	_, err := fit(ctx, s, o, func(float64) {
		if trials++; trials == 2 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || trials != 2 {
		t.Errorf("got %v after %d trials", err, trials)
	}
}

func TestRecordsAsPeopleSaveThem(t *testing.T) {
	want := study{
		modelgen.Doses{Time: []float64{0, 12}, Amount: []float64{100, 2.5}},
		modelgen.Samples{Time: []float64{1.5, 12}, Concentration: []float64{2.25, 0.5}},
	}
	const tabs = "time\tdose\tconcentration\n0\t100\t\n1.5\t\t2.25\n12\t2.5\t0.5\n"
	for _, text := range []string{
		"time,dose,concentration\n0,100,\n1.5,,2.25\n12,2.5,0.5\n",
		"\ufeffTime;Dose;Concentration\r\n0;100;\r\n1,5;;2,25\r\n12;2,5;0,5",
		"\xff\xfe" + strings.Join(strings.Split(tabs, ""), "\x00") + "\x00",
		"Study 7\n\nid,concentration,time,dose\n1,0.5,12,.\n1,.,12,2.5\n,,,\n1,NA,6,NA\n1,2.25,1.5,0\n1,0,0,100\n",
		"time,dose,concentration\n-1,,0\n0,100,\n0,,0\n1.5, ,2.25\n12,2.5,0.5\n",
	} {
		if got, err := load(save(t, text), defaults().columns); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	const start = "time,dose,concentration\n0,100,\n"
	oneTime := start + strings.Join(slices.Repeat([]string{"2,,5\n", "2,,6\n"}, 4), "")
	for _, c := range []struct {
		text, want string
		change     func(*options)
	}{
		{text: "t,amt,dv\n", want: `no line names the columns "time", "dose" and "concentration"`},
		{text: start + ",,2\n", want: `column "time", line 3: "" is not a finite number`},
		{text: start + "1,2.5\n", want: "line 3 has 2 cells"},
		{text: start + "1,,<0.05\n", want: `line 3: "<0.05" is not a finite number`},
		{text: start + "1,,-99\n", want: "line 3 has a concentration of -99"},
		{text: start + "1,-1,\n", want: "line 3 has a dose of -1"},
		{text: start + "1,,2\n0,100,\n", want: "lines 2 and 4 both have a dose"},
		{text: start + "12,100,0\n", want: "line 3 has a dose and a concentration of 0"},
		{text: "time,dose,concentration\n1,,2\n", want: "no row has a dose"},
		{text: start + "1,,2\n", want: "needs more than 5 samples"},
		{text: oneTime, want: "do not determine every parameter"},
		{text: sample, change: func(o *options) { o.guess.Km = 0 }, want: "-km is 0"},
		{text: sample, change: func(o *options) { o.guess.Volume = 1e-320 }, want: "could not be solved"},
	} {
		var out strings.Builder
		o := defaults()
		if o.file = save(t, c.text); c.change != nil {
			c.change(&o)
		}
		if err := run(t.Context(), &out, o); err == nil || !strings.Contains(err.Error(), c.want) || out.Len() > 0 {
			t.Errorf("want %q, got %v, and the report %q", c.want, err, &out)
		}
	}
}

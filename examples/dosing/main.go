// Dosing fits a stiff model of a drug to one subject's doses and concentrations. It prints the
// parameters with their standard errors, and plots the fit and its residuals.
//
//	make example NAME=dosing
//
// That fits a simulated study. Then, in the folder examples, fit a CSV file like dosing/sample.csv:
//
//	go run ./dosing -volume 40 -km 3 study.csv
//
// Its header names three columns, and it may have others. A row has a time, and a dose, a concentration or both:
//
//	time,dose,concentration
//	0,100,
//	1,,2.31
//	12,100,0.84
//
// Rows may be in any order. A cell with no value is blank, "." or NA. Samples count only after the first dose.
// The flag -h lists the first guesses and the constants, whose defaults are in hours, mg and litres; other
// units serve if the flags and the file agree. Ctrl-C cancels the fit.
//
// A fit is a local one. Such models often have a second, in which absorption is the slower process, so look
// at the residuals, and try another -ka if they are large.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/signal"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/aotc/aotc/examples/dosing/model/modelgen"
	"github.com/aotc/aotc/examples/internal/show"
)

// sample is simulated, and its first line says with what.
//
//go:embed sample.csv
var sample string

type options struct {
	file, plot string
	columns    columns
	guess      modelgen.Kinetics
	binding    modelgen.Binding
	floor      float64
}

// A setting is a number that a flag can change.
type setting struct {
	name, meaning string
	value         *float64
}

func parameters(k *modelgen.Kinetics) []setting {
	return []setting{
		{"lag", "time until absorption starts", &k.Lag},
		{"ka", "rate constant of absorption", &k.Ka},
		{"volume", "apparent volume of distribution", &k.Volume},
		{"vmax", "fastest fall in concentration by elimination", &k.Vmax},
		{"km", "concentration at which that is halved", &k.Km},
	}
}

func (o *options) constants() []setting {
	return []setting{
		{"kon", "rate constant of binding", &o.binding.On},
		{"koff", "rate constant of unbinding", &o.binding.Off},
		{"sites", "concentration that the target can bind", &o.binding.Sites},
		{"floor", "concentration below which the assay's error stops shrinking", &o.floor},
	}
}

func defaults() options {
	return options{
		columns: columns{"time", "dose", "concentration"},
		guess:   modelgen.Kinetics{Lag: 0.2, Ka: 1, Volume: 5, Vmax: 2, Km: 5},
		binding: modelgen.Binding{On: 1000, Off: 100, Sites: 2},
		floor:   0.1,
	}
}

func main() {
	log.SetFlags(0)
	o := defaults()
	for _, s := range parameters(&o.guess) {
		flag.Float64Var(s.value, s.name, *s.value, "a first guess at the "+s.meaning)
	}
	for _, s := range o.constants() {
		flag.Float64Var(s.value, s.name, *s.value, "the "+s.meaning)
	}
	flag.StringVar(&o.columns.time, "time", o.columns.time, "the `column` of times")
	flag.StringVar(&o.columns.dose, "dose", o.columns.dose, "the `column` of amounts given")
	flag.StringVar(&o.columns.concentration, "concentration", o.columns.concentration, "the `column` of free concentrations")
	flag.StringVar(&o.plot, "plot", "../bin/dosing.png", "the PNG, SVG or PDF `file` to draw, if any")
	flag.Parse()
	if o.file = flag.Arg(0); flag.NArg() > 1 {
		log.Fatal("give one file, after the flags")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, o)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, o options) error {
	s, err := load(o.file, o.columns)
	if err != nil {
		return err
	}
	bar := show.Progress(-1)
	a, err := fit(ctx, s, o, func(rms float64) {
		bar.Describe(fmt.Sprintf("fitting: residuals %.1f%%", 100*rms))
		_ = bar.Add(1) // the fit goes on without a terminal
	})
	_ = bar.Finish()
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("the fit was interrupted: %w", context.Canceled)
	} else if err != nil {
		return err
	}
	text := report(s, a)
	if o.file == "" {
		text = "These data are simulated.\n\n" + text
	}
	if o.plot != "" {
		if err = draw(o, s, a); err == nil {
			text += "plotted in " + o.plot + "\n"
		}
	}
	_, printErr := io.WriteString(w, text)
	return errors.Join(err, printErr)
}

func report(s study, a modelgen.FitResult) string {
	estimates, spreads := parameters(&a.Estimate), parameters(&a.RelativeError)
	freedom := float64(len(a.Residuals) - len(estimates))
	t := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.975)
	text := fmt.Sprintf("%17s %15s %22s\n", "estimate", "standard error", "95% interval")
	for i, p := range estimates {
		value, spread := *p.value, *spreads[i].value
		interval := fmt.Sprintf("%#.3g to %#.3g", value/math.Exp(t*spread), value*math.Exp(t*spread))
		text += fmt.Sprintf("%-6s %#10.4g %#15.2g %22s   %s\n", p.name, value, value*spread, interval, p.meaning)
	}
	deviation := floats.Norm(a.Residuals, 2) / math.Sqrt(freedom)
	return text + fmt.Sprintf("\n%d samples after %d doses, residual standard deviation %.1f%%\n", len(a.Residuals), len(s.doses.Time), 100*deviation)
}

package main

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"

	"github.com/aotc/aotc/examples/dosing/model/modelgen"
	"github.com/aotc/aotc/examples/internal/show"
	"github.com/aotc/aotc/frontend/ode"
)

// draw plots the fit, and below it the residuals, in which a pattern shows that the model is wrong.
func draw(o options, s study, a modelgen.FitResult) error {
	above, err := plotFit(o, s, a)
	if err != nil {
		return err
	}
	residuals, err := plotter.NewScatter(show.Points(s.samples.Time, floats.ScaleTo(slices.Clone(a.Residuals), 100, a.Residuals)))
	if err != nil {
		return err
	}
	below := plot.New()
	below.Add(plotter.NewFunction(func(float64) float64 { return 0 }), residuals)
	below.X.Min, below.X.Max = above.X.Min, above.X.Max
	below.X.Label.Text, below.Y.Label.Text = o.columns.time, "residual, %"
	return show.SaveColumn(o.plot, 8*vg.Inch, 7*vg.Inch, above, below)
}

// plotFit shows the samples, the fitted curve, and a mark for each dose.
func plotFit(o options, s study, a modelgen.FitResult) (*plot.Plot, error) {
	times := floats.Span(make([]float64, 1000), s.doses.Time[0], slices.Max(s.samples.Time))
	curve, status, err := modelgen.Predict(a.Estimate, o.binding, s.doses, times)
	if err != nil {
		return nil, err
	} else if status != ode.Done {
		return nil, fmt.Errorf("the curve could not be drawn: the solver's status is %d", status)
	}
	figure, err := show.Fit(show.Points(s.samples.Time, s.samples.Concentration), show.Points(times, curve), "fit")
	if err != nil {
		return nil, err
	}
	doses, err := plotter.NewScatter(show.Points(s.doses.Time, make([]float64, len(s.doses.Time))))
	if err != nil {
		return nil, err
	}
	doses.Shape, doses.Color, doses.Radius = vgdraw.PyramidGlyph{}, color.RGBA{B: 180, A: 255}, vg.Points(4)
	figure.Add(doses)
	figure.Legend.Add("dose", doses)
	figure.Y.Label.Text = o.columns.concentration
	return figure, nil
}

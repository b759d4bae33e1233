package main

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg"

	"github.com/aotc/aotc/examples/curvefit/model/modelgen"
	"github.com/aotc/aotc/examples/internal/show"
)

// draw plots the data and the fitted curve.
func draw(o options, p problem, a answer) error {
	x := floats.Span(make([]float64, 500), slices.Min(p.x), slices.Max(p.x))
	y, err := modelgen.Predict(a.curve, a.b, x)
	if err != nil {
		return err
	}
	figure, err := show.Fit(show.Points(p.x, p.y), show.Points(x, y), "fit: "+p.curve)
	if err != nil {
		return err
	}
	figure.X.Label.Text, figure.Y.Label.Text = o.x, o.y
	figure.Legend.Left = y[0] < y[len(y)-1]
	return show.Save(o.plot, 8*vg.Inch, 5*vg.Inch, figure.Draw)
}

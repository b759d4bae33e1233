package main

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/aotc/aotc/examples/internal/show"
)

// A quantity is one panel of the plot.
type quantity struct {
	label string
	limit float64 // on its magnitude, or 0 if there is none
	of    func(record) float64
}

// draw plots the state and the force against time, with their limits.
func draw(file string, records []record) error {
	var panels []*plot.Plot
	for _, q := range []quantity{
		{"pole from upright (rad)", 0, func(r record) float64 { return r.state.Angle }},
		{"cart (m)", limits.X, func(r record) float64 { return r.state.X }},
		{"speed (m/s)", limits.V, func(r record) float64 { return r.state.V }},
		{"force (N)", limits.Force, func(r record) float64 { return r.force }},
	} {
		panel, err := q.plot(records)
		if err != nil {
			return err
		}
		panels = append(panels, panel)
	}
	panels[len(panels)-1].X.Label.Text = "time (s)"
	return show.SaveColumn(file, 8*vg.Inch, 8*vg.Inch, panels...)
}

func (q quantity) plot(records []record) (*plot.Plot, error) {
	points := make(plotter.XYs, len(records))
	for i, r := range records {
		points[i] = plotter.XY{X: float64(i) * period, Y: q.of(r)}
	}
	line, err := plotter.NewLine(points)
	if err != nil {
		return nil, err
	}
	panel := plot.New()
	panel.Y.Label.Text = q.label
	if q.limit > 0 {
		for _, y := range []float64{-q.limit, q.limit} {
			limit := plotter.NewFunction(func(float64) float64 { return y })
			limit.Color, limit.Dashes = color.RGBA{R: 200, G: 40, B: 40, A: 255}, []vg.Length{vg.Points(4)}
			panel.Add(limit)
		}
		panel.Y.Min, panel.Y.Max = -1.1*q.limit, 1.1*q.limit
	}
	panel.Add(line)
	return panel, nil
}

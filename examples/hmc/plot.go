package main

import (
	"errors"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"

	"github.com/aotc/aotc/examples/internal/show"
)

var red = color.RGBA{R: 200, G: 40, B: 40, A: 255}

// draw plots the chains and the histogram of each shared parameter, and below them an interval for each group. What is true is red.
func draw(file string, s summary) error {
	const width, rowHeight = 9 * vg.Inch, 2 * vg.Inch
	var rows [][]*plot.Plot
	for _, m := range s.params[:len(shared)] {
		left, leftErr := traces(m, s.chains)
		right, rightErr := histogram(m)
		if err := errors.Join(leftErr, rightErr); err != nil {
			return err
		}
		rows = append(rows, []*plot.Plot{left, right})
	}
	last, err := intervals(s.params[len(shared):])
	if err != nil {
		return err
	}
	above := vg.Length(len(rows)) * rowHeight
	return show.Save(file, width, above+rowHeight, func(page vgdraw.Canvas) {
		const pad = vg.Inch / 8
		tiles := vgdraw.Tiles{Rows: len(rows), Cols: 2, PadX: pad, PadY: pad, PadTop: pad, PadRight: pad}
		for i, places := range plot.Align(rows, tiles, vgdraw.Crop(page, 0, 0, rowHeight, 0)) {
			for j, place := range places {
				rows[i][j].Draw(place)
			}
		}
		last.Draw(vgdraw.Crop(page, 0, -pad, 0, -above-pad))
	})
}

// traces plots each chain, thinned to about as many draws as there is room for.
func traces(m marginal, chains int) (*plot.Plot, error) {
	const room = 300
	figure, length := plot.New(), len(m.draws)/chains
	figure.X.Label.Text, figure.Y.Label.Text = "draw", m.name
	for c, chain := range slices.Collect(slices.Chunk(m.draws, length)) {
		var points plotter.XYs
		for i := 0; i < length; i += max(length/room, 1) {
			points = append(points, plotter.XY{X: float64(i), Y: chain[i]})
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = plotutil.Color(c+1), vg.Points(0.4) // the first colour is a red
		figure.Add(line)
	}
	return figure, nil
}

func histogram(m marginal) (*plot.Plot, error) {
	bars, err := plotter.NewHist(plotter.Values(m.draws), 60)
	if err != nil {
		return nil, err
	}
	bars.Normalize(1)
	bars.LineStyle.Width = 0
	_, _, _, top := bars.DataRange()
	truth, err := plotter.NewLine(plotter.XYs{{X: m.truth}, {X: m.truth, Y: top}})
	if err != nil {
		return nil, err
	}
	truth.Color = red
	figure := plot.New()
	figure.X.Label.Text, figure.Y.Label.Text = m.name, "density"
	figure.Add(bars, truth)
	return figure, nil
}

// intervals plots the middle 90% of each posterior.
func intervals(params []marginal) (*plot.Plot, error) {
	var middles plotutil.ErrorPoints
	var truths plotter.XYs
	var names []string
	for j, m := range params {
		median := m.quantile(0.5)
		middles.XYs = append(middles.XYs, plotter.XY{X: float64(j), Y: median})
		middles.YErrors = append(middles.YErrors, struct{ Low, High float64 }{median - m.quantile(0.05), m.quantile(0.95) - median})
		truths, names = append(truths, plotter.XY{X: float64(j), Y: m.truth}), append(names, m.name)
	}
	bars, barsErr := plotter.NewYErrorBars(middles)
	dots, dotsErr := plotter.NewScatter(truths)
	if err := errors.Join(barsErr, dotsErr); err != nil {
		return nil, err
	}
	dots.Color, dots.Shape = red, vgdraw.CircleGlyph{}
	figure := plot.New()
	figure.Y.Label.Text = "90% interval, and truth"
	figure.Add(bars, dots)
	figure.NominalX(names...)
	return figure, nil
}

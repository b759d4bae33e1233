// Package show has the progress bar and the plots that the examples share.
package show

import (
	"bytes"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Progress returns a bar on standard error that counts so many steps, or a spinner if they are -1.
func Progress(steps int) *progressbar.ProgressBar {
	return progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
		progressbar.OptionShowIts(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

// Points pairs x with y, leaving out any pole.
func Points(x, y []float64) (xys plotter.XYs) {
	for i := range x {
		if !math.IsNaN(y[i]) && !math.IsInf(y[i], 0) {
			xys = append(xys, plotter.XY{X: x[i], Y: y[i]})
		}
	}
	return xys
}

// Fit plots data, and in red the curve of that name.
func Fit(data, curve plotter.XYs, name string) (*plot.Plot, error) {
	line, err := plotter.NewLine(curve)
	if err != nil {
		return nil, err
	}
	line.Color, line.Width = color.RGBA{R: 200, G: 40, B: 40, A: 255}, vg.Points(1.5)
	dots, err := plotter.NewScatter(data)
	if err != nil {
		return nil, err
	}
	figure := plot.New()
	figure.Add(dots, line)
	figure.Legend.Add("data", dots)
	figure.Legend.Add(name, line)
	figure.Legend.Top = true
	return figure, nil
}

// Save writes what paint draws to a file, in the format that its name implies, such as PNG, SVG or PDF. It makes the folder.
func Save(file string, width, height vg.Length, paint func(draw.Canvas)) error {
	page, err := draw.NewFormattedCanvas(width, height, strings.ToLower(strings.TrimPrefix(filepath.Ext(file), ".")))
	if err != nil {
		return err
	}
	paint(draw.New(page))
	var picture bytes.Buffer
	if _, err := page.WriteTo(&picture); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, picture.Bytes(), 0o666)
}

// SaveColumn is Save for plots that stand one above another, with their axes in line.
func SaveColumn(file string, width, height vg.Length, plots ...*plot.Plot) error {
	return Save(file, width, height, func(page draw.Canvas) {
		const gap = vg.Inch / 8
		rows := slices.Collect(slices.Chunk(plots, 1))
		for i, row := range plot.Align(rows, draw.Tiles{Rows: len(rows), Cols: 1, PadTop: gap, PadRight: gap, PadY: gap}, page) {
			plots[i].Draw(row[0])
		}
	})
}

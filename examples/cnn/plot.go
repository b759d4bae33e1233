package main

import (
	"image"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"

	"github.com/aotc/aotc/examples/internal/show"
)

// draw plots the loss, and below it the first few pictures, each with the net's answer. A wrong one is red.
func draw(file string, losses []float32, a album, answers []int64) error {
	const width, height, rows, columns = 8 * vg.Inch, 6 * vg.Inch, 2, 7
	var points plotter.XYs
	for i, loss := range losses {
		points = append(points, plotter.XY{X: float64(i + 1), Y: float64(loss)})
	}
	line, err := plotter.NewLine(points)
	if err != nil {
		return err
	}
	curve := plot.New()
	curve.X.Label.Text, curve.Y.Label.Text = "step", "loss"
	curve.Add(line)
	return show.Save(file, width, height, func(page vgdraw.Canvas) {
		curve.Draw(vgdraw.Crop(page, 0, 0, height/2, 0))
		below := vgdraw.Crop(page, 0, 0, 0, -height/2)
		tiles := vgdraw.Tiles{Rows: rows, Cols: columns, PadTop: vg.Inch / 8, PadX: vg.Inch / 16, PadY: vg.Inch / 8}
		for i, answer := range answers[:min(len(answers), rows*columns)] {
			tile := plot.New()
			tile.HideAxes()
			if tile.Title.Text = shapes[answer].name; answer != a.classes[i] {
				tile.Title.TextStyle.Color = color.RGBA{R: 200, A: 255}
			}
			tile.Add(plotter.NewImage(a.picture(i), 0, 0, 1, 1))
			tile.Draw(tiles.At(below, i%columns, i/columns))
		}
	})
}

// picture returns one of the images, in dark ink on white.
func (a album) picture(i int) image.Image {
	side := a.images.Shape[1]
	grey := image.NewGray(image.Rect(0, 0, side, side))
	for j, ink := range a.images.Data[i*side*side:][:side*side] {
		grey.Pix[j] = uint8(255 * (1 - min(max(ink, 0), 1)))
	}
	return grey
}

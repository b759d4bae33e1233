// Cnn trains a convolutional network to tell rings, squares, triangles and crosses apart in noisy
// pictures, which it draws itself. It tests the network on new pictures, and plots some with its answers.
//
//	make example NAME=cnn
//
// It shows nn.Conv and nn.MaxPool under a gradient. The sizes of the pictures, the batch and the layers
// are bound by each call, so a net that has learnt from small pictures also reads larger ones.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/aotc/aotc/examples/cnn/model/modelgen"
	"github.com/aotc/aotc/examples/internal/show"
)

// A plan is the sizes of a training run. One build serves them all.
type plan struct{ pictures, side, steps, batch, channels int }

func main() {
	log.SetFlags(0)
	file := flag.String("plot", "../bin/cnn.png", "the PNG, SVG or PDF `file` to draw, if any")
	flag.Parse()
	if _, err := run(context.Background(), plan{pictures: 8000, side: 20, steps: 1000, batch: 32, channels: 16}, *file); err != nil {
		log.Fatal(err)
	}
}

// run returns the accuracy on new pictures, of a larger size and then of the size that the net learnt from.
func run(ctx context.Context, p plan, file string) (accuracies []float64, _ error) {
	bar := show.Progress(p.steps)
	var losses []float32
	net, err := train(ctx, sketch(1, p.pictures, p.side), p, func(loss float32) {
		_ = bar.Add(1) // training goes on without a terminal
		if losses = append(losses, loss); len(losses)%100 == 0 {
			_ = bar.Clear()
			fmt.Printf("step %4d: loss %.4f\n", len(losses), loss)
		}
	})
	if err != nil {
		return nil, err
	}
	var unseen album
	var answers []int64
	for _, side := range []int{p.side * 3 / 2, p.side} {
		unseen = sketch(2, p.pictures/4, side)
		if answers, err = modelgen.Classify(net, unseen.images); err != nil {
			return nil, err
		}
		accuracies = append(accuracies, unseen.accuracy(answers))
		fmt.Printf("right on %.1f%% of %d new pictures, %d pixels wide\n", 100*unseen.accuracy(answers), len(answers), side)
	}
	if file == "" {
		return accuracies, nil
	}
	fmt.Println("drawing", file)
	return accuracies, draw(file, losses, unseen, answers)
}

// train fits a new net to some pictures, and reports after each step.
func train(ctx context.Context, a album, p plan, report func(loss float32)) (modelgen.Net, error) {
	state, err := modelgen.Init(1, p.channels, 2*p.channels, len(shapes))
	if err != nil {
		return state.Net, err
	}
	var call modelgen.TrainCall
	for step := range p.steps {
		rate := 0.02 * (1 - float32(step)/float32(p.steps))
		if err := call.Run(ctx, state, a.images, a.classes, rate, p.batch); err != nil {
			return state.Net, err
		}
		state = call.Next
		report(call.Loss)
	}
	return state.Net, nil
}

// Gru trains a recurrent network to forecast a chaotic time series from noisy readings.
//
// It shows a training loop. A step picks its windows, takes the gradient through a Scan
// and applies Adam, all in one compiled call whose results are the next call's
// arguments. So 10,000 steps use no more memory than the first two. Run it with
//
//	make example NAME=gru
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"runtime"

	"github.com/aotc/aotc/examples/gru/model/modelgen"
	"github.com/aotc/aotc/examples/internal/show"
	"github.com/aotc/aotc/runtime/tensor"
)

const (
	ahead = 12 // how many readings ahead the forecast is
	noise = 0.1
)

// A plan is the sizes of a training run. One build serves them all.
type plan struct{ steps, hidden, window, batch int }

func main() {
	if err := run(context.Background(), plan{steps: 10_000, hidden: 32, window: 64, batch: 16}); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, p plan) error {
	series := mackeyGlass(12_000)
	past, future := series[:10_000], series[10_000:]

	bar := show.Progress(p.steps)
	net, err := train(ctx, past, p, func(step int, loss float32) {
		_ = bar.Add(1) // training goes on without a terminal
		if step%1000 == 0 {
			_ = bar.Clear()
			fmt.Printf("step %5d: loss %.4f, %d kB in use\n", step, loss, liveBytes()/1000)
		}
	})
	if err != nil {
		return err
	}
	forecasts, err := modelgen.Forecast(net, tensor.Dense[float32]{Shape: []int{len(future), 1, 1}, Data: future})
	if err != nil {
		return err
	}
	fmt.Printf("error on new data, %d readings ahead: %.3f\n", ahead, rmsError(forecasts.Data, future))
	fmt.Printf("repeating the last reading gives %.3f, and the noise alone is %.3f\n", rmsError(future, future), noise)
	return nil
}

// train fits a new net to a series, and reports after each step.
func train(ctx context.Context, series []float32, p plan, report func(step int, loss float32)) (modelgen.Net, error) {
	state, err := modelgen.Init(1, 1, p.hidden)
	if err != nil {
		return state.Net, err
	}
	data := tensor.Matrix[float32]{Rows: len(series), Cols: 1, Data: series}
	var call modelgen.TrainCall
	for step := range p.steps {
		rate := 0.01 * (1 - float32(step)/float32(p.steps))
		if err := call.Run(ctx, state, data, rate, p.window, p.batch, ahead); err != nil {
			return state.Net, err
		}
		state = call.Next
		report(step+1, call.Loss)
	}
	return state.Net, nil
}

// mackeyGlass returns n noisy readings of Mackey and Glass's delay equation, scaled to about ±2.
func mackeyGlass(n int) []float32 {
	const dt, delay, every = 0.1, 170, 30 // the last two count steps of dt
	x := make([]float64, delay+n*every+1)
	x[delay] = 1.2
	for i := delay; i < len(x)-1; i++ {
		x[i+1] = x[i] + dt*(0.2*x[i-delay]/(1+math.Pow(x[i-delay], 10))-0.1*x[i])
	}
	random := rand.New(rand.NewPCG(1, 2))
	series := make([]float32, n)
	for i := range series {
		series[i] = float32(4*(x[delay+i*every]-0.9) + noise*random.NormFloat64())
	}
	return series
}

// rmsError compares each forecast with the reading that it is for, once there is some history.
func rmsError(forecasts, series []float32) float64 {
	const history = 50
	var sum float64
	for i := history; i+ahead < len(series); i++ {
		sum += math.Pow(float64(forecasts[i]-series[i+ahead]), 2)
	}
	return math.Sqrt(sum / float64(len(series)-ahead-history))
}

// liveBytes returns the size of the heap, which holds all of a compiled call's memory.
func liveBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// Flax runs a network that was written and trained in Flax, with no Python. It has learnt the period of a
// pendulum on Earth. The program checks it there, and then tunes it for Mars, with a loss that is written in Go.
//
//	make example NAME=flax
//
// export.py made the two files that stand for the network: its function, model/period.jax, and its weights, earth.npz.
package main

import (
	"embed"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/aotc/aotc/examples/flax/model/modelgen"
	"github.com/aotc/aotc/runtime/tensor"
	"github.com/aotc/aotc/runtime/weights"
)

//go:embed earth.npz
var files embed.FS

// Gravity, in metres per second squared.
const earth, mars = 9.81, 3.71

func main() {
	log.SetFlags(0)
	if _, err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// run returns the three relative errors that it prints.
func run(out io.Writer) (misses []float64, err error) {
	var params modelgen.PeriodParams
	if err := weights.Load(files, "earth.npz", &params); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	x, measured := measure(random, 100, mars)
	tuned, err := modelgen.Tune(params, x, measured, 0.01, 2000)
	if err != nil {
		return nil, err
	}
	for _, trial := range []struct {
		name    string
		params  modelgen.PeriodParams
		gravity float64
	}{{"Flax's weights, on Earth", params, earth}, {"Flax's weights, on Mars", params, mars}, {"tuned in Go, on Mars", tuned, mars}} {
		x, measured := measure(random, 1000, trial.gravity)
		periods, err := modelgen.Period(trial.params, x)
		if err != nil {
			return nil, err
		}
		miss := meanRelativeError(periods, measured)
		misses = append(misses, miss)
		_, _ = fmt.Fprintf(out, "%-25s off by %5.2f%%, over %d new pendulums\n", trial.name, 100*miss, x.Rows)
	}
	return misses, nil
}

// measure returns the lengths and amplitudes of n pendulums, and their exact periods.
func measure(random *rand.Rand, n int, gravity float64) (x tensor.Matrix[float32], periods []float32) {
	x = tensor.Matrix[float32]{Rows: n, Cols: 2}
	for range n {
		length, amplitude := 0.2+1.8*random.Float64(), 2*random.Float64()
		a, b := 1.0, math.Cos(amplitude/2)
		for range 5 { // the arithmetic-geometric mean, whose digits double at each step
			a, b = (a+b)/2, math.Sqrt(a*b)
		}
		x.Data = append(x.Data, float32(length), float32(amplitude))
		periods = append(periods, float32(2*math.Pi*math.Sqrt(length/gravity)/a))
	}
	return x, periods
}

func meanRelativeError(got, want []float32) (mean float64) {
	for i := range got {
		mean += math.Abs(float64(got[i]/want[i]-1)) / float64(len(got))
	}
	return mean
}

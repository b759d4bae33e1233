//go:build cases

package gmm_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/aotc/aotc/bench/gradbench/gmm/gmmgen"
	"github.com/aotc/aotc/runtime/tensor"
)

type params struct {
	Alpha    []float64
	Mu, Q, L [][]float64
}

func matrix(rows [][]float64) tensor.Matrix[float64] {
	return tensor.Matrix[float64]{Rows: len(rows), Cols: len(rows[0]), Data: slices.Concat(rows...)}
}

// TestRecordedCases needs GradBench's recorded cases, which are not in this repository.
func TestRecordedCases(t *testing.T) {
	data, err := os.Open(filepath.Join(os.Getenv("OUTSIDE_DATA"), "gradbench", "cases", "gmm.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = data.Close() }()
	cases := 0
	for decoder := json.NewDecoder(data); decoder.More(); cases++ {
		var c struct {
			Function string
			Input    struct {
				params
				X        [][]float64
				M, Gamma float64
			}
			Output json.RawMessage
		}
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		in := c.Input
		p := gmmgen.Params{Alpha: in.Alpha, Mu: matrix(in.Mu), Q: matrix(in.Q), L: matrix(in.L)}
		var got, want []float64
		if c.Function == "objective" {
			got, want = make([]float64, 1), make([]float64, 1)
			got[0], err = gmmgen.Objective(p, matrix(in.X), in.M, in.Gamma)
			err = errors.Join(err, json.Unmarshal(c.Output, &want[0]))
		} else {
			var out params
			p, err = gmmgen.Gradient(p, matrix(in.X), in.M, in.Gamma)
			err = errors.Join(err, json.Unmarshal(c.Output, &out))
			got, want = slices.Concat(p.Alpha, p.Mu.Data, p.Q.Data, p.L.Data), slices.Concat(out.Alpha, slices.Concat(slices.Concat(out.Mu, out.Q, out.L)...))
		}
		if err != nil || len(got) != len(want) {
			t.Fatalf("case %d: %d values for %d, and the error %v", cases, len(got), len(want), err)
		}
		worst := 0.0
		for i := range want {
			worst = max(worst, math.Abs(got[i]-want[i])/math.Abs(want[i]))
		}
		t.Logf("%s, d = %d, k = %d: the worst relative error is %.1e", c.Function, len(in.Mu[0]), len(in.Mu), worst)
		if !(worst <= 1e-9) {
			t.Errorf("case %d is out by %g", cases, worst)
		}
	}
	if cases == 0 {
		t.Error("there are no cases")
	}
}

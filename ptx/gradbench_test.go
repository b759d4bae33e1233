//go:build cases

package ptx_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// An input is that of one of GradBench's recorded cases.
type input map[string]any

func (in input) fields(names ...string) []any {
	return ir.Map(names, func(name string) any { return in[name] })
}

func (in input) size(name string) int { return int(in[name].(float64)) }

func (in input) shaped(name string, shape ...int) testkit.Value {
	a := testkit.Array(ir.F64, in[name])
	a.Shape = shape
	return a
}

// call returns the export that serves a case and its arguments, or nothing if the case is too large to interpret.
func (in input) call(module, function string) (export string, args []any) {
	export = strings.ToUpper(function[:1]) + function[1:]
	switch module {
	case "lse":
		return export, in.fields("x")
	case "llsq":
		return export, []any{in["x"], in.size("n")}
	case "ode":
		return export, []any{in["x"], in.size("s")}
	case "det":
		return export, []any{in.shaped("A", in.size("ell"), in.size("ell"))}
	case "kmeans":
		return export, in.fields("centroids", "points")
	case "particle":
		return strings.ToUpper(function), in.fields("w")
	case "saddle":
		return strings.ToUpper(function), in.fields("start")
	case "gmm":
		return strings.Replace(export, "Jacobian", "Gradient", 1), in.fields("alpha", "mu", "q", "l", "x", "m", "gamma")
	case "lstm":
		state := testkit.Array(ir.F64, in["state"]).Shape
		layers, bits := state[0]/2, state[1]
		args = []any{in.shaped("main_params", layers, 2, 4, bits), in["extra_params"], in.shaped("state", layers, 2, bits), in["sequence"]}
		return strings.Replace(export, "Jacobian", "Gradient", 1), args
	case "ba":
		n, m, p := in.size("n"), in.size("m"), in.size("p")
		if p > 1000 {
			return "", nil
		}
		copies := func(name string, n int) []any { return slices.Repeat([]any{in[name]}, n) }
		cycle := func(n int) []int { return ir.Map(ir.Range(0, p), func(i int) int { return i % n }) }
		return export, []any{copies("cam", n), copies("x", m), cycle(n), cycle(m), copies("w", p), copies("feat", p)}
	default:
		data := input(in["data"].(map[string]any))
		model := input(data["model"].(map[string]any)).fields("parents", "base_relatives", "inverse_base_absolutes", "base_positions", "weights", "triangles", "is_mirrored")
		export, args = strings.TrimPrefix(export, "Objective"), slices.Concat(model, data.fields("points", "correspondences"))
		if len(in["us"].([]any)) == 0 {
			return "Simple" + export, slices.Concat(in.fields("theta"), args)
		}
		return "Complicated" + export, slices.Concat(in.fields("theta", "us"), args)
	}
}

// TestGradBenchCases needs GradBench's recorded cases, which are not in this repository.
func TestGradBenchCases(t *testing.T) {
	for _, module := range strings.Fields("hello lse llsq ode det kmeans gmm lstm ba ht particle saddle") {
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join(os.Getenv("OUTSIDE_DATA"), "gradbench", "cases", module+".jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			programs, ran := testkit.Package(t, "../bench/gradbench/"+module), 0
			for line := range strings.Lines(string(text)) {
				var c struct {
					Function string
					Input    any
				}
				if err := json.Unmarshal([]byte(line), &c); err != nil {
					t.Fatal(err)
				}
				name, args := strings.ToUpper(c.Function[:1])+c.Function[1:], []any{c.Input}
				if fields, ok := c.Input.(map[string]any); ok {
					name, args = input(fields).call(module, c.Function)
				}
				if name != "" {
					expectInterpreted(t, programs[name], 1e-9, args...)
					ran++
				}
			}
			if ran < 2 {
				t.Errorf("only %d cases ran", ran)
			}
		})
	}
}

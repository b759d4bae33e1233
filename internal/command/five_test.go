package command_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/aotc/aotc/internal/command"
	"github.com/aotc/aotc/internal/test/testkit"
)

// TestFiveCases runs the recorded cases of the five programs as aotc run does.
func TestFiveCases(t *testing.T) {
	t.Setenv("AOTC_CACHE", t.TempDir())
	data, err := os.ReadFile("../../testdata/five.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	targets, seen := []string{"native", "go", "interp"}, map[string]bool{}
	for line := range bytes.Lines(data) {
		var c struct {
			Export string
			Input  json.RawMessage
			Output any
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		chosen := targets
		if !testkit.IsLong() { // each run traces again, so take each export's first case, and the targets in turn
			if seen[c.Export] {
				continue
			}
			chosen = targets[len(seen)%len(targets):][:1]
			seen[c.Export] = true
		}
		for _, target := range chosen {
			var out bytes.Buffer
			streams := command.Streams{In: bytes.NewReader(c.Input), Out: &out, Err: t.Output()}
			err := command.Run{Streams: streams, Package: "../../examples/five", Func: c.Export, Target: target}.Run(t.Context())
			var got any
			if err != nil || json.Unmarshal(out.Bytes(), &got) != nil || !agree(got, c.Output) {
				t.Errorf("%s on %s: got %.200s and the error %v", c.Export, target, &out, err)
			}
		}
	}
}

// agree compares decoded JSON. The cases were computed in f64, and most programs run in f32.
func agree(got, want any) bool {
	switch want := want.(type) {
	case float64:
		x, ok := got.(float64)
		return ok && math.Abs(x-want) <= 3e-6*math.Abs(want)
	case []any:
		list, ok := got.([]any)
		ok = ok && len(list) == len(want)
		for i := range want {
			ok = ok && agree(list[i], want[i])
		}
		return ok
	case map[string]any:
		fields, ok := got.(map[string]any)
		for name := range want {
			ok = ok && agree(fields[name], want[name])
		}
		return ok && len(fields) == len(want)
	}
	return got == want
}

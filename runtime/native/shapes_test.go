package native_test

import (
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/randprog"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

var (
	firstProgram = flag.Int("shapes.seed", 1, "the first of TestAGPUsSchedulesOnRandomPrograms' programs")
	programCount = flag.Int("shapes.programs", 0, "their number, if not the usual one")
)

// A GPU chooses its schedules by the sizes, and those of TestRandomPrograms are too small to split anything.
func TestAGPUsSchedulesOnRandomPrograms(t *testing.T) {
	count := *programCount
	if count == 0 {
		count = testkit.Amount(6, 40)
	}
	for seed := *firstProgram; seed < *firstProgram+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { compareSchedules(t, seed) })
	}
}

func compareSchedules(t *testing.T, seed int) {
	program := rapid.Custom(randprog.Draw).Example(seed)
	p := testkit.Trace(t, "in index:i64[n] direction", func(in randprog.Inputs, index aot.Array, _ randprog.Inputs) (aot.Array, randprog.Inputs) {
		return aot.ValueAndGrad(in, func(in randprog.Inputs) aot.Array { return program.Apply(in, index, false).Tanh().Sum() })
	})
	sizes := [][2]int{{37, 35}, {2, 1100}, {150, 3}}
	if own := sizes[seed%len(sizes)]; seed%2 == 0 {
		p.Cases = []ir.Case{{"n": int64(own[0]), "m": int64(own[1])}}
	}
	for _, size := range sizes {
		args, _ := randomArguments(uint64(seed), size[0], size[1])
		want, err := p.Native(0, args...)
		if err != nil {
			t.Fatal(err)
		}
		got, err := p.OnGPU(args...)
		if err == nil {
			err = compareAll(got, want)
		}
		if err != nil {
			t.Errorf("at sizes %v: %v\n%v", size, err, program)
		}
	}
}

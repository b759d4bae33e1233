package plain_test

import (
	"flag"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/test/randgo"
	"github.com/aotc/aotc/internal/test/testkit"
)

var (
	firstSeed = flag.Uint64("plain.seed", 1, "the seed of the first random function")
	functions = flag.Int("plain.functions", testkit.Amount(16, 100), "how many random functions to draw")
)

// compiledShare is the share of the functions that are also compiled for this machine and a GPU, which takes far longer than interpreting them.
const compiledShare = 16

// TestRandomFunctions draws functions, and has the go command build them into this package's tests, by way of an overlay.
func TestRandomFunctions(t *testing.T) {
	t.Parallel()
	var text, trials strings.Builder
	for seed := *firstSeed; seed < *firstSeed+uint64(*functions); seed++ {
		name := fmt.Sprint("seed", seed)
		text.WriteString(randgo.Function(name, seed) + "\n")
		fmt.Fprintf(&trials, "drawn(%s, %v),\n", name, seed%compiledShare == 0)
	}
	file, err := format.Source(fmt.Appendf(nil, "package plain_test\nimport (\"math\"; \"testing\")\nfunc TestDrawn(t *testing.T) {\nagree(t,\n%s)\n}\n%s%s", &trials, &text, randgo.Helpers))
	if err != nil {
		t.Fatal(err)
	}
	work := t.ArtifactDir()
	here, err := filepath.Abs(".")
	if err != nil {
		t.Fatal(err)
	}
	overlay, err := source.Overlay(work, here, map[string][]byte{"drawn_test.go": file})
	if err != nil {
		t.Fatal(err)
	}
	cmd := source.Go(t.Context(), here, "test", "-vet=off", "-count=1", "-timeout=0", "-run=TestDrawn")
	cmd.Env = append(os.Environ(), "GOFLAGS='-overlay="+overlay+"'", "AOTC_TEST_LONG=")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s\nwith -artifacts, the functions are kept in %s", out, work)
	}
}

// drawn returns the trial of a random function.
func drawn(f any, compiled bool) trial { //nolint:unused // the drawn tests use it
	x, y := floats{0.53, -1.27, 2.11, 0.79, -0.31}, floats{1.49, 0.13, -0.37}
	return trial{f: f, compiled: compiled, anyLine: true, calls: []args{{x, y, 0.71, 3}, {y, x, -0.43, 1}, {x[:1], y[1:], 1.9, 0}, {floats{}, y, 0.1, 2}}}
}

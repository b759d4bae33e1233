//go:build cases

package nist_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aotc/aotc/bench/nist"
	"github.com/aotc/aotc/bench/nist/nistgen"
)

type problem struct {
	starts          [2][]float64
	certified, x, y []float64
}

func read(t *testing.T, name string) (p problem) {
	text, err := os.ReadFile(filepath.Join(os.Getenv("OUTSIDE_DATA"), "nist", name+".dat"))
	if err != nil {
		t.Fatal(err)
	}
	last := strings.LastIndex(string(text), "\nData:")
	for line := range strings.Lines(string(text[:last])) {
		var i int
		var first, second, certified float64
		if _, err := fmt.Sscanf(line, " b%d = %g %g %g", &i, &first, &second, &certified); err == nil {
			p.starts, p.certified = [2][]float64{append(p.starts[0], first), append(p.starts[1], second)}, append(p.certified, certified)
		}
	}
	for line := range strings.Lines(string(text[last:])) {
		var x, y float64
		if _, err := fmt.Sscan(line, &y, &x); err == nil {
			p.x, p.y = append(p.x, x), append(p.y, y)
		}
	}
	return p
}

// TestCertifiedValues needs NIST's files, which are not in this repository.
func TestCertifiedValues(t *testing.T) {
	var solved [2]int
	for i, name := range nist.Names {
		p := read(t, name)
		for s, start := range p.starts {
			fit, err := nistgen.Fit(int32(i), start, p.x, p.y)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			digits := 11.0 // as many as are certified
			for j, want := range p.certified {
				digits = min(digits, -math.Log10(math.Abs(fit.X[j]/want-1)))
			}
			t.Logf("%-8s from start %d: %4.1f digits after %3d steps, status %d: %.4g", name, s+1, digits, fit.Iters, fit.Status, fit.X)
			if digits >= 6 && fit.Converged {
				solved[s]++
			}
		}
	}
	if solved[0] < 13 || solved[1] < 14 {
		t.Errorf("%d solved from the first start and %d from the second, want 13 and 14", solved[0], solved[1])
	}
}

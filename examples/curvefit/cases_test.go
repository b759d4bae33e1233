//go:build cases

package main

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/aotc/aotc/examples/curvefit/model"
	"github.com/aotc/aotc/examples/internal/sheet"
)

// digits returns the fewest digits in which the values agree, up to the 11 that are certified.
func digits(got, want []float64) float64 {
	fewest := 11.0
	for i := range want {
		fewest = min(fewest, -math.Log10(math.Abs(got[i]/want[i]-1)))
	}
	return fewest
}

// TestCertifiedValues needs NIST's files, which are not in this repository.
func TestCertifiedValues(t *testing.T) {
	for _, curve := range model.Curves {
		for _, name := range curve.NIST {
			t.Run(name, func(t *testing.T) { certify(t, name) })
		}
	}
}

func certify(t *testing.T, name string) {
	path := filepath.Join(os.Getenv("OUTSIDE_DATA"), "nist", name+".dat")
	p, err := readFile(path, "", "")
	check(t, err)
	text, err := os.ReadFile(path)
	check(t, err)
	var first, certified, deviations []float64
	for _, line := range nistParameter.FindAllStringSubmatch(string(text), -1) {
		b, err := sheet.Numbers(line[1:])
		check(t, err)
		first, certified, deviations = append(first, b[0]), append(certified, b[2]), append(deviations, b[3])
	}
	for i, start := range [][]float64{first, p.start} {
		p.start = start
		a, err := fit(p)
		check(t, err)
		inB, inErrors := digits(a.b, certified), digits(a.stdErr, deviations)
		t.Logf("from start %d: %4.1f digits of the parameters, %4.1f of their standard deviations", i+1, inB, inErrors)
		if !(inB >= 6 && inErrors >= 6) {
			t.Errorf("found %v ± %v, want %v ± %v", a.b, a.stdErr, certified, deviations)
		}
	}
}

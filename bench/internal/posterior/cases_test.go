//go:build cases

package posterior_test

import (
	"flag"
	"os"
	"testing"

	"github.com/aotc/aotc/bench/internal/posterior"
)

var seeds = flag.Int("seeds", 3, "how many runs of each posterior to check")

// TestReferenceAnswers needs posteriordb's data, which is not in this repository.
func TestReferenceAnswers(t *testing.T) {
	for _, model := range posterior.Models {
		t.Run(model.Name, func(t *testing.T) {
			p, err := model.Load(os.Getenv("OUTSIDE_DATA"))
			if err != nil {
				t.Fatal(err)
			}
			for seed := 1; seed <= *seeds; seed++ {
				run, err := p.Sample(seed)
				if err == nil {
					err = p.Check(run.Quantities)
				}
				if err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			}
		})
	}
}

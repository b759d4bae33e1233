//go:build cases

package posterior_test

import (
	"flag"
	"os"
	"testing"

	"github.com/aotc/aotc/bench/internal/posterior"
)

var repeats = flag.Int("repeats", 1, "how often to check each posterior, with other seeds each time")

// TestReferenceAnswers needs posteriordb's data, which is not in this repository.
func TestReferenceAnswers(t *testing.T) {
	for _, model := range posterior.Models {
		t.Run(model.Name, func(t *testing.T) {
			p, err := model.Load(os.Getenv("OUTSIDE_DATA"))
			if err != nil {
				t.Fatal(err)
			}
			for repeat := range *repeats {
				runs := make([]posterior.Run, 3)
				first := 1 + repeat*len(runs)
				for i := range runs {
					if runs[i], err = p.Sample(first + i); err != nil {
						t.Fatal(err)
					}
				}
				if err := p.Check(runs); err != nil {
					t.Errorf("from seed %d: %v", first, err)
				}
			}
		})
	}
}

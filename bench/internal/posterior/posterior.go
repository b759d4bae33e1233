// Package posterior samples the posteriors of bench/posteriors with aotc and with CmdStan, and checks the draws against
// reference answers. Those and the data are posteriordb's, and are not in this repository.
package posterior

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/stat"

	"github.com/aotc/aotc/bench/posteriors/posteriorsgen"
)

// A Run is four chains, and the number of gradients that they and their warm-ups took.
type Run = posteriorsgen.Chains

// A Model has the name of its file of data, and of its program in bench/stan.
type Model struct {
	Name   string
	sample func(seed uint64, d data) (Run, error)
}

// data has the fields of all the models, as their files name them.
type data struct {
	Y      []float64 `json:"y"`
	Sigma  []float64 `json:"sigma"`
	Score  []float64 `json:"kid_score"`
	IQ     []float64 `json:"mom_iq"`
	Sigma1 float64   `json:"sigma1"`
	X      []float64 `json:"x"`
	Counts []int64   `json:"k"`
}

// Models are all of them.
var Models = []Model{
	{"eight_schools", func(seed uint64, d data) (Run, error) { return posteriorsgen.EightSchools(seed, d.Y, d.Sigma) }},
	{"kidiq", func(seed uint64, d data) (Run, error) { return posteriorsgen.KidIQ(seed, d.Score, d.IQ) }},
	{"garch", func(seed uint64, d data) (Run, error) { return posteriorsgen.GARCH(seed, d.Y, d.Sigma1) }},
	{"gp_poisson", func(seed uint64, d data) (Run, error) { return posteriorsgen.GPPoisson(seed, d.X, d.Counts) }},
}

// A Posterior is a model with its data.
type Posterior struct {
	Model
	Reference
	data     data
	stanData json.RawMessage
}

// A Reference has the true mean and standard deviation of each quantity.
type Reference struct {
	Names    []string
	Mean, SD []float64
}

// Load reads solvers/posteriors/NAME.json in the folder of outside data. If there is none, the error is [fs.ErrNotExist].
func (m Model) Load(outside string) (*Posterior, error) {
	path := filepath.Join(outside, "solvers", "posteriors", m.Name+".json")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Data      json.RawMessage
		Reference Reference
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := &Posterior{Model: m, Reference: file.Reference, stanData: file.Data}
	if err := json.Unmarshal(file.Data, &p.data); err != nil {
		return nil, fmt.Errorf("%s: the data: %w", path, err)
	}
	if n := len(p.Names); n == 0 || len(p.Mean) != n || len(p.SD) != n {
		return nil, fmt.Errorf("%s: the reference has %d names, %d means and %d deviations", path, n, len(p.Mean), len(p.SD))
	}
	return p, nil
}

// Sample runs aotc's sampler.
func (p *Posterior) Sample(seed int) (Run, error) { return p.sample(uint64(seed), p.data) }

// A mean may miss by so many standard deviations, and a deviation by this part of itself.
const meanTolerance, deviationTolerance = 0.15, 0.1

// Check reports each quantity whose draws, in all the runs together, are not like the reference's. One run is too few: in
// about one of a hundred, a chain of gp_poisson stays in a tail for long enough to add a tenth to a deviation.
func (r Reference) Check(runs []Run) (misses error) {
	columns := make([][]float64, len(r.Names))
	for _, run := range runs {
		if quantities := run.Quantities.Shape[2]; quantities != len(columns) {
			return fmt.Errorf("the draws have %d quantities, and the reference %d", quantities, len(columns))
		}
		for i, x := range run.Quantities.Data {
			columns[i%len(columns)] = append(columns[i%len(columns)], x)
		}
	}
	for q, name := range r.Names {
		mean, deviation := stat.MeanStdDev(columns[q], nil)
		if right := math.Abs(mean-r.Mean[q]) <= meanTolerance*r.SD[q] && math.Abs(deviation-r.SD[q]) <= deviationTolerance*r.SD[q]; !right {
			misses = errors.Join(misses, fmt.Errorf("%s is %.4g ± %.4g, and should be %.4g ± %.4g", name, mean, deviation, r.Mean[q], r.SD[q]))
		}
	}
	return misses
}

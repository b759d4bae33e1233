// Package contest measures aotc and its peers in turn, and reports how they compare.
package contest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Measure returns one measurement. A peer's also checks that its result agrees with
// aotc's, which has always been computed just before.
type Measure func() (float64, error)

// Peer is something that aotc is compared with.
type Peer struct {
	Name    string
	Measure Measure
}

// Match is aotc and its peers, set up for the same work.
type Match struct {
	Ours  Measure
	Peers []Peer
	// Note is shown after the row's Size. It tells what setting up has found, which may differ from run to run.
	Note string
}

// Row is one line of the report.
type Row struct {
	// Name is what a filter sees, such as "dot/f32/64". Size adds to it for the reader.
	Name, Size string
	Unit       Unit
	Target     Target
	// Rounds, if set, is the most that are worth running.
	Rounds int
	// SetUp is put off so that only one row's inputs are in memory at a time.
	SetUp func() (Match, error) `json:"-"`
}

// Score is the median of a peer's measurements.
type Score struct {
	Name  string
	Value float64
}

// Result is what a row measured.
type Result struct {
	Row
	Note string `json:",omitempty"`
	Ours float64
	// Peers has the lowest first, and Ratio is the median over the rounds of the ratio to that one.
	Peers []Score
	Ratio float64
}

// Run measures aotc and then each peer, once a round, so that a change in the machine's speed falls on all of them.
func (row Row) Run(rounds int) (Result, error) {
	match, err := row.SetUp()
	if err != nil {
		return Result{}, err
	}
	rounds = min(rounds, cmp.Or(row.Rounds, rounds))
	all := append([]Peer{{"aotc", match.Ours}}, match.Peers...)
	values := make([][]float64, len(all))
	for range rounds {
		for i, p := range all {
			value, err := p.Measure()
			if err != nil {
				return Result{}, fmt.Errorf("%s: %w", p.Name, err)
			}
			values[i] = append(values[i], value)
		}
	}
	ours, theirs := values[0], values[1:]
	r := Result{Row: row, Note: match.Note, Ours: Median(ours)}
	if len(theirs) == 0 {
		return r, nil
	}
	for i, p := range match.Peers {
		r.Peers = append(r.Peers, Score{p.Name, Median(theirs[i])})
	}
	sortScores(r.Peers)
	best := slices.MinFunc(theirs, func(a, b []float64) int { return cmp.Compare(Median(a), Median(b)) })
	ratios := make([]float64, rounds)
	for round := range ratios {
		ratios[round] = row.Target.ratio(ours[round], best[round])
	}
	r.Ratio = Median(ratios)
	return r, nil
}

func sortScores(scores []Score) {
	slices.SortStableFunc(scores, func(a, b Score) int { return cmp.Compare(a.Value, b.Value) })
}

// Compared reports whether r has a ratio, which it lacks if no peer ran.
func (r Result) Compared() bool { return r.Ratio > 0 }

// Missed reports whether r has a ratio, and that falls short of its target.
func (r Result) Missed() bool { return r.Compared() && !r.Target.met(r.Ratio) }

// Median returns the middle of xs, which must not be empty.
func Median(xs []float64) float64 {
	sorted := slices.Sorted(slices.Values(xs))
	return (sorted[(len(xs)-1)/2] + sorted[len(xs)/2]) / 2
}

// GeometricMean returns that of the results' ratios.
func GeometricMean(results []Result) float64 {
	sum := 0.0
	for _, r := range results {
		sum += math.Log(r.Ratio)
	}
	return math.Exp(sum / float64(len(results)))
}

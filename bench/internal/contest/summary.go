package contest

import (
	"fmt"
	"slices"
)

// Summary is what one row measured in several runs.
type Summary struct {
	// Median holds the median of each number, and so says whether the row typically misses.
	Median Result
	// Ratios has one for each run in which a peer ran.
	Ratios []float64
}

// Summarize joins the results that have the same name and size, under the first one's note. Rows keep the order in which they first appear.
func Summarize(results []Result) (summaries []Summary) {
	for _, runs := range groupBy(results, func(r Result) [2]string { return [2]string{r.Name, r.Size} }) {
		summaries = append(summaries, summarizeRow(runs))
	}
	return summaries
}

func summarizeRow(runs []Result) Summary {
	s := Summary{Median: Result{Row: runs[0].Row, Note: runs[0].Note, Ours: medianOf(runs, func(r Result) float64 { return r.Ours })}}
	var scores []Score
	for _, r := range runs {
		scores = append(scores, r.Peers...)
		if r.Compared() {
			s.Ratios = append(s.Ratios, r.Ratio)
		}
	}
	for _, peer := range groupBy(scores, func(s Score) string { return s.Name }) {
		s.Median.Peers = append(s.Median.Peers, Score{peer[0].Name, medianOf(peer, func(s Score) float64 { return s.Value })})
	}
	sortScores(s.Median.Peers)
	if len(s.Ratios) > 0 {
		s.Median.Ratio = Median(s.Ratios)
	}
	return s
}

// SummaryHeader starts a Markdown table whose lines come from [Summary.Line].
const SummaryHeader = `| Work | Size | aotc | Against | Ratio | Range | Target | Result | Other peers |
|---|---|--:|---|--:|---|---|---|---|`

// Line returns s as a line of the table. It says so if some of the runs gave no ratio.
func (s Summary) Line(runs int) string {
	const afterRatio = 5
	var spread string
	if len(s.Ratios) > 0 {
		spread = Times.format(slices.Min(s.Ratios)) + " to " + Times.format(slices.Max(s.Ratios))
	}
	if len(s.Ratios) > 0 && len(s.Ratios) < runs {
		spread += fmt.Sprintf(", in %d of %d runs", len(s.Ratios), runs)
	}
	return line(slices.Insert(s.Median.cells(), afterRatio, spread))
}

func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		place, seen := places[key(item)]
		if !seen {
			place, groups = len(groups), append(groups, nil)
			places[key(item)] = place
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}

func medianOf[T any](items []T, value func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return Median(values)
}

package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/bench/internal/contest"
	"github.com/aotc/aotc/bench/internal/posterior"
)

// Means returns the geometric mean of each group that has one, if several of its ratios are among results.
// A mean's target applies only when none is missing.
func Means(results []contest.Result) (means []contest.Result) {
	for _, group := range []struct {
		prefix string
		rows   int
		target float64
	}{
		{workloadPrefix(1), len(everydayPrograms), 3},
		{workloadPrefix(2), len(everydayPrograms), 3},
		{importedPrefix, len(everydayPrograms), 1},
		{importedTwinPrefix, len(everydayPrograms), 0.8},
		{gradbenchPrefix, len(averaged), 2},
		{samplingPrefix, len(posterior.Models), 3},
	} {
		members := slices.DeleteFunc(slices.Clone(results), func(r contest.Result) bool {
			return !r.Compared() || !strings.HasPrefix(r.Name, group.prefix) || r.Name == gradbenchPrefix+det.module
		})
		if len(members) < 2 {
			continue
		}
		mean := contest.Result{Ratio: contest.GeometricMean(members)}
		mean.Name, mean.Size = group.prefix+"mean", fmt.Sprintf("geometric, over %d of %d", len(members), group.rows)
		if len(members) == group.rows {
			mean.Target = contest.Faster(group.target)
		}
		means = append(means, mean)
	}
	return means
}

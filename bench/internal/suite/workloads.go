package suite

import (
	"fmt"

	"github.com/aotc/aotc/bench/internal/contest"
)

func workloadPrefix(cores int) string { return fmt.Sprintf("workloads/%d/", cores) }

func (s *Suite) workloadRows() (rows []contest.Row) {
	for _, cores := range []int{1, 2} {
		for _, e := range everydayPrograms {
			bind := func(src *stream) program { return e.bind(s.ctx, src) }
			rows = append(rows, s.besideTwin(workloadPrefix(cores)+e.name, e.size, 1, e.twin(cores), bind))
		}
	}
	return rows
}

func (e everyday) twin(cores int) twin {
	return twin{library: jax, job: e.name, cores: cores, check: e.results.check}
}

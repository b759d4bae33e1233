package gpucheck

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

const (
	// mostCode bounds the bytes of code in a report, so that it can be sent anywhere even if every program fails.
	mostCode = 10 << 20
	// shownLaunches is the number that are listed with their parameters, up to the last.
	shownLaunches = 40
)

// A report is plain text. It has the machine, a line for each job, each failure in full, the times, and then the code.
type report struct {
	bytes.Buffer
	*Check
}

func (c *Check) writeReport() error {
	r := &report{Check: c}
	r.line("gpu-check: %s\n\n%s", c.summary(), c.facts)
	r.heading("Jobs")
	for _, done := range slices.Concat(c.with(failed), c.with(skipped), c.with(passed)) {
		r.line("%v", done)
	}
	for _, done := range c.with(failed) {
		r.failure(done)
	}
	r.times()
	var shown []string
	for _, done := range c.results {
		if (done.Status == failed || c.Only != nil) && !slices.Contains(shown, done.Name) {
			shown = append(shown, done.Name)
		}
	}
	end := r.Len() + mostCode
	for _, p := range c.programs() {
		if slices.Contains(shown, p.name) {
			r.code(p, end)
		}
	}
	return cache.WriteFile(c.Report, r.Bytes())
}

func (r *report) line(format string, args ...any) { _, _ = fmt.Fprintf(r, format+"\n", args...) }

func (r *report) heading(text string) { r.line("\n== %s\n", text) }

// table aligns the cells of some lines, which end in tabs.
func (r *report) table(head string, rows func(w io.Writer)) {
	w := tabwriter.NewWriter(r, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(w, head)
	rows(w)
	_ = w.Flush() // a buffer cannot fail
}

func (r *report) failure(done *result) {
	r.heading(fmt.Sprint("Failure: ", done.job))
	if done.stage != "" {
		r.line("It failed %s:", done.where())
	}
	r.line("%s\n", done.Detail)
	replay := fmt.Sprintf("gpu-check -sim -random %d -only '^%s$'", r.Random, regexp.QuoteMeta(done.Name))
	if done.sizes != nil {
		replay += fmt.Sprintf(" -sizes %s -limit 24h", strings.Join(ir.Map(done.sizes, func(n int) string { return fmt.Sprint(n) }), ","))
	}
	r.line("To replay it in the executor, with the same seeds: %s", replay)
	if n := len(done.launches); n > 0 {
		r.line("")
		r.kernels(done)
		r.line("\nThe last launches, of %d. One with no time did not end.", n)
		for i := max(0, n-shownLaunches); i < n; i++ {
			l := done.launches[i]
			r.line("%d: %s on %d×%d took %v, with %#x", i+1, l.Kernel, l.Blocks, l.Threads, brief(l.Took), l.Params)
		}
	}
}

func (r *report) times() {
	timed := slices.DeleteFunc(r.with(passed), func(done *result) bool { return done.Kind != timing })
	if len(timed) == 0 {
		return
	}
	r.heading("Times")
	r.line("Each is the median of up to %d calls, each waited for, with the arrays on the card. JAX has TF32 off, and its Dot is cuBLAS's.", r.schedule().Runs)
	if r.Tiny {
		r.line("These were taken in the executor, and say nothing of speed.")
	}
	r.table("program\tsizes\tlaunches\taotc\tJAX\tJAX/aotc\t", func(w io.Writer) {
		for _, ours := range timed {
			name, theirs := ours.Name, "-\t-"
			if r.find(comparing, name).Status != passed {
				name = "(wrong) " + name
			}
			if twin := r.find(racing, ours.Name); twin != nil && twin.Status == passed {
				theirs = fmt.Sprintf("%v\t%.2f", brief(twin.Median), twin.Median.Seconds()/ours.Median.Seconds())
			}
			_, _ = fmt.Fprintf(w, "%s\t%v\t%d\t%v\t%s\t\n", name, ours.sizes, len(ours.launches), brief(ours.Median), theirs)
		}
	})
	r.heading("Kernels")
	r.line("Each launch was waited for here, so its time includes a round trip to the card: about the least that any took.")
	for _, ours := range timed {
		r.line("\n%s at %v", ours.Name, ours.sizes)
		r.kernels(ours)
	}
}

// kernels is a table of a call's time in each, the most first. The grid and the tasks are those of its slowest launch.
func (r *report) kernels(done *result) {
	type row struct {
		launches int
		total    time.Duration
		slowest  launch
	}
	var rows []*row
	var all time.Duration
	named := map[string]*row{}
	for _, l := range done.launches {
		if named[l.Kernel] == nil {
			named[l.Kernel] = &row{slowest: l}
			rows = append(rows, named[l.Kernel])
		}
		k := named[l.Kernel]
		if k.launches, k.total, all = k.launches+1, k.total+l.Took, all+l.Took; l.Took > k.slowest.Took {
			k.slowest = l
		}
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(b.total, a.total) })
	compiled, _ := readCode(r.folder, done.Name) // without it, the registers are not known
	r.table("kernel\tlaunches\ttime\tshare\tslowest\tgrid\ttasks\tregisters\tspilled\t", func(w io.Writer) {
		for _, k := range rows {
			l, usage := k.slowest, "-\t-"
			if u, known := compiled.Usage[l.Kernel]; known {
				usage = fmt.Sprint(u.Registers, "\t", u.SpillBytes)
			}
			_, _ = fmt.Fprintf(w, "%s\t%d\t%v\t%d%%\t%v\t%d×%d\t%d\t%s\t\n",
				l.Kernel, k.launches, brief(k.total), 100*k.total/max(all, 1), brief(l.Took), l.Blocks, l.Threads, l.Params[plan.Tasks], usage)
		}
	})
}

// code adds a program's IR, plan and PTX, unless the report would pass some length.
func (r *report) code(p program, end int) {
	r.heading("Code: " + p.name)
	start := r.Len()
	if e, err := p.trace(); err == nil {
		r.line("%v", e.Func)
	}
	if compiled, err := readCode(r.folder, p.name); err != nil {
		r.line("It did not compile.")
	} else {
		for i, k := range compiled.Module.Plan.Kernels {
			r.line("kernel %d: %+v", i, k)
		}
		for i, step := range compiled.Module.Plan.Steps {
			r.line("step %d: %+v", i, step)
		}
		r.line("\n%s", compiled.Module.Text)
	}
	if r.Len() > end {
		r.Truncate(start)
		r.line("There is no room for it here. The report of its replay has it.")
	}
}

// Package gpucheck tries the GPU back end on a real card, where there may be only one chance to do so. It compares every form of
// instruction with the executor, and whole programs with the interpreter and with native code. Then it times the programs,
// kernel by kernel, and last their twins in JAX. It compiles as it goes, and needs neither Go nor LLVM.
//
// A fault can poison a CUDA context, hang or crash. So a [Check] never opens the card: it deals out jobs to processes
// that run a [Worker], and replaces one whose job has failed. A worker says what it is about to do before it does
// it, so the report can name the launch that was the last.
package gpucheck

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"
)

// Check is one run.
type Check struct {
	Settings
	// Worker is the command that serves jobs, with the same Settings.
	Worker []string
	// Workers is the number of them that check programs at once. Times are taken one at a time.
	Workers int
	// Only, if set, chooses checks by their names. Their code is then in the report even if they pass.
	Only *regexp.Regexp
	// Limit bounds the time of the whole run.
	Limit time.Duration
	// Patience is how long a worker may be silent: after a launch, and at any other time. Zero is for ever.
	Patience struct{ Launch, Other time.Duration }
	// Out is told of progress, and Report names the file for all that was found.
	Out    io.Writer
	Report string

	started time.Time
	folder  string // where workers leave their code
	facts   string

	mu      sync.Mutex // guards Out and results
	results []*result
}

// Settings are what a Check and its Workers agree on.
type Settings struct {
	Pack *Pack
	// Random is the number of random programs.
	Random int
	// Tiny shrinks the arrays until the executor can stand in for the card.
	Tiny bool
	// Sizes, if set, replace those of every program.
	Sizes []int
}

// Each phase ends once its part of the limit has passed since the start. What one leaves unused goes to the next.
const checksEnd, timesEnd, twinsEnd = 0.6, 0.8, 0.96

// ErrNoCard is matched by the error of a run that could not start.
var ErrNoCard = errors.New("nothing was checked, because there is no GPU to use")

// Run does every check, even after one fails, and returns an error if any failed or was left out.
func (c *Check) Run(ctx context.Context) (err error) {
	c.started, c.results = time.Now(), nil
	checks, err := c.checks()
	if err != nil {
		return err
	}
	if c.folder, err = os.MkdirTemp("", "gpu-check-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(c.folder)) }()

	card := c.runJobs(ctx, checksEnd, 1, []job{{Kind: describing, Name: "the machine"}})[0]
	if c.facts = card.Detail; card.Status != passed {
		return errors.Join(fmt.Errorf("%w: %s", ErrNoCard, card.Detail), c.writeReport())
	}
	// The report is written after each phase, in case this process is killed.
	for _, phase := range []func(){
		func() { c.checkAll(ctx, checks) },
		func() { c.runJobs(ctx, timesEnd, 1, c.toTime(timing)) },
		func() { c.timeTwins(ctx) },
	} {
		phase()
		err = c.writeReport()
	}
	c.say("%s\nthe report is %s", c.summary(), c.Report)
	return errors.Join(err, c.verdict())
}

// checks returns the jobs that look for faults, the most telling first.
func (c *Check) checks() ([]job, error) {
	chosen := func(name string) bool { return c.Only == nil || c.Only.MatchString(name) }
	jobs := slices.DeleteFunc([]job{{Kind: comparingForms, Name: "forms"}, {Kind: cancelling, Name: "cancellation"}}, func(j job) bool { return !chosen(j.Name) })
	usual := Settings{Pack: c.Pack, Random: c.Random}
	for _, p := range usual.programs() {
		if !chosen(p.name) {
			continue
		}
		if example := p.small[0]; c.Sizes != nil && len(c.Sizes) != len(example) {
			return nil, fmt.Errorf("%s takes sizes such as %v, not %v", p.name, example, c.Sizes)
		}
		jobs = append(jobs, job{Kind: comparing, Name: p.name})
	}
	if len(jobs) == 0 {
		return nil, fmt.Errorf("no check has a name that matches %s", c.Only)
	}
	return jobs, nil
}

// checkAll gives a second chance, alone, to a job that found the card taken or full.
func (c *Check) checkAll(ctx context.Context, jobs []job) {
	var again []job
	for _, r := range c.runJobs(ctx, checksEnd, c.Workers, jobs) {
		if r.Crowded && c.Workers > 1 {
			again, c.results = append(again, r.job), slices.DeleteFunc(c.results, func(old *result) bool { return old == r })
		}
	}
	c.runJobs(ctx, checksEnd, 1, again)
}

// toTime returns a job for each program that has real sizes and ran to its end, even if its numbers were wrong.
func (c *Check) toTime(kind jobKind) (jobs []job) {
	for _, p := range c.programs() {
		if r := c.find(comparing, p.name); p.real != nil && r != nil && (r.Status == passed || r.Wrong) {
			jobs = append(jobs, job{Kind: kind, Name: p.name})
		}
	}
	return jobs
}

func (c *Check) timeTwins(ctx context.Context) {
	if jobs := c.toTime(racing); len(jobs) > 0 && c.runJobs(ctx, twinsEnd, 1, []job{{Kind: findingJAX, Name: "JAX"}})[0].Status == passed {
		c.runJobs(ctx, twinsEnd, 1, jobs)
	}
}

func (c *Check) find(kind jobKind, name string) *result {
	if i := slices.IndexFunc(c.results, func(r *result) bool { return r.Kind == kind && r.Name == name }); i >= 0 {
		return c.results[i]
	}
	return nil
}

func (c *Check) with(s status) []*result {
	return slices.DeleteFunc(slices.Clone(c.results), func(r *result) bool { return r.Status != s })
}

func (c *Check) summary() string {
	return fmt.Sprintf("%d passed, %d failed and %d were skipped, in %v",
		len(c.with(passed)), len(c.with(failed)), len(c.with(skipped)), time.Since(c.started).Round(time.Second))
}

// verdict lets times be missing, but not a check.
func (c *Check) verdict() error {
	if n := len(c.with(failed)); n > 0 {
		return fmt.Errorf("%d of %d jobs failed", n, len(c.results))
	}
	if slices.ContainsFunc(c.with(skipped), func(r *result) bool { return r.Kind.checks() }) {
		return errors.New("some of the checks were skipped")
	}
	return nil
}

func (c *Check) say(format string, args ...any) { _, _ = fmt.Fprintf(c.Out, format+"\n", args...) }

// closing is deferred, and adds the error of a Close to a function's own.
func closing(c io.Closer, err *error) { *err = errors.Join(*err, c.Close()) }

package gpucheck

import (
	"fmt"
	"strings"
	"time"
)

// A worker reads jobs and writes notes, each as a line of JSON.

type job struct {
	Kind   jobKind
	Name   string
	Folder string // where a program's code is kept
}

type jobKind string

const (
	describing     jobKind = "describe"
	comparingForms jobKind = "check forms"
	cancelling     jobKind = "check cancellation"
	comparing      jobKind = "check"
	timing         jobKind = "time"
	findingJAX     jobKind = "find"
	racing         jobKind = "time the twin of"
)

func (k jobKind) checks() bool { return k == comparingForms || k == cancelling || k == comparing }

func (j job) String() string {
	if j.Kind == comparingForms || j.Kind == cancelling {
		return string(j.Kind)
	}
	return string(j.Kind) + " " + j.Name
}

// A note tells of one event, and has only that one's fields.
type note struct {
	Stage   string        `json:",omitempty"` // what the worker is about to do
	Sizes   []int         `json:",omitempty"` // those of the calls from here on
	Launch  *launch       `json:",omitempty"` // one that is about to be made
	Took    time.Duration `json:",omitempty"` // that launch has ended
	Outcome *outcome      `json:",omitempty"` // the job has ended
}

type launch struct {
	Kernel          string
	Blocks, Threads int
	Params          []uint64
	Took            time.Duration // 0 unless it ended
}

type status string

const (
	passed  status = "ok"
	failed  status = "FAIL"
	skipped status = "skip"
)

type outcome struct {
	Status status
	Detail string
	// Wrong says that the program ran to its end, and Crowded that it could not have the card or enough of its memory.
	Wrong, Crowded bool
	// Median is that of the calls that were timed.
	Median time.Duration
}

// A result is all that was heard of a job.
type result struct {
	job
	outcome
	stage    string
	sizes    []int
	launches []launch // of the last call whose launches were made one by one
}

func (r *result) hear(n note) {
	switch {
	case n.Sizes != nil:
		r.sizes, r.launches = n.Sizes, nil
	case n.Stage != "":
		r.stage = n.Stage
	case n.Launch != nil:
		r.launches = append(r.launches, *n.Launch)
	case n.Took > 0 && len(r.launches) > 0:
		r.launches[len(r.launches)-1].Took = n.Took
	case n.Outcome != nil:
		r.outcome = *n.Outcome
	}
}

// where says how far the job got.
func (r *result) where() string {
	text := "while " + r.stage
	if r.sizes != nil {
		text += fmt.Sprint(", at sizes ", r.sizes)
	}
	if n := len(r.launches); n > 0 && r.launches[n-1].Took == 0 {
		text += fmt.Sprintf(", in launch %d, of %s", n, r.launches[n-1].Kernel)
	}
	return text
}

// String is one line.
func (r *result) String() string {
	detail, _, _ := strings.Cut(r.Detail, "\n")
	if r.Status != passed && r.stage != "" {
		detail += " (" + r.where() + ")"
	}
	return fmt.Sprintf("%-4s  %v: %s", r.Status, r.job, detail)
}

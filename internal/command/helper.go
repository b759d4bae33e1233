package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/internal/build/source"
)

const (
	helperVariable  = "AOTC_CACHEPROG"
	timeoutVariable = "AOTC_CACHEPROG_TIMEOUT"
	// defaultTimeout leaves room for a helper that has to fetch credentials before its first answer.
	defaultTimeout = 10 * time.Second
)

// A helper is the program through which one command reaches its team's cache.
type helper struct {
	*cache.Team
	name     string // without its arguments, which may hold a secret
	variable string // that names it
	printed  transcript

	firstFault sync.Once
	fault      error
	warnTo     io.Writer
}

// findHelper returns nil if there is none. What the helper prints is copied to echo, and its first fault to warnTo.
func findHelper(ctx context.Context, echo, warnTo io.Writer) (*helper, error) {
	h := &helper{variable: helperVariable, warnTo: warnTo}
	command := strings.TrimSpace(os.Getenv(helperVariable))
	if command == "" {
		command, h.variable = source.CacheProg(), "GOCACHEPROG"
	}
	words := source.Words(command)
	if len(words) == 0 || command == "off" {
		return nil, nil
	}
	timeout, err := time.ParseDuration(cmp.Or(os.Getenv(timeoutVariable), defaultTimeout.String()))
	if err != nil || timeout <= 0 {
		return nil, fmt.Errorf("%s is %q, which is not a length of time such as 30s or 2m", timeoutVariable, os.Getenv(timeoutVariable))
	}
	h.name = filepath.Base(words[0])
	h.Team = cache.Join(ctx, cache.TeamOptions{Command: words, Stderr: io.MultiWriter(&h.printed, echo), Timeout: timeout, Warn: h.warn})
	return h, nil
}

func (h *helper) String() string { return h.name + " (" + h.variable + ")" }

func (h *helper) warn(fault error) {
	h.firstFault.Do(func() {
		h.fault = fault
		_, _ = fmt.Fprintf(h.warnTo, "warning: some code may not be shared through the cache helper %s: %v\n\t%s\n",
			h, fault, strings.Join(append(h.printed.lines(), remedyFor(fault)), "\n\t"))
	})
}

func remedyFor(fault error) string {
	if errors.Is(fault, cache.ErrSlow) {
		return timeoutVariable + " sets how long to wait, and " + helperVariable + "=off does without it"
	}
	return "aotc doctor tries it, and " + helperVariable + "=off does without it"
}

// joinTeam gives s the cache helper, if there is one. With explain, what that prints is shown. The caller must leaveTeam.
func (s *Streams) joinTeam(ctx context.Context, explain bool) (err error) {
	echo := io.Discard
	if explain {
		echo = s.Err
	}
	s.helper, err = findHelper(ctx, echo, s.Err)
	return err
}

// leaveTeam lets the helper finish. It returns a sentence on what that did, or "" if there is none.
func (s Streams) leaveTeam() string {
	if s.helper == nil {
		return ""
	}
	report := s.helper.Close()
	exports, kernels := report.Counts[cache.OfExport], report.Counts[cache.OfKernel]
	if exports.Asked+kernels.Asked == 0 {
		return fmt.Sprintf("the cache helper %s was not needed", s.helper)
	}
	did := fmt.Sprintf("the cache helper %s served %d of %d entries and %d of %d kernels, stored %d %s and %d %s, and cost %v",
		s.helper, exports.Served, exports.Asked, kernels.Served, kernels.Asked,
		exports.Stored, english.PluralWord(exports.Stored, "entry", "entries"), kernels.Stored, english.PluralWord(kernels.Stored, "kernel", ""),
		report.Waited.Round(time.Millisecond))
	if s.helper.fault != nil {
		did += "; " + s.helper.fault.Error()
	}
	return did
}

// tryHelper is aotc doctor's look at the helper.
func tryHelper(ctx context.Context) (string, error) {
	h, err := findHelper(ctx, io.Discard, io.Discard)
	if h == nil {
		return "none; " + helperVariable + " names a program that shares the cache with a team", err
	}
	return h.try(), nil
}

// try stores an entry and asks for it again, closes the helper, and says how that went.
func (h *helper) try() string {
	served := h.RoundTrip()
	report := h.Close()
	did := "stored an entry and served it again"
	switch {
	case h.fault != nil:
		failed := fmt.Sprintf("%s: failed, which will not fail a build: %v", h, h.fault)
		return strings.Join(append([]string{failed}, h.printed.lines()...), "\n")
	case report.Counts[cache.OfExport].Stored == 0:
		did = "answered, and stores nothing"
	case !served:
		did = "took an entry, and did not serve it again"
	}
	return fmt.Sprintf("%s: %s, in %v", h, did, report.Waited.Round(time.Millisecond))
}

// A transcript holds the start of what a helper prints, which most often says why it failed.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(data []byte) (int, error) {
	const most = 600 // a few lines
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data[:min(len(data), most-len(t.text))]...)
	return len(data), nil
}

func (t *transcript) lines() (lines []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range bytes.Lines(t.text) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			lines = append(lines, fmt.Sprintf("it printed %q", line))
		}
	}
	return lines
}

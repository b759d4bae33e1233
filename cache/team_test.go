package cache_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/internal/test/fakehelper"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"helper": fakehelper.Main}) }

// A visit is one build's use of a team's cache.
type visit struct {
	cache.Report
	warnings []string
}

func (v visit) count() cache.Count { return v.Counts[cache.OfKernel] }

func keyAndData(i int) (cache.Key, []byte) {
	return cache.NewKey(fmt.Sprint(i)), bytes.Repeat([]byte{byte(i)}, 30_000) // a few fill a pipe
}

// build asks for n kernels, and gives the helper those that it lacks. It fails the test if one is served wrong.
func build(ctx context.Context, t *testing.T, n int, timeout time.Duration, command ...string) (v visit) {
	t.Helper()
	var mu sync.Mutex
	team := cache.Join(ctx, cache.TeamOptions{Command: command, Stderr: io.Discard, Timeout: timeout, Warn: func(err error) {
		mu.Lock()
		defer mu.Unlock()
		v.warnings = append(v.warnings, err.Error())
	}})
	for i := range n {
		k, _ := keyAndData(i)
		team.Expect(cache.OfKernel, k)
	}
	for i := range n {
		k, want := keyAndData(i)
		if got, err := team.Get(cache.OfKernel, k, func([]byte) error { return nil }); err != nil {
			team.Put(cache.OfKernel, k, want)
		} else if !bytes.Equal(got, want) {
			t.Errorf("kernel %d was served with other data", i)
		}
	}
	v.Report = team.Close()
	return v
}

// never is a timeout that a helper that works does not meet, however busy the machine is.
const never = 5 * time.Minute

func TestTeamsHelpersThatWork(t *testing.T) {
	const n = 100
	dir := t.TempDir()
	for _, c := range []struct {
		mode string
		want cache.Count
	}{
		{"read-only", cache.Count{Asked: n}},
		{"good", cache.Count{Asked: n, Stored: n}},
		{"good", cache.Count{Asked: n, Served: n}},
		{"read-only", cache.Count{Asked: n, Served: n}},
		{"distant", cache.Count{Asked: n, Served: n}},
		{"leaves", cache.Count{Asked: n, Served: n}},
		{"write-only", cache.Count{Asked: n, Stored: n}},
		{"uploads-late", cache.Count{Asked: n, Stored: n}},
	} {
		if v := build(t.Context(), t, n, never, "helper", dir, c.mode); v.count() != c.want || len(v.warnings) > 0 {
			t.Errorf("%s: got %+v, want %+v and no warning", c.mode, v, c.want)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "uploaded")); err != nil {
		t.Errorf("a helper was not given time to finish: %v", err)
	}
}

func TestTeamsHelpersThatFail(t *testing.T) {
	t.Parallel()
	const n = 40
	const slow, damaged = "it is too slow", "it served an entry that is damaged"
	var group sync.WaitGroup // most of these only wait, so they need no processor each
	for mode, c := range map[string]struct {
		filled  bool
		warning string
	}{
		"exits":           {false, "it ended, with exit status 1"},
		"orphans":         {false, "it ended, with exit status 3"},
		"dies":            {true, "it ended, with exit status 1"},
		"dies-later":      {false, "it ended, with exit status 1"},
		"fails-at-last":   {false, "it ended, with exit status 1"},
		"chatters":        {true, "does not speak the GOCACHEPROG protocol"},
		"floods":          {true, "does not speak the GOCACHEPROG protocol"},
		"ignorant":        {true, "it knows neither get nor put"},
		"miscounts":       {true, "which was not open"},
		"refuses":         {true, `it reported "403 Forbidden"`},
		"refuses-put":     {false, `it reported "403 Forbidden"`},
		"refuses-close":   {false, `it reported "403 Forbidden"`},
		"silent":          {true, slow},
		"deaf":            {true, slow},
		"hangs":           {true, slow},
		"hangs-on-put":    {false, slow},
		"hangs-on-close":  {false, slow},
		"lingers":         {false, slow},
		"slow":            {false, slow}, // though each answer comes well within the timeout
		"flips":           {true, damaged},
		"truncates":       {true, damaged},
		"swaps":           {true, damaged},
		"loses":           {true, "a file that cannot be read"},
		"serves-a-device": {true, "is not a plain file"},
	} {
		group.Go(func() {
			dir, timeout := t.TempDir(), never
			if c.filled {
				build(t.Context(), t, n, never, "helper", dir, "good")
			}
			if c.warning == slow {
				timeout = 5 * fakehelper.Latency
			}
			v := build(t.Context(), t, n, timeout, "helper", dir, mode)
			if v.count().Served > 0 || len(v.warnings) == 0 || !strings.Contains(v.warnings[0], c.warning) {
				t.Errorf("%s: got %+v and the warnings %q; want nothing served, and %q", mode, v.count(), slices.Compact(v.warnings), c.warning)
			}
			// What was put in place of a damaged body is whole, even for a helper that skips a body that it seems to have.
			if c.warning == damaged {
				if v := build(t.Context(), t, n, never, "helper", dir, "good"); v.count().Served != n {
					t.Errorf("%s: the next build got %+v", mode, v)
				}
			}
		})
	}
	group.Wait()
	if v := build(t.Context(), t, n, never, filepath.Join(t.TempDir(), "missing")); len(v.warnings) == 0 || !strings.Contains(v.warnings[0], "cannot be started") {
		t.Errorf("a missing helper gave %+v", v)
	}
}

func TestTeamServesThoughItCannotStore(t *testing.T) {
	dir := t.TempDir()
	build(t.Context(), t, 10, never, "helper", dir, "good")
	if v := build(t.Context(), t, 20, never, "helper", dir, "refuses-put"); v.count() != (cache.Count{Asked: 20, Served: 10}) {
		t.Errorf("got %+v", v)
	}
}

func TestSlowHelperStillGetsExports(t *testing.T) {
	t.Parallel()
	const kernels, timeout = 1000, 5 * time.Second
	var warned atomic.Bool
	team := cache.Join(t.Context(), cache.TeamOptions{Command: []string{"helper", t.TempDir(), "sluggish"}, Timeout: timeout, Warn: func(error) { warned.Store(true) }})
	for i := range kernels {
		k, _ := keyAndData(i)
		_, _ = team.Get(cache.OfKernel, k, func([]byte) error { return nil })
		team.Put(cache.OfKernel, k, nil)
	}
	team.Put(cache.OfExport, cache.NewKey("export"), nil)
	if got := team.Close().Counts; got[cache.OfExport].Stored != 1 || got[cache.OfKernel].Stored == kernels || !warned.Load() {
		t.Errorf("got %+v, and warned %t", got, warned.Load())
	}
}

func TestTeamKillsAHelpersChildren(t *testing.T) {
	// The child holds a pipe, whose reader sees its end only when that is gone.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := exec.CommandContext(t.Context(), "mkfifo", pipe).Run(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer cancel()
	group.Go(func() { build(ctx, t, 1, never, "sh", "-c", `helper "$0.store" silent 3>"$0"; exit`, pipe) })
	held, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	cancel()
	_ = held.SetReadDeadline(time.Now().Add(time.Minute)) // not every system can
	if _, err := io.ReadAll(held); errors.Join(err, held.Close()) != nil {
		t.Errorf("the helper's child lives on: %v", err)
	}
}

func TestTeamRefusesWhatCannotBeDecoded(t *testing.T) {
	dir, warnings := t.TempDir(), 0
	build(t.Context(), t, 1, never, "helper", dir, "good")
	team := cache.Join(t.Context(), cache.TeamOptions{Command: []string{"helper", dir, "good"}, Timeout: never, Warn: func(error) { warnings++ }})
	defer team.Close()
	k, _ := keyAndData(0)
	if _, err := team.Get(cache.OfKernel, k, func([]byte) error { return io.ErrUnexpectedEOF }); !errors.Is(err, cache.ErrDamaged) || warnings != 1 {
		t.Errorf("got %v, and %d warnings", err, warnings)
	}
}

func TestTeamStopsQuietlyWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), fakehelper.Latency)
	defer cancel()
	if v := build(ctx, t, 10, never, "helper", t.TempDir(), "hangs"); len(v.warnings) > 0 {
		t.Errorf("got %+v", v)
	}
}

package main

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aotc/aotc/runtime/cuda"
)

var errNoDriver = errors.New("no driver")

func noDriver(cuda.Options) (*cuda.Device, error) { return nil, errNoDriver }

func TestOnTheExecutorWithoutJAX(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), []string{"-sim", "-random", "2", "-python", filepath.Join(t.TempDir(), "absent")}, &out, noDriver); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, want := range []string{"forms of instruction", "ok    random program 1", "JAX is absent", "time  Kalman: aotc", "ok    cancellation", "checks passed"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("there is no %q in:\n%s", want, &out)
		}
	}
}

func TestWithoutADriver(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), nil, &out, noDriver); !errors.Is(err, errNoDriver) || !strings.Contains(err.Error(), "nothing was checked") || out.Len() > 0 {
		t.Errorf("got %v, after %q", err, &out)
	}
}

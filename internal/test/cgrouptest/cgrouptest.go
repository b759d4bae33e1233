// Package cgrouptest checks a reader of control groups against made-up machines.
package cgrouptest

import (
	_ "embed"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

//go:embed machines.txtar
var machines []byte

// Check calls limit with the root folder of each machine. It should return the least limit on memory there, or math.MaxInt64.
func Check(t *testing.T, limit func(root string) int64) {
	dir, wants := t.TempDir(), map[string]string{}
	for _, f := range txtar.Parse(machines).Files {
		path := filepath.Join(dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, f.Data, 0o600)); err != nil {
			t.Fatal(err)
		}
		if machine, ok := strings.CutSuffix(f.Name, "/want"); ok {
			wants[machine] = strings.TrimSpace(string(f.Data))
		}
	}
	if len(wants) == 0 {
		t.Fatal("there are no machines")
	}
	for machine, want := range wants {
		got := "none"
		if n := limit(filepath.Join(dir, machine)); n != math.MaxInt64 {
			got = strconv.FormatInt(n, 10)
		}
		if got != want {
			t.Errorf("%s: the limit is %s, want %s", machine, got, want)
		}
	}
}

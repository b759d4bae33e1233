package clib_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/cgrouptest"
)

// machineProbe compiles testdata/machine, and returns a function that runs it and gives the number that it prints.
func machineProbe(t *testing.T, flags string) func(env []string, args ...string) int64 {
	program := filepath.Join(t.TempDir(), "machine")
	words := append(strings.Fields("-std=gnu11 "+flags+strict), "-Wno-unused-function", "-o", program, "testdata/machine/main.c")
	if out, err := exec.CommandContext(t.Context(), "cc", words...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return func(env []string, args ...string) int64 {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env, cmd.Stderr = append(os.Environ(), env...), t.Output()
		out, err := cmd.Output()
		n, syntax := strconv.ParseInt(string(out), 10, 64)
		if err != nil || syntax != nil {
			t.Fatalf("%v %v: got %q, %v", env, args, out, err)
		}
		return n
	}
}

func TestCgroupLimit(t *testing.T) {
	probe := machineProbe(t, "-fsanitize=address,undefined -fno-sanitize-recover=all")
	cgrouptest.Check(t, func(root string) int64 { return probe(nil, root) })
}

func TestMacOSIsAskedAboutAVX512(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has AVX-512")
	}
	probe := machineProbe(t, "-DPLAY_MACOS -I testdata/machine")
	for answers, want := range map[string]int64{
		"hw.optional.avx512f=1 kern.osrelease=21.3.0": 1,
		"hw.optional.avx512f=1 kern.osrelease=24.0.0": 1,
		"hw.optional.avx512f=1 kern.osrelease=21.2.0": 0,
		"hw.optional.avx512f=1 kern.osrelease=20.6.0": 0,
		"hw.optional.avx512f=0 kern.osrelease=24.0.0": 0,
		"kern.osrelease=24.0.0":                       0,
	} {
		if got := probe(strings.Fields(answers)); got != want {
			t.Errorf("%s: got %d, want %d", answers, got, want)
		}
	}
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"
)

// peakFile names the variable that says where the example is to leave its /proc/self/status. What wait4 reports
// will not do: it is never less than the parent's memory at the fork.
const peakFile = "CLUSTER_TEST_STATUS"

func reportPeak() {
	if path := os.Getenv(peakFile); path != "" {
		must(0, os.WriteFile(path, must(os.ReadFile("/proc/self/status")), 0o600))
	}
}

// peak returns the most MiB that were resident in a run of the example, Prism included.
func peak(t *testing.T, job string, records int) float64 {
	out := t.TempDir()
	status := filepath.Join(out, "status")
	// A concurrent collection overshoots by chance, and a longer run has more chances.
	env := []string{peakFile + "=" + status, "GOMAXPROCS=2", "GODEBUG=gcstoptheworld=1"}
	printed, err := example(t, env, "-job", job, "-records", fmt.Sprint(records), "-out", out)
	check(t, err)
	contains(t, printed, fmt.Sprint(records-2, " records done"))
	kib := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(must(os.ReadFile(status)))[1]
	return must(strconv.ParseFloat(string(kib), 64)) / 1024
}

func TestMemoryIsFlat(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	// To keep 50 bytes of each further record would take 9 MiB, and the collector would double that.
	const records, slack = 20_000, 8
	for _, job := range []string{"fits", "gradient"} {
		small, large := peak(t, job, records), peak(t, job, 10*records)
		t.Logf("%s: %.1f MiB for %d records, and %.1f MiB for ten times as many", job, small, records, large)
		if large > small+slack {
			t.Errorf("the memory of %s grows with the records", job)
		}
	}
}

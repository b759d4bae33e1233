// Package fuzzkit holds the checks that every parser's fuzz target makes.
package fuzzkit

import (
	"runtime/metrics"
	"strings"
	"testing"
)

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Bound returns a function that fails the test if more than limit bytes have been allocated
// since. That bounds the work too, with no clock. The test must not run beside others.
func Bound(t *testing.T, limit int) func() {
	before := allocated()
	return func() {
		t.Helper()
		if used := allocated() - before; used > uint64(limit) {
			t.Errorf("allocated %d bytes, want at most %d", used, limit)
		}
	}
}

// Explains fails the test if err tells of a fault in the parser and not in its input.
func Explains(t *testing.T, err error) {
	t.Helper()
	for _, sign := range []string{"runtime error", "panic while", "fault in aotc", "reading the traced program", "%!(", "(MISSING)", "(PANIC="} {
		if err != nil && strings.Contains(err.Error(), sign) {
			t.Errorf("an internal error: %v", err)
		}
	}
}

package tracer

import (
	"math"
	"testing"
	"time"
)

func TestEachTenExportsHaveTheLimit(t *testing.T) {
	for exports, want := range map[int]time.Duration{1: time.Minute, 10: time.Minute, 11: 2 * time.Minute, 35: 4 * time.Minute} {
		if got := timeFor(exports, time.Minute); got != want {
			t.Errorf("%d exports have %v, want %v", exports, got, want)
		}
	}
	if got := timeFor(35, math.MaxInt64); got < time.Hour {
		t.Errorf("the longest limit became %v", got)
	}
}

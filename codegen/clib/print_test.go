package clib_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
)

func TestPrintWritesWhatGoDoes(t *testing.T) {
	var input, want strings.Builder
	add := func(x float64, y float32) {
		fmt.Fprintf(&input, "%x %x\n", math.Float64bits(x), math.Float32bits(y))
		fmt.Fprintf(&want, "[%v, %v]\n", x, y)
	}
	for _, x := range []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat32, math.MaxFloat64} {
		add(x, float32(x))
	}
	// The gaps on the two sides of a power of two differ, and the form changes at powers of ten.
	for e := -1074; e < 1024; e++ {
		for _, x := range []float64{math.Ldexp(1, e), math.Pow10(e), -1.25 * math.Pow10(e)} {
			add(x, float32(x))
			add(math.Nextafter(x, 0), math.Nextafter32(float32(x), 0))
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range testkit.Amount(5000, 200_000) {
		add(math.Float64frombits(rng.Uint64()), math.Float32frombits(rng.Uint32()))
	}
	want.WriteString("%n \x00 \"é\\??/\n: {cube: [[[-1 0] [1 2]] [[3 4] [5 6]]], none: [], flags: [[false false] [true true]]}\n" +
		"ends: [-1, 18446744073709551615, 4294967295]\nalone\n")

	got := strings.Split(host.run(t, "printing", host.build(t, "testdata/printing"), "cc -std=c99", input.String()), "\n")
	lines := strings.Split(want.String(), "\n")
	if len(got) != len(lines) {
		t.Fatalf("got %d lines, want %d", len(got), len(lines))
	}
	for i, line := range lines {
		if got[i] != line {
			t.Errorf("got %q, want %q", got[i], line)
		}
	}
}

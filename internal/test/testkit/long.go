package testkit

import (
	"os"
	"testing"
)

// IsLong reports whether the long and exotic checks were asked for, as `make check` does. Call it from
// inside a test: only there does go test see that a cached result depends on the answer.
func IsLong() bool { return os.Getenv("AOTC_TEST_LONG") != "" }

// Long skips a test that takes too long for `make test`, or that needs more than LLVM and a C compiler.
func Long(t testing.TB) {
	t.Helper()
	if !IsLong() {
		t.Skip("runs under make check, or with AOTC_TEST_LONG=1")
	}
}

// Amount returns how much of a repeated check to do: a little in the quick tests, and all of it in the long ones.
func Amount(quick, long int) int {
	if IsLong() {
		return long
	}
	return quick
}

package testkit

import (
	"os"
	"testing"
)

// IsLong reports whether the long and exotic checks were asked for, as `make check` does.
func IsLong() bool { return os.Getenv("AOTC_TEST_LONG") != "" }

// Long skips a test that takes too long for `make test`, or that needs more than LLVM and a C compiler.
func Long(t testing.TB) {
	t.Helper()
	if !IsLong() {
		t.Skip("runs under make check, or with AOTC_TEST_LONG=1")
	}
}

package testkit

import "testing"

// The ballast is never touched, so it takes no memory. As in cmd/aotc, it makes the collector wait for this much
// garbage. Compiling makes a great deal and keeps little, so collecting it would take two fifths of a test's time.
var ballast []byte //nolint:unused // it is only held

func init() {
	if testing.Testing() {
		ballast = make([]byte, 384<<20)
	}
}

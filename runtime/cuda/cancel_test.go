//go:build linux && !android && (amd64 || arm64)

package cuda_test

import (
	"context"
	"errors"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
)

// A product that ran on would take its full time, and read what the kernels before it never wrote.
func TestCancellingStopsQueuedProducts(t *testing.T) {
	l := load(t, testkit.Trace(t, "x:f64[n,n]", func(x array) array {
		y := x.Sin()
		return y.Dot(y).Dot(y)
	}))
	x := testkit.Random(1, 40, 40)
	l.agree(x)
	whole := l.Stats()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.launched = cancel
	if _, err := l.run(ctx, x); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want %v", err, context.Canceled)
	}
	after := l.Stats()
	if launches := after.Launches - whole.Launches; launches != whole.Launches {
		t.Fatalf("%d of %d kernels were queued", launches, whole.Launches)
	}
	// What is left is each warp's look at the status.
	if moved := after.Sectors - whole.Sectors; moved > whole.Sectors/20 {
		t.Errorf("the cancelled call moved %d sectors, and a whole one %d", moved, whole.Sectors)
	}
	l.agree(x)
}

// Its one tile takes long enough for the warps to look at the status on the way, which they must do together.
func TestALongProductIsRight(t *testing.T) {
	l := load(t, testkit.Trace(t, "x:f64[m,k] y:f64[k,m]", array.Dot))
	l.agree(testkit.Random(1, 2, 2000), testkit.Random(2, 2000, 2))
}

//go:build linux && !android && (amd64 || arm64)

package cuda_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/testdata/format1/kept/keptcudagen"
)

func expectCancelled(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want %v", err, context.Canceled)
	}
}

// countdown has a kernel that never ends unless every element is a whole number, and then some more kernels.
func countdown(t *testing.T) loaded {
	return load(t, testkit.Trace(t, "x:f64[n]", func(x array) array {
		y := aot.Vmap(x, func(x array) array {
			return aot.While(x, func(y array) array { return y.Ne(0) }, func(y array) array { return y.Sub(1) })
		})
		return x.Add(y.Sum())
	}))
}

// endless is an argument of countdown that leaves only its third warp running.
func endless() []float64 { return append(make([]float64, 70), 0.5) }

// soon returns a function that cancels ctx, but only after its caller has had time to block.
func soon(t *testing.T) (ctx context.Context, cancel func()) {
	ctx, now := context.WithCancel(t.Context())
	t.Cleanup(now)
	return ctx, sync.OnceFunc(func() { time.AfterFunc(5*time.Millisecond, now) })
}

func TestCancellingAnEndlessKernel(t *testing.T) {
	for name, unmappable := range map[string]bool{"through the mailbox": false, "through the driver": true} {
		t.Run(name, func(t *testing.T) {
			l := countdown(t)
			l.unmappable = unmappable
			l.agree([]float64{3, 2})
			var ctx context.Context
			ctx, l.waiting = soon(t)
			_, err := l.run(ctx, endless())
			expectCancelled(t, err)
			if polled := l.uses[opQuery] > 0; polled != unmappable {
				t.Errorf("the calls asked %d times whether the card was idle", l.uses[opQuery])
			}
			l.agree([]float64{3, 2})
		})
	}
}

// Each of these holds the driver's lock until the kernel ends, so a cancellation that needed the driver would hang.
func TestCancellingWhileAnotherGoroutineBlocksTheDriver(t *testing.T) {
	for name, prepare := range map[string]func(t *testing.T, d *cuda.Device) (block func() error){
		"a free": func(t *testing.T, d *cuda.Device) func() error { return upload(t, d, []float64{1}).Close },
		"a load": func(t *testing.T, d *cuda.Device) func() error {
			p := doubler(t)
			return func() error {
				_, err := cuda.Load(d, p)
				return err
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := countdown(t)
			l.agree(make([]float64, len(endless())))
			block, other := prepare(t, l.device), make(chan error)
			var ctx context.Context
			ctx, l.blocked = soon(t)
			l.waiting = sync.OnceFunc(func() { go func() { other <- block() }() })
			_, err := l.run(ctx, endless())
			expectCancelled(t, err)
			must(t, <-other)
			l.agree([]float64{3, 2})
		})
	}
}

func TestCancellingACallThatIsBlockedBehindItsOwnKernel(t *testing.T) {
	l := countdown(t)
	l.agree(make([]float64, len(endless())))
	var ctx context.Context
	ctx, l.blocked = soon(t)
	l.lazy = true
	_, err := l.run(ctx, endless())
	expectCancelled(t, err)
	l.blocked = nil
	l.agree([]float64{3, 2})
}

// No kernel here runs long enough to look at the mailbox on its way.
func TestCancellingStopsAQueueOfShortKernels(t *testing.T) {
	l := load(t, testkit.Trace(t, "x:f64[n]", func(x array) array {
		for range 40 {
			x = x.Sub(x.Mean()).Sin()
		}
		return x
	}))
	x := testkit.Random(1, 2500)
	l.agree(x)
	whole := l.Stats()
	if whole.Launches < 64 || whole.HostAccesses > whole.Launches/8 {
		t.Fatalf("%d launches crossed to the host %d times", whole.Launches, whole.HostAccesses)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.waiting = func() {
		for cancel(); !l.cancelled(); {
			time.Sleep(time.Millisecond)
		}
	}
	_, err := l.run(ctx, x)
	expectCancelled(t, err)
	if moved := l.Stats().Sectors - whole.Sectors; moved > whole.Sectors/4 || l.uses[opInterrupt] > 0 {
		t.Errorf("the cancelled call moved %d sectors, and a whole one %d, with %d interrupts", moved, whole.Sectors, l.uses[opInterrupt])
	}
	l.waiting = nil
	l.agree(x)
}

func TestFewWarpsReadTheMailbox(t *testing.T) {
	l := countdown(t)
	const warps = 16
	_, err := l.run(t.Context(), slices.Repeat([]float64{3000}, 32*warps))
	must(t, err)
	if n := l.Stats().HostAccesses; n == 0 || n > warps/2 {
		t.Errorf("%d warps, which each looked at the status a few times, crossed to the host %d times", warps, n)
	}
}

// Each context ends just as its call does, when the call is already being watched.
func TestALateCancellationSparesTheNextCall(t *testing.T) {
	m := newMock(t)
	c := newDoubleCall(t, m.open(cuda.Options{}))
	for range 30 {
		ctx, cancel := context.WithCancel(t.Context())
		m.waiting = func() { time.Sleep(2 * time.Millisecond) }
		must(t, c.host(ctx, []float64{1}))
		cancel()
		must(t, c.host(t.Context(), []float64{2}))
	}
}

// A slow is a driver with no optional interface, whose streams stay busy for some time after each launch.
type slow struct {
	driver.Driver
	busy time.Duration
	late time.Duration // the time from the end of that until the host found out
}

type slowStream struct {
	driver.Stream
	card *slow
	ends time.Time
}

func (d *slow) NewStream() (driver.Stream, error) {
	s, err := d.Driver.NewStream()
	return &slowStream{Stream: s, card: d}, err
}

func (s *slowStream) Launch(k driver.Kernel, blocks, threads int, params []uint64) error {
	s.ends = time.Now().Add(s.card.busy)
	return s.Stream.Launch(k, blocks, threads, params)
}

func (s *slowStream) Idle() (bool, error) {
	if s.card.late = time.Since(s.ends); s.card.late < 0 {
		return false, nil
	}
	return true, s.Wait()
}

// The best of many tries allows for a busy machine.
func TestAShortCallThatPollsDoesNotNap(t *testing.T) {
	card := &slow{Driver: cudasim.New(), busy: 600 * time.Microsecond}
	c := newDoubleCall(t, cuda.OpenDriver(card, cuda.Options{}))
	least := time.Hour
	for range 50 {
		card.late = -1
		must(t, c.host(t.Context(), []float64{1}))
		least = min(least, card.late)
	}
	if least < 0 || least > 10*time.Microsecond {
		t.Errorf("the call waited for %v longer than the card took", least)
	}
}

// Its kernels know of no mailbox.
func TestAStoredPackageCanBeCancelled(t *testing.T) {
	m := newMock(t)
	module, err := keptcudagen.Load(m.open(cuda.Options{}))
	must(t, err)
	var c keptcudagen.TotalCall
	x, indices := []float64{1, 2}, make([]int64, 1<<14)
	must(t, c.Run(t.Context(), module, x, indices))
	whole := m.Stats().Sectors

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m.launched = cancel
	expectCancelled(t, c.Run(ctx, module, x, indices))
	if moved := m.Stats().Sectors - whole; moved > whole/10 {
		t.Errorf("the cancelled call moved %d sectors, and a whole one %d", moved, whole)
	}
	if must(t, c.Run(t.Context(), module, x, indices)); c.Total != 1<<14 {
		t.Errorf("the total is %v", c.Total)
	}
}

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
	_, err := l.run(ctx, x)
	expectCancelled(t, err)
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

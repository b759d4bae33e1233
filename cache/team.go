package cache

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/aotc/aotc/cache/cacheprog"
)

// Kind is what a key stands for.
type Kind int

// The kinds of things that a team shares.
const (
	OfExport Kind = iota
	OfKernel
	kinds
)

// worth is the time that a request may take without loss of patience. A thing that is compiled is asked for and then
// put, so this is half of what it takes to compile: about 0.5 s for an export and 10 ms for a kernel, over the examples.
var worth = [kinds]time.Duration{OfExport: 250 * time.Millisecond, OfKernel: 5 * time.Millisecond}

// inFlight is the most requests of one kind that are open at once. It hides the latency of a distant
// store, and leaves a helper well within the 256 open files that macOS allows.
const inFlight = 32

// ErrSlow is among the faults that a team warns of.
var ErrSlow = errors.New("it is too slow")

// errNotSent is no fault: a helper may be there only to read.
var errNotSent = errors.New("the helper does not take the entry")

// TeamOptions say how to reach a team's cache.
type TeamOptions struct {
	Command []string      // the helper
	Stderr  io.Writer     // for what it prints
	Timeout time.Duration // the most that it can hold up a build at a stretch
	Warn    func(error)   // is told of each fault, by any goroutine
}

// Count is what a helper did with things of one kind.
type Count struct{ Asked, Served, Stored int }

// Report is what a helper did.
type Report struct {
	Counts [kinds]Count
	Waited time.Duration
}

// Team is a cache that several machines share, through a helper. No method fails: a fault is a miss, and a warning.
// The helper starts when it is first needed. A nil Team holds nothing.
type Team struct {
	life     context.Context
	helper   func() (*cacheprog.Helper, error)
	warn     func(error)
	patience patience
	end      context.CancelCauseFunc
	// The kinds queue apart, so that an export never waits behind its own kernels.
	turns   [kinds]chan struct{}
	working sync.WaitGroup

	mu      sync.Mutex
	started bool
	fetches map[Key]*fetch
	spoilt  map[Key]bool
	counts  [kinds]Count
}

type fetch struct {
	done chan struct{}
	body []byte
	err  error
}

// Join returns a team, which must be closed.
func Join(ctx context.Context, o TeamOptions) *Team {
	t := &Team{fetches: map[Key]*fetch{}, spoilt: map[Key]bool{}}
	t.life, t.end = context.WithCancelCause(ctx)
	t.helper = sync.OnceValues(func() (*cacheprog.Helper, error) { return cacheprog.Start(t.life, o.Command, o.Stderr) })
	t.warn = func(err error) {
		if err != nil && !errors.Is(err, cacheprog.ErrMiss) && !errors.Is(err, errNotSent) && ctx.Err() == nil {
			o.Warn(err)
		}
	}
	t.patience.limit = o.Timeout
	t.patience.giveUp = func() { t.end(fmt.Errorf("%w for a timeout of %v", ErrSlow, o.Timeout)) }
	for kind := range t.turns {
		t.turns[kind] = make(chan struct{}, inFlight)
	}
	return t
}

// inBackground makes a request when its turn comes, and then calls done. The caller holds the lock.
func (t *Team) inBackground(kind Kind, request func(*cacheprog.Helper) error, done func(error)) {
	t.started = true
	t.working.Go(func() {
		t.turns[kind] <- struct{}{}
		err := t.send(kind, request)
		<-t.turns[kind]
		t.warn(err)
		done(err)
	})
}

func (t *Team) send(kind Kind, request func(*cacheprog.Helper) error) error {
	helper, err := t.helper()
	if err = cmp.Or(err, context.Cause(t.life)); err != nil {
		return err
	}
	// Kernels are many, and each is worth little. Without them, a slow helper may still keep up with the exports.
	if kind == OfKernel && t.patience.strained() {
		return fmt.Errorf("%w to share kernels", ErrSlow)
	}
	defer t.patience.refund(worth[kind])
	return request(helper)
}

// Expect starts to fetch what Get will soon be asked for, so that many keys cost one wait.
func (t *Team) Expect(kind Kind, k Key) {
	if t != nil {
		t.fetch(kind, k)
	}
}

func (t *Team) fetch(kind Kind, k Key) *fetch {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.fetches[k] == nil {
		f := &fetch{done: make(chan struct{})}
		t.fetches[k] = f
		t.inBackground(kind, func(helper *cacheprog.Helper) (err error) {
			f.body, err = helper.Get(k[:])
			return err
		}, func(err error) {
			f.err = err
			close(f.done)
		})
	}
	return t.fetches[k]
}

// Get returns the data for k, if the helper has it whole and decode accepts it. Otherwise
// the error is ErrMissing, ErrDamaged or the helper's fault.
func (t *Team) Get(kind Kind, k Key, decode func(data []byte) error) (data []byte, err error) {
	if t == nil {
		return nil, ErrMissing
	}
	f, stop := t.fetch(kind, k), t.patience.wait()
	<-f.done
	stop()
	if err = f.err; errors.Is(err, cacheprog.ErrMiss) {
		err = ErrMissing
	} else if err == nil {
		if _, data, err = unseal(k, f.body); err != nil || decode(data) != nil {
			data, err = nil, ErrDamaged
			t.warn(errors.New("it served an entry that is damaged, or is another key's"))
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.fetches, k)
	if t.counts[kind].Asked++; err == nil {
		t.counts[kind].Served++
	} else if errors.Is(err, ErrDamaged) {
		t.spoilt[k] = true
	}
	return data, err
}

// Put gives the helper the data for k, and does not wait for it.
func (t *Team) Put(kind Kind, k Key, data []byte) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var label Label // the names of a user's packages stay on the machine
	if t.spoilt[k] {
		// Many helpers file a body under its hash, and skip one that they seem to have. Other bytes get past the damaged copy.
		label.Target = rand.Text()
	}
	t.inBackground(kind, func(helper *cacheprog.Helper) error {
		body := seal(k, label, data)
		if !helper.CanPut() || len(body) > cacheprog.MaxBody {
			return errNotSent
		}
		return helper.Put(k[:], body)
	}, func(err error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if err == nil {
			t.counts[kind].Stored++
		}
	})
}

// RoundTrip puts a few bytes, and reports whether the helper then serves them.
func (t *Team) RoundTrip() bool {
	k := NewKey(rand.Text())
	t.Put(OfExport, k, k[:])
	t.flush()
	_, err := t.Get(OfExport, k, func([]byte) error { return nil })
	return err == nil
}

// flush waits until the helper has taken all that was put.
func (t *Team) flush() {
	defer t.patience.wait()()
	t.working.Wait()
}

// Close waits for the helper to take all that was put, and to exit.
func (t *Team) Close() Report {
	defer t.end(nil)
	if !t.started {
		return Report{}
	}
	t.flush()
	stop := t.patience.wait()
	if helper, err := t.helper(); err == nil {
		err = helper.Close()
		t.warn(cmp.Or(context.Cause(t.life), err))
	}
	stop()
	return Report{t.counts, t.patience.total()}
}

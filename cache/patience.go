package cache

import (
	"sync"
	"time"
)

// patience bounds the time that a build loses to a helper. A limit on each request would not: a helper could take
// nearly that long over each of a thousand. One limit on them all would fail a good helper in a long build.
// So there is an allowance that runs down while anyone waits, and that each answer tops up a little.
type patience struct {
	limit  time.Duration // the allowance starts at this, and never exceeds it
	giveUp func()

	mu      sync.Mutex
	used    time.Duration // of the allowance
	peak    time.Duration // of used
	waited  time.Duration // in all
	waiters int
	since   time.Time // when the durations were last brought up to date
	alarm   *time.Timer
}

// wait runs the clock until its result is called.
func (p *patience) wait() (done func()) {
	p.change(func() { p.waiters++ })
	return func() { p.change(func() { p.waiters-- }) }
}

func (p *patience) refund(d time.Duration) { p.change(func() { p.used = max(p.used-d, 0) }) }

// strained reports whether half of the allowance has ever been used.
func (p *patience) strained() (was bool) {
	p.change(func() { was = p.peak > p.limit/2 })
	return was
}

func (p *patience) total() (waited time.Duration) {
	p.change(func() { waited = p.waited })
	return waited
}

// change brings the durations up to date, calls f, and sets the alarm anew.
func (p *patience) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.waiters > 0 {
		p.alarm.Stop()
		p.used += now.Sub(p.since)
		p.peak = max(p.peak, p.used)
		p.waited += now.Sub(p.since)
	}
	p.since = now
	if f(); p.waiters > 0 {
		p.alarm = time.AfterFunc(p.limit-p.used, p.giveUp)
	}
}

package cuda

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// A mailbox is the one that package plan describes, in the host's memory.
//
// Any use of the driver may block, so the goroutine that makes a call cannot be counted on to notice
// that it is cancelled. A second one watches the context, and never uses the driver. It is started by
// a timer and not by context.AfterFunc, which would allocate in every call.
type mailbox struct {
	mapper  driver.Mapper
	words   []atomic.Uint64
	address uint64

	timer *time.Timer     // starts watch
	done  <-chan struct{} // the context's, from open to shut
	ended chan struct{}   // has no buffer, so that once shut has sent, watch does nothing more
}

// unwatched is the time for which a call runs before it is watched. A shorter one starts no goroutine.
const unwatched = time.Millisecond

// newMailbox returns nil if the driver cannot map one.
func newMailbox(d driver.Driver) *mailbox {
	mapper, ok := d.(driver.Mapper)
	if !ok {
		return nil
	}
	words, address, err := mapper.Map(plan.MailboxWords)
	if err != nil {
		return nil
	}
	return &mailbox{mapper: mapper, words: words, address: address, ended: make(chan struct{})}
}

func (m *mailbox) free() error {
	if m == nil {
		return nil
	}
	return m.mapper.Unmap(m.words)
}

// open readies the words for a call, and passes on its cancellation until shut.
func (m *mailbox) open(ctx context.Context) {
	m.words[plan.Cancel].Store(plan.Running)
	m.words[plan.Stopped].Store(0)
	switch m.done = ctx.Done(); {
	case m.done == nil:
	case m.timer == nil:
		m.timer = time.AfterFunc(unwatched, m.watch)
	default:
		m.timer.Reset(unwatched)
	}
}

func (m *mailbox) watch() {
	select {
	case <-m.done:
		m.cancel()
		<-m.ended
	case <-m.ended:
	}
}

// shut returns when nothing more can be written to the words, which may then serve another call or be freed.
func (m *mailbox) shut() {
	if m.done != nil && !m.timer.Stop() {
		m.ended <- struct{}{}
	}
	m.done = nil
}

func (m *mailbox) cancel() { m.words[plan.Cancel].Store(0) }

func (m *mailbox) cancelled() bool { return m.words[plan.Cancel].Load() == 0 }

// takeRequest reports whether a task has made one since the last time. No kernel is running.
func (m *mailbox) takeRequest() bool { return m.words[plan.Stopped].Swap(0) != 0 }

// Package progress shows one changing line on a terminal, once work has gone on for a while.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	delay    = time.Second
	interval = 200 * time.Millisecond
	width    = 72 // a line that wrapped could not be erased
)

// Line is a line of status. One that is nil shows nothing.
type Line struct {
	mutex   sync.Mutex
	to      io.Writer
	started time.Time
	timer   *time.Timer // nil once it has stopped
	status  string
	shown   bool
	midLine bool // other output has not ended its line
}

// Start returns nil unless w is a terminal. The caller must Stop the result.
func Start(w io.Writer) *Line {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(f.Fd())) {
		return nil
	}
	return start(w)
}

func start(w io.Writer) *Line {
	l := &Line{to: w, started: time.Now()}
	l.locked(func() { l.timer = time.AfterFunc(delay, func() { l.locked(l.draw) }) })
	return l
}

func (l *Line) locked(f func()) {
	if l != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		f()
	}
}

func (l *Line) draw() {
	if l.timer == nil {
		return
	}
	if !l.midLine {
		_, _ = fmt.Fprintf(l.to, "\r\x1b[K%3.0fs %.*s", time.Since(l.started).Seconds(), width, l.status)
		l.shown = true
	}
	l.timer.Reset(interval)
}

func (l *Line) erase() {
	if l.shown {
		_, _ = io.WriteString(l.to, "\r\x1b[K")
		l.shown = false
	}
}

// Set changes the status.
func (l *Line) Set(status string) { l.locked(func() { l.status = status }) }

// Stop erases the line for good.
func (l *Line) Stop() {
	l.locked(func() {
		l.erase()
		l.timer.Stop()
		l.timer = nil
	})
}

// Around returns a writer to w, which may be the same terminal, that erases the line first.
func (l *Line) Around(w io.Writer) io.Writer {
	if l == nil {
		return w
	}
	return around{l, w}
}

type around struct {
	*Line
	w io.Writer
}

func (a around) Write(data []byte) (n int, err error) {
	a.locked(func() {
		a.erase()
		if n, err = a.w.Write(data); n > 0 {
			a.midLine = data[n-1] != '\n'
		}
	})
	return n, err
}

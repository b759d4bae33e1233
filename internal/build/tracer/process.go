package tracer

import (
	"bytes"
	"errors"
	"io"
	"time"
)

// A process is one run of a tracer.
type process struct {
	dir, work      string        // where it runs, and a folder for its temporary files
	build, args    []string      // for the go command, and for the tracer
	limit          time.Duration // which does not count the time to build it
	stdout, stderr io.Writer
}

// grace is how long a tracer has to print its stacks, and its children to let go of its output.
const grace = 2 * time.Second

var (
	errLate       = errors.New("the tracer ran out of time")
	errNotStarted = errors.New("cannot start the tracer")
)

// A tail holds back the end of a stream, where a crash would be, and passes on the rest.
// So a loop that prints for ever does not fill memory.
type tail struct {
	held bytes.Buffer
	rest io.Writer
}

func (t *tail) Write(data []byte) (int, error) {
	const most = 1 << 20
	t.held.Write(data)
	if extra := t.held.Len() - most; extra > 0 {
		if _, err := t.rest.Write(t.held.Next(extra)); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// Package cacheprog runs a cache helper: a program that speaks the go command's GOCACHEPROG protocol, and keeps
// bodies under keys wherever it likes. "go doc cmd/go/internal/cacheprog" defines the protocol.
//
// Nothing here has a time limit, or checks a body. Every call returns once the context that started the helper has ended.
package cacheprog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// MaxBody is the size of the largest body that is read. It keeps a wrong file from filling memory, and no entry should come near it.
const MaxBody = 256 << 20

// ErrMiss means that the helper has no body for a key.
var ErrMiss = errors.New("the helper has no such entry")

// Helper is a running helper. Several goroutines may use it at once.
// Its errors are clauses about the helper, such as "it cannot be started".
type Helper struct {
	life   context.Context // its cause is why the helper is gone
	kill   context.CancelCauseFunc
	exited chan struct{}
	end    exit // once it has exited
	knows  []string

	sending sync.Mutex
	stdin   io.WriteCloser

	mu      sync.Mutex
	lastID  int64
	pending map[int64]chan response
}

// Start runs a command, and waits for its greeting. The helper is killed when ctx ends.
func Start(ctx context.Context, command []string, stderr io.Writer) (*Helper, error) {
	greeting := make(chan response, 1)
	h := &Helper{exited: make(chan struct{}), pending: map[int64]chan response{0: greeting}}
	h.life, h.kill = context.WithCancelCause(ctx)
	if err := h.spawn(command, stderr); err != nil {
		h.kill(err)
		return nil, fmt.Errorf("it cannot be started: %w", err)
	}
	hello, err := h.await(greeting)
	if h.knows = hello.KnownCommands; err == nil && !h.CanGet() && !h.CanPut() {
		err = errors.New("it knows neither get nor put")
	}
	if err != nil {
		h.kill(err)
		<-h.exited
		return nil, err
	}
	return h, nil
}

func (h *Helper) spawn(command []string, stderr io.Writer) (err error) {
	cmd := exec.CommandContext(h.life, command[0], command[1:]...)
	from, stdout := io.Pipe()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = time.Second // for its children to let go of its output
	killAsGroup(cmd)
	if h.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = cmd.Wait() // the state says how it ended
		h.end = exit{cmd.ProcessState}
		stdout.CloseWithError(h.end)
		close(h.exited)
	}()
	go func() {
		h.kill(h.deliver(from))
		_ = from.Close() // it cannot fail
	}()
	return nil
}

type exit struct{ state *os.ProcessState }

func (e exit) Error() string { return fmt.Sprintf("it ended, with %v", e.state) }

// deliver hands each response to the request that waits for it, and returns why there are no more.
func (h *Helper) deliver(from io.Reader) error {
	for next := responses(from); ; {
		r, err := next()
		if errors.As(err, new(exit)) {
			return err
		} else if err != nil {
			return fmt.Errorf("it does not speak the GOCACHEPROG protocol: %w", err)
		}
		h.mu.Lock()
		waiting := h.pending[r.ID]
		delete(h.pending, r.ID)
		h.mu.Unlock()
		if waiting == nil {
			return fmt.Errorf("it answered request %d, which was not open", r.ID)
		}
		waiting <- r
	}
}

func (h *Helper) call(r request, body []byte) (response, error) {
	answer := make(chan response, 1)
	h.mu.Lock()
	h.lastID++
	r.ID, h.pending[h.lastID] = h.lastID, answer
	h.mu.Unlock()

	h.sending.Lock()
	_, _ = h.stdin.Write(encode(r, body)) // a helper that has stopped reading will not answer, and its exit says more
	h.sending.Unlock()
	return h.await(answer)
}

func (h *Helper) await(answer <-chan response) (response, error) {
	select {
	case r := <-answer:
		if cause, _, _ := strings.Cut(strings.TrimSpace(r.Err), "\n"); r.Err != "" {
			return r, fmt.Errorf("it reported %.300q", cause)
		}
		return r, nil
	case <-h.life.Done():
		return response{}, context.Cause(h.life)
	}
}

// CanGet reports whether the helper serves bodies.
func (h *Helper) CanGet() bool { return slices.Contains(h.knows, get) }

// CanPut reports whether it takes them.
func (h *Helper) CanPut() bool { return slices.Contains(h.knows, put) }

// Get returns the body that the helper has for a key, or ErrMiss.
func (h *Helper) Get(key []byte) ([]byte, error) {
	if !h.CanGet() {
		return nil, ErrMiss
	}
	r, err := h.call(request{Command: get, ActionID: key}, nil)
	if err != nil {
		return nil, err
	} else if r.Miss {
		return nil, ErrMiss
	}
	// The file may be on a remote disk that has stopped.
	var body []byte
	read := make(chan error, 1)
	go func() {
		var err error
		body, err = readBody(r.DiskPath)
		read <- err
	}()
	select {
	case <-h.life.Done():
		return nil, context.Cause(h.life)
	case err := <-read:
		if err != nil {
			return nil, fmt.Errorf("it served a file that cannot be read: %w", err)
		}
		return body, nil
	}
}

func readBody(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // reading a pipe would never end
		return nil, fmt.Errorf("%s is not a plain file", path)
	case info.Size() > MaxBody:
		return nil, fmt.Errorf("%s has %d bytes, which is more than any entry", path, info.Size())
	}
	return os.ReadFile(path)
}

// Put gives the helper a body for a key. It must be one that CanPut.
func (h *Helper) Put(key, body []byte) error {
	sum := sha256.Sum256(body)
	_, err := h.call(request{Command: put, ActionID: key, OutputID: sum[:], BodySize: len(body)}, body)
	return err
}

// Close waits for the helper to exit, since it may still be uploading what it was given.
func (h *Helper) Close() (err error) {
	if slices.Contains(h.knows, shutDown) {
		_, err = h.call(request{Command: shutDown}, nil)
	}
	_ = h.stdin.Close() // its exit may have closed it
	<-h.exited
	switch {
	case err != nil && !errors.Is(err, h.end): // the protocol lets it leave without an answer
		return err
	case !h.end.state.Success():
		return h.end
	}
	return nil
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A server is the service on a port of its own, with a client.
type server struct {
	*service
	address  string
	client   http.Client
	shutDown func() error
	left     atomic.Int64 // the fits that were cancelled
}

// Write takes a line of the log.
func (s *server) Write(line []byte) (int, error) {
	if strings.Contains(string(line), `status=499 error="context canceled"`) {
		s.left.Add(1)
	}
	return len(line), nil
}

func start(t *testing.T, calls int, patience time.Duration) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &server{address: listener.Addr().String(), client: http.Client{Transport: new(http.Transport)}}
	s.service = newService(calls, patience, slog.New(slog.NewTextHandler(s, nil)))
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- serve(ctx, listener, s.service) }()
	s.shutDown = sync.OnceValue(func() error { stop(); return <-served })
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		if err := s.shutDown(); err != nil {
			t.Error(err)
		}
	})
	return s
}

type reply struct {
	answer
	Error  string
	status int
}

func (s *server) post(ctx context.Context, body io.Reader) (r reply) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+s.address+"/fit", body)
	if err != nil {
		return reply{Error: err.Error()}
	}
	response, err := s.client.Do(request)
	if err != nil {
		return reply{Error: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	if err := json.NewDecoder(response.Body).Decode(&r); err != nil {
		return reply{Error: err.Error()}
	}
	r.status = response.StatusCode
	return r
}

// await waits for something that must come about, however busy the machine is.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// fitting reports whether any goroutine is running compiled code.
func fitting() bool {
	stacks := make([]byte, 1<<20)
	return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "modelgen.(*FitCall).Run")
}

type data struct {
	X [][]float64 `json:"x"`
	Y []float64   `json:"y"`
}

func randomData(seed uint64, rows, columns int) (d data) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range rows {
		row, y := make([]float64, columns), float64(i%2)
		for j := range row {
			row[j] = math.Round(100*random.NormFloat64()+30*y) / 100
		}
		d.X, d.Y = append(d.X, row), append(d.Y, y)
	}
	return d
}

func (d data) String() string {
	text, _ := json.Marshal(d) // its numbers are finite
	return string(text)
}

// verify works out the loss and its gradient in plain Go. The loss is strictly convex, so only the right answer is level.
func (d data) verify(r reply) error {
	columns := len(d.X[0])
	if r.status != http.StatusOK || len(r.Weights) != columns {
		return fmt.Errorf("%d rows of %d gave %+v", len(d.X), columns, r)
	}
	loss, grad := 0.0, make([]float64, columns+1)
	for j, w := range r.Weights {
		loss, grad[j] = loss+w*w/2, w
	}
	for i, row := range d.X {
		odds := r.Bias
		for j, x := range row {
			odds += x * r.Weights[j]
		}
		loss += math.Log1p(math.Exp(odds)) - d.Y[i]*odds
		miss := 1/(1+math.Exp(-odds)) - d.Y[i]
		for j, x := range row {
			grad[j] += miss * x
		}
		grad[columns] += miss
	}
	n, steepest := float64(len(d.X)), 0.0
	for _, g := range grad {
		steepest = max(steepest, math.Abs(g))
	}
	if !(steepest/n < 2e-8 && math.Abs(loss/n-r.Loss) < 1e-10) {
		return fmt.Errorf("%+v has the loss %v and the slope %v", r, loss/n, steepest/n)
	}
	return nil
}

// slow takes many seconds to fit: its Hessian of 1500 rows overflows, so each step tries in vain to factorise it many times.
var slow = func() string {
	d := randomData(1, 20, 1500)
	d.X[0][0] = 1e200
	return d.String()
}()

var badBodies = []struct {
	body   string
	status int
	want   string
}{
	{``, 400, "must be like"},
	{`x=1&y=0`, 400, "invalid character"},
	{`{"x": [[1], [2]], "y": [0, 1`, 400, "unexpected EOF"},
	{`{"x": [[1], [2]], "y": [0, 1]} {}`, 400, "goes on after"},
	{`{"x": [[1], [2]], "labels": [0, 1]}`, 400, `unknown field "labels"`},
	{`{"x": [1, 2], "y": [0, 1]}`, 400, "must be like"},
	{`{"x": [], "y": []}`, 400, "missing or empty"},
	{`{"x": [[1], [2, 3]], "y": [0, 1]}`, 400, "x[1] has 2 numbers, but x[0] has 1"},
	{`{"x": [[1], [null]], "y": [0, 1]}`, 400, "null is not a finite number"},
	{`{"x": [[1], ["NaN"]], "y": [0, 1]}`, 400, `"NaN" is not a finite number`},
	{`{"x": [[1], [1e999]], "y": [0, 1]}`, 400, "1e999 is not a finite number"},
	{`{"x": [[1], [2]], "y": [0, 1, 1]}`, 422, "y has shape [3] but must have shape [n] (n = 2 from x"},
	{`{"x": [[1], [2]], "y": [0, 2]}`, 422, "each y must be 0 or 1"},
	{`{"x": [[1], [2]], "y": [1, 1]}`, 422, "both a 0 and a 1"},
	{`{"x": [` + strings.Repeat(`[1.7e308], `, 3) + `[1]], "y": [0, 0, 1, 1]}`, 422, "scale the columns"},
}

func expect(t *testing.T, r reply, status int, want string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.Error, want) {
		t.Errorf("got %d %q, want %d %q", r.status, r.Error, status, want)
	}
}

func TestDataOfAnySize(t *testing.T) {
	s := start(t, 1, time.Minute)
	for _, size := range [][2]int{{2, 1}, {7, 0}, {100_000, 3}, {5, 60}, {500, 17}} {
		d := randomData(1, size[0], size[1])
		if err := d.verify(s.post(t.Context(), strings.NewReader(d.String()))); err != nil {
			t.Error(err)
		}
	}
}

func TestHugeColumns(t *testing.T) {
	r := start(t, 1, time.Minute).post(t.Context(), strings.NewReader(`{"x": [[1e200], [2e200], [3e200], [4e200]], "y": [0, 1, 0, 1]}`))
	// The prior is as nothing beside so small a weight, and this is the plain fit to 1, 2, 3 and 4.
	if r.status != http.StatusOK || !(math.Abs(r.Weights[0]*1e200-0.90818426) < 1e-7 && math.Abs(r.Bias+2.27046066) < 1e-7) {
		t.Errorf("got %+v", r)
	}
}

func TestBadBodies(t *testing.T) {
	s := start(t, 1, time.Minute)
	for _, bad := range badBodies {
		expect(t, s.post(t.Context(), strings.NewReader(bad.body)), bad.status, bad.want)
	}
	expect(t, s.post(t.Context(), strings.NewReader(randomData(1, 2, 3000).String())), 413, "more than its limit of 268435456")
	largest := sample + strings.Repeat(" ", maxBody-len(sample))
	expect(t, s.post(t.Context(), strings.NewReader(largest+" ")), 413, "more than 16 MiB")
	expect(t, s.post(t.Context(), strings.NewReader(largest)), 200, "")
}

func TestAFitStopsWhenItsClientLeaves(t *testing.T) {
	s := start(t, 1, time.Hour)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	go s.post(ctx, strings.NewReader(slow))
	await(t, "the fit starts", fitting)
	leave()
	// A fit that ran to its end would be logged with 200.
	await(t, "the fit is cancelled", func() bool { return s.left.Load() == 1 })
	if fitting() {
		t.Error("compiled code is still running")
	}
	expect(t, s.post(t.Context(), strings.NewReader(sample)), 200, "")
}

func TestPatienceRunsOut(t *testing.T) {
	s := start(t, 1, 500*time.Millisecond)
	stalled, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	expect(t, s.post(t.Context(), stalled), 408, "the body took more than 500ms")
	expect(t, s.post(t.Context(), strings.NewReader(slow)), 422, "the fit took more than 500ms")
}

func TestShutdownLetsARequestFinish(t *testing.T) {
	s := start(t, 1, time.Minute)
	body, writer := io.Pipe()
	replies, down := make(chan reply, 1), make(chan error, 1)
	go func() { replies <- s.post(t.Context(), body) }()
	await(t, "the request is under way", func() bool { return len(s.idle) == 0 })
	go func() { down <- s.shutDown() }()
	await(t, "new requests are refused", func() bool {
		connection, err := net.Dial("tcp", s.address)
		return err != nil || connection.Close() != nil
	})
	if len(down) > 0 {
		t.Error("serve returned with a request under way")
	}
	_, err := io.WriteString(writer, sample)
	writer.CloseWithError(err)
	expect(t, <-replies, 200, "")
}

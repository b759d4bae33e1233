package gpucheck

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// The peer writes a line that says what it runs on. It then reads requests and writes
// replies. Each is a line of JSON, followed by the elements of its arrays.
type (
	request struct {
		Name          string
		Dims          []int // the arguments that are sizes
		Args, Results []layout
		schedule
	}
	layout struct {
		Type  string
		Shape []int
	}
	reply struct{ Nanoseconds []time.Duration }
)

// A peer is a running peer.py. It ends with its worker.
type peer struct {
	command  *exec.Cmd
	requests io.Writer
	replies  *bufio.Reader
	log      bytes.Buffer
	about    string
}

func (w *Worker) findPeer(ctx context.Context) (_ outcome, err error) {
	if w.peer == nil {
		w.stage("starting JAX")
		if w.peer, err = startPeer(ctx, w.Peer); err != nil {
			return outcome{}, fmt.Errorf("%w, so nothing is timed beside it: %w", errAbsent, err)
		}
	}
	return outcome{Detail: w.peer.about}, nil
}

func startPeer(ctx context.Context, command []string) (_ *peer, err error) {
	if len(command) == 0 {
		return nil, errors.New("no peer was given")
	}
	p := &peer{command: exec.CommandContext(ctx, command[0], command[1:]...)}
	p.command.Stderr = &p.log
	if p.requests, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	p.replies = bufio.NewReader(replies)
	if p.about, err = p.replies.ReadString('\n'); err != nil {
		return nil, p.explain()
	}
	p.about = strings.TrimSpace(p.about)
	return p, nil
}

// explain is for a peer that has stopped reading or writing. Python's last line names the cause.
func (p *peer) explain() error {
	ending := p.command.Wait()
	log := strings.TrimSpace(p.log.String())
	return fmt.Errorf("the peer ended early (%v): %s\n%s", ending, log[strings.LastIndex(log, "\n")+1:], log) //nolint:errorlint // it may be nil
}

// race times a program's twin, and checks that it is a time for the same results.
func (w *Worker) race(ctx context.Context, p *loaded) (outcome, error) {
	if _, err := w.findPeer(ctx); err != nil {
		return outcome{}, err
	}
	w.tell(note{Sizes: p.real})
	w.stage("running")
	args := gpufit.Values(p.export, p.args(p.real...))
	ours, err := p.Run(ctx, nil, args)
	if err != nil {
		return outcome{}, err
	}
	w.stage("running JAX")
	r := request{Name: p.name, Dims: []int{}, Results: ir.Map(ours, layoutOf), schedule: w.schedule()}
	var arrays []interp.Array
	for i, leaf := range export.Leaves(p.export.Params...) {
		if leaf.Form == export.Dim {
			r.Dims = append(r.Dims, args[i].Shape[0])
		} else {
			r.Args, arrays = append(r.Args, layoutOf(args[i])), append(arrays, args[i])
		}
	}
	times, theirs, err := w.peer.ask(r, arrays, ours)
	if err != nil {
		return outcome{}, err
	}
	w.stage("comparing with JAX")
	var allowed allowance
	if p.twinError != nil {
		allowed.relative = p.twinError(p.real)
	}
	off, err := compare(ours, theirs, allowed)
	return outcome{Median: median(times), Detail: fmt.Sprintf("%v, and within %.0e", brief(median(times)), off)}, err
}

func layoutOf(a interp.Array) layout { return layout{a.DType.String(), append([]int{}, a.Shape...)} }

// ask expects results of the same types and shapes as like.
func (p *peer) ask(r request, args, like []interp.Array) (times []time.Duration, results []interp.Array, err error) {
	input, err := json.Marshal(r)
	if err != nil {
		return nil, nil, err
	}
	input = append(input, '\n')
	for _, a := range args {
		size := a.DType.Bytes()
		input = slices.Grow(input, size*len(a.Data)+8)
		for _, x := range a.Data {
			input = binary.LittleEndian.AppendUint64(input, uint64(x))[:len(input)+size]
		}
	}
	if _, err := p.requests.Write(input); err != nil {
		return nil, nil, p.explain()
	}
	line, err := p.replies.ReadBytes('\n')
	if err != nil {
		return nil, nil, p.explain()
	}
	var answer reply
	if err := json.Unmarshal(line, &answer); err != nil || len(answer.Nanoseconds) == 0 {
		return nil, nil, fmt.Errorf("cannot read the peer's reply %.200q", line)
	}
	results = slices.Clone(like)
	for i, a := range like {
		results[i].Data = make([]ir.Scalar, len(a.Data))
		var word [8]byte
		for j := range a.Data {
			if _, err := io.ReadFull(p.replies, word[:a.DType.Bytes()]); err != nil {
				return nil, nil, p.explain()
			}
			results[i].Data[j] = ir.Scalar(binary.LittleEndian.Uint64(word[:]))
		}
	}
	return answer.Nanoseconds, results, nil
}

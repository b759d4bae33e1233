package gpucheck

import (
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

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
)

// The peer reads a request and writes a reply. Each is a line of JSON, and then the elements of its arrays.
type (
	request struct {
		Name          string
		Bytes         int // of an element
		Shapes        [][]int
		WarmUps, Runs int
	}
	reply struct {
		Device      string
		Nanoseconds []time.Duration
	}
)

func (c *Check) runPeer(ctx context.Context, verb string, input io.Reader) ([]byte, error) {
	if len(c.Peer) == 0 {
		return nil, errors.New("no peer was given")
	}
	command := exec.CommandContext(ctx, c.Peer[0], slices.Concat(c.Peer[1:], []string{verb})...)
	command.Stdin = input
	out, err := command.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		lines := strings.Split(strings.TrimSpace(string(failure.Stderr)), "\n")
		return nil, fmt.Errorf("%s: %w: %s", c.Peer[0], err, lines[len(lines)-1])
	}
	return out, err
}

func (c *Check) findPeer(ctx context.Context) error {
	version, err := c.runPeer(ctx, "version", nil)
	if err == nil {
		c.say("      JAX %s", bytes.TrimSpace(version))
	}
	return err
}

// timePeer expects results of the same types and shapes as like.
func (c *Check) timePeer(ctx context.Context, name string, args, like []interp.Array) (timing, error) {
	size := args[0].DType.Bytes()
	input, err := json.Marshal(request{name, size, ir.Map(args, func(a interp.Array) []int { return append([]int{}, a.Shape...) }), warmUps, c.runs()})
	if err != nil {
		return timing{}, err
	}
	input = append(input, '\n')
	for _, a := range args {
		for _, x := range a.Data {
			input = binary.LittleEndian.AppendUint64(input, uint64(x))[:len(input)+size]
		}
	}
	output, err := c.runPeer(ctx, "time", bytes.NewReader(input))
	if err != nil {
		return timing{}, err
	}
	line, elements, _ := bytes.Cut(output, []byte("\n"))
	var r reply
	if err := json.Unmarshal(line, &r); err != nil || len(r.Nanoseconds) == 0 {
		return timing{}, fmt.Errorf("cannot read the peer's reply %.200q", line)
	}
	results, err := decode(elements, like)
	return timing{median(r.Nanoseconds), r.Device, results}, err
}

func decode(elements []byte, like []interp.Array) ([]interp.Array, error) {
	arrays := slices.Clone(like)
	for i, a := range like {
		size := a.DType.Bytes()
		if len(elements) < size*len(a.Data) {
			return nil, errors.New("the peer's results are too short")
		}
		arrays[i].Data = make([]ir.Scalar, len(a.Data))
		for j := range a.Data {
			var word [8]byte
			elements = elements[copy(word[:size], elements):]
			arrays[i].Data[j] = ir.Scalar(binary.LittleEndian.Uint64(word[:]))
		}
	}
	if len(elements) > 0 {
		return nil, errors.New("the peer's results are too long")
	}
	return arrays, nil
}

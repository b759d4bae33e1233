package cacheprog

import (
	"encoding/json"
	"io"
	"slices"
)

// The commands that a helper may know.
const (
	get      = "get"
	put      = "put"
	shutDown = "close"
)

// A request is a line of JSON on the helper's standard input.
type request struct {
	ID       int64
	Command  string
	ActionID []byte `json:",omitempty"` // the key
	OutputID []byte `json:",omitempty"` // the SHA-256 of the body
	BodySize int    `json:",omitempty"`
}

// A response is a JSON object on its standard output. The first is a greeting, with the ID 0. The rest come in any order.
type response struct {
	ID            int64
	KnownCommands []string
	Err           string
	Miss          bool
	DiskPath      string // of a file that holds the body
}

// encode returns the very bytes that the go command would send, blank line and all, since some helpers count lines.
func encode(r request, body []byte) []byte {
	header, _ := json.Marshal(r) // strings and numbers always encode
	if len(body) == 0 {
		return append(header, "\n\n"...)
	}
	inBase64, _ := json.Marshal(body)
	return slices.Concat(header, []byte("\n\n"), inBase64, []byte("\n"))
}

// maxResponse is far more than a path and a message take. It keeps a program that prints for ever from filling memory.
const maxResponse = 1 << 20

// responses returns a function that reads the next one.
func responses(from io.Reader) func() (response, error) {
	limited := &io.LimitedReader{R: from}
	decoder := json.NewDecoder(limited)
	return func() (r response, _ error) {
		limited.N = maxResponse
		err := decoder.Decode(&r)
		return r, err
	}
}

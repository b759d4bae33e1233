// Package export describes a traced function together with its Go interface. The
// tracer, which runs in a process of its own, is sent a [Request] and answers with a
// [Response], both as JSON but for the elements of large constants. It is part of the compiler and is not offered to programs.
package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
)

// Version changes whenever this package's JSON or the IR's text does. The tool and
// the library that a program imports may be different releases.
const Version = 6

// Request lists the functions to trace.
type Request struct {
	Version      int
	Package      string // its import path
	Declarations []Declaration
	Limits       Limits
}

// Limits bound the trace of each export. Zero is no limit.
type Limits struct {
	Ops, Depth int
	Constants  int64 // in bytes
}

// Declaration is what the source says of an export.
type Declaration struct {
	Name            string
	Pos             ir.Pos
	Params, Results []string    // their names; empty for an unnamed result
	Directives      []Directive // its //aotc:export lines
	Specialize      []Directive
}

// Directive is the text after the name of a directive.
type Directive struct {
	Pos  ir.Pos
	Text string
}

// Response holds an Export or an error for each declaration.
type Response struct {
	Version int
	Exports []*Export
	Errors  []*ir.Error
}

// TraceOne traces f in this process, with no limits. The tracer is aot.TraceForCompiler,
// which this package cannot import.
func TraceOne(tracer func(request []byte, functions ...any) ([]byte, error), d Declaration, f any) (*Export, error) {
	request, err := json.Marshal(Request{Version: Version, Declarations: []Declaration{d}})
	if err != nil {
		return nil, err
	}
	response, err := tracer(request, f)
	if err != nil {
		return nil, err
	}
	exports, err := Decode(response)
	if err != nil {
		return nil, err
	}
	return exports[0], nil
}

// Decode reads the answer of aot.TraceForCompiler.
func Decode(data []byte) ([]*Export, error) {
	line, blobs, _ := bytes.Cut(data, []byte("\n"))
	var header struct{ Version int }
	if err := json.Unmarshal(line, &header); err != nil || header.Version != Version {
		return nil, errors.New("this aotc command and the aotc module in go.mod are different releases\n" +
			"\trun the module's own: go get -tool github.com/aotc/aotc/cmd/aotc, then go tool aotc")
	}
	var response Response
	err := json.Unmarshal(line, &response)
	if err == nil {
		err = response.attachBlobs(blobs)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the traced program: %w", err)
	}
	return response.Exports, errors.Join(ir.Map(response.Errors, func(e *ir.Error) error { return e })...)
}

// Export is a traced function. Func's parameters and results are the array leaves
// of Params and Results, in order, less the results that an [ir.Give] gives. It then has a parameter for each of Constants.
type Export struct {
	Package         string // its import path
	Name            string
	Pos             ir.Pos
	Func            *ir.Func
	Params, Results []Tree
	Constants       []Constant
	Callbacks       []Callback    // by the Index of their ops
	Failures        []Failure     // by the Index of their Asserts
	Requires        []Requirement // to be checked before Func runs
	Cases           []ir.Case     // that have code of their own; a call takes the first that fits

	Prints   [][]ir.Piece // by the Index of their ops
	Warnings []*ir.Error  // one for each line that is likely a mistake
}

// Callback is a function of the host.
type Callback struct {
	Name    string
	Pos     ir.Pos
	In, Out Tree
}

// Failure is the message of an Assert. It holds {0}, {1} and so on for the op's values.
type Failure struct {
	Pos     ir.Pos
	Message string
	Values  int
}

// With returns the failure for the given values.
func (f Failure) With(values []int64) error {
	for i, v := range values {
		f.Message = strings.ReplaceAll(f.Message, "{"+strconv.Itoa(i)+"}", strconv.FormatInt(v, 10))
	}
	return &ir.Error{Pos: f.Pos, Message: f.Message}
}

// Requirement is a size that must not be negative.
type Requirement struct {
	Pos     ir.Pos
	Size    ir.Size
	Message string
}

// Form is the kind of a node of a Tree.
type Form uint8

// The forms.
const (
	Leaf Form = iota // an aot.Array
	Dim              // an aot.Dim parameter, which binds the size of its name
	Struct
	Slice
	Array // a Go array
)

// Tree is the structure of a parameter or result.
type Tree struct {
	Name     string // of the parameter, result or field; empty for an element
	Form     Form
	Type     ir.Type // of a Leaf; a Dim has its size as a shape
	Children []Tree  `json:",omitempty"`
	// Kept is the name of a struct of the user's package whose leaves agree with its tags.
	Kept string `json:",omitempty"`
}

// Path returns the Go expression for child i of t, where t is at path.
func (t Tree) Path(path string, i int) string {
	if t.Form == Struct {
		return path + "." + t.Children[i].Name
	}
	return path + "[" + strconv.Itoa(i) + "]"
}

// Nodes yields t and all under it, parents first, with their paths.
func (t Tree) Nodes(path string) iter.Seq2[string, Tree] {
	return func(yield func(string, Tree) bool) { t.visit(path, yield) }
}

func (t Tree) visit(path string, yield func(string, Tree) bool) bool {
	more := yield(path, t)
	for i := 0; more && i < len(t.Children); i++ {
		more = t.Children[i].visit(t.Path(path, i), yield)
	}
	return more
}

// IsLeaf reports whether t is a Leaf or a Dim.
func (t Tree) IsLeaf() bool { return t.Form == Leaf || t.Form == Dim }

// Leaves returns the leaves of the trees in order, each named by its path.
func Leaves(trees ...Tree) []Tree {
	var leaves []Tree
	for _, tree := range trees {
		for path, node := range tree.Nodes(tree.Name) {
			if node.IsLeaf() {
				node.Name = path
				leaves = append(leaves, node)
			}
		}
	}
	return leaves
}

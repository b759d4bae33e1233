package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	register.DoFn3x1[context.Context, beam.T, func(string), error](&draftFn{})
	register.DoFn3x1[context.Context, int, func(*string) bool, error](&publishFn{})
	register.Emitter1[string]()
	register.Iter1[string]()
}

// An output is the start of the paths of some files, which go on as in -00002-of-00004.jsonl.
type output string

func resultsOf(folder, job string) output  { return output(folder + "/" + job + "-results") }
func failuresOf(folder, job string) output { return output(folder + "/" + job + "-failures") }

func (o output) file(i, n int) string { return fmt.Sprintf("%s-%05d-of-%05d.jsonl", o, i, n) }
func (o output) pattern() string      { return string(o) + "-*.jsonl" }

// write writes each element of the collections as a line of JSON. textio.Write would send them all to one worker.
//
// Each bundle writes a draft of its own, and emits the name. A runner keeps the output of just one try at a bundle,
// so the names that arrive are of whole files, which hold each element once. Only those are given their final names.
func write(s beam.Scope, to output, collections ...beam.PCollection) {
	s = s.Scope("write")
	var drafts []beam.PCollection
	for _, elements := range collections {
		drafts = append(drafts, beam.ParDo(s, &draftFn{To: to}, elements))
	}
	beam.ParDo0(s, &publishFn{To: to}, beam.GroupByKey(s, beam.AddFixedKey(s, beam.Flatten(s, drafts...))))
}

type draftFn struct {
	To    output
	draft *draft // nil until the bundle has an element
}

type draft struct {
	path   string
	fs     filesystem.Interface
	file   io.WriteCloser
	buffer *bufio.Writer
}

func (fn *draftFn) StartBundle(func(string)) { fn.draft = nil }

func (fn *draftFn) ProcessElement(ctx context.Context, element beam.T, _ func(string)) error {
	if fn.draft == nil {
		path := fmt.Sprintf("%s-%s.draft", fn.To, rand.Text())
		fs, err := filesystem.New(ctx, path)
		if err != nil {
			return err
		}
		file, err := fs.OpenWrite(ctx, path)
		if err != nil {
			return errors.Join(err, fs.Close())
		}
		fn.draft = &draft{path, fs, file, bufio.NewWriter(file)}
	}
	if err := json.NewEncoder(fn.draft.buffer).Encode(element); err != nil {
		return fmt.Errorf("writing %s: %w", fn.To, err)
	}
	return nil
}

func (fn *draftFn) FinishBundle(emit func(string)) error {
	d := fn.draft
	if d == nil {
		return nil
	}
	if err := errors.Join(d.buffer.Flush(), d.file.Close(), d.fs.Close()); err != nil {
		return err
	}
	emit(d.path)
	return nil
}

type publishFn struct{ To output }

func (fn *publishFn) ProcessElement(ctx context.Context, _ int, next func(*string) bool) error {
	var drafts []string
	for path := ""; next(&path); {
		drafts = append(drafts, path)
	}
	slices.Sort(drafts) // so that a retry gives each the same number
	fs, err := filesystem.New(ctx, string(fn.To))
	if err != nil {
		return err
	}
	defer func() { _ = fs.Close() }()
	for i, path := range drafts {
		final := fn.To.file(i, len(drafts))
		if err := filesystem.Rename(ctx, fs, path, final); err != nil {
			if _, missing := fs.Size(ctx, final); missing != nil { // or an earlier try renamed it
				return err
			}
		}
	}
	return nil
}

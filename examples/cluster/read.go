package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/fileio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func init() {
	register.Function3x1(readShard)
	register.Emitter1[line]()
}

// A line knows where it came from, which is why this file is here in place of textio.Read.
type line struct {
	File string
	Line int
	Text string
}

// read deals the shards out to at most n branches, and returns the lines of each.
//
// The branches are for Prism, which gives all of a stage to one bundle unless that stalls.
// Other runners share out the shards at the Reshuffle, and need only one branch.
func read(s beam.Scope, shards []string, n int) (branches []beam.PCollection) {
	s = s.Scope("read")
	hands := make([][]string, min(n, len(shards)))
	for i, shard := range shards {
		hands[i%n] = append(hands[i%n], shard)
	}
	for _, hand := range hands {
		branches = append(branches, beam.ParDo(s, readShard, beam.Reshuffle(s, beam.CreateList(s, hand))))
	}
	return branches
}

func readShard(ctx context.Context, path string, emit func(line)) error {
	return scan(ctx, path, func(l line) bool {
		emit(l)
		return true
	})
}

// scan yields each line of a file that is not blank, until yield returns false. A file named .gz is decompressed.
func scan(ctx context.Context, path string, yield func(line) bool) error {
	file, err := fileio.ReadableFile{Metadata: fileio.FileMetadata{Path: path}}.Open(ctx)
	if err != nil {
		return fmt.Errorf("opening %s: %w", path, err)
	}
	defer func() { _ = file.Close() }()
	// Windows may start UTF-8 with a byte-order mark, or write UTF-16.
	r := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for n := 1; ; n++ {
		text, err := r.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("reading %s, line %d: %w", path, n, err)
		}
		if text = strings.TrimSpace(text); text != "" && !yield(line{path, n, text}) || err != nil {
			return nil
		}
	}
}

// list returns the files that match a pattern, in any file system that the program imports.
func list(ctx context.Context, pattern string) ([]string, error) {
	fs, err := filesystem.New(ctx, pattern)
	if err != nil {
		return nil, err
	}
	files, err := fs.List(ctx, pattern)
	if err = errors.Join(err, fs.Close()); err != nil {
		return nil, fmt.Errorf("listing %s: %w", pattern, err)
	}
	return files, nil
}

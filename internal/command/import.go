package command

import (
	"context"
	"time"

	"github.com/aotc/aotc/internal/build/importer"
	"github.com/aotc/aotc/internal/build/source"
)

// Import is the command aotc import.
type Import struct {
	Streams
	Files  []string
	Output string
}

// Run makes an export of each file that JAX has serialised.
func (i Import) Run() error { return importer.Import(i.Files, i.Output, i.Err) }

// load finds packages, and fails if a Go file from aotc import no longer fits its .jax file.
func load(ctx context.Context, patterns []string) (source.Found, error) {
	found, err := source.Load(ctx, patterns)
	for i := 0; i < len(found.Packages) && err == nil; i++ {
		err = importer.Check(found.Packages[i].Dir)
	}
	return found, err
}

// load first writes such Go files again, unless b only checks. They are inputs, so the build then starts afresh.
func (b Build) load(ctx context.Context, started *time.Time) (source.Found, error) {
	if b.Check {
		return load(ctx, b.Patterns)
	}
	found, err := source.Load(ctx, b.Patterns)
	if err != nil {
		return found, err
	}
	again := false
	for _, p := range found.Packages {
		changed, err := importer.Refresh(p.Dir, b.Err)
		if err != nil {
			return found, err
		}
		again = again || changed
	}
	if !again {
		return found, nil
	}
	*started = time.Now()
	return load(ctx, b.Patterns)
}

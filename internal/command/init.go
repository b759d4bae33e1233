package command

import (
	"context"

	"github.com/aotc/aotc/internal/build/scaffold"
)

// Init is the command aotc init.
type Init struct{ Streams }

// Run starts a project in the current folder.
func (i Init) Run(ctx context.Context) error { return scaffold.Start(ctx, i.Err) }

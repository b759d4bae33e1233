//go:build !unix

package tracer

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/aotc/aotc/internal/build/source"
)

// run builds the tracer and then runs it. With no signals, it can only kill that one process, and learns nothing of its stack.
func (p process) run(ctx context.Context) error {
	program := filepath.Join(p.work, "tracer.exe")
	build := source.Go(ctx, p.dir, slices.Concat([]string{"build", "-o", program}, p.build)...)
	build.Stderr = p.stderr
	if err := build.Run(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.limit, errLate)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, p.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.dir, p.stdout, p.stderr, grace
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return errors.Join(err, context.Cause(ctx))
	}
	return nil
}

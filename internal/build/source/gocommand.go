package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
)

// Go returns a go command that works in dir and builds for this machine, even when
// the caller is cross-compiling. Of the user's GOFLAGS it has only those that are [heeded], and it has no cache helper.
func Go(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = dir, append(environWithoutCacheProg(), "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOFLAGS="+userFlags().String())
	return cmd
}

// Output runs a go command. If that fails, the error is what it said.
func Output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		return nil, errors.New(string(bytes.TrimSpace(failed.Stderr)))
	} else if err != nil {
		return nil, fmt.Errorf("aotc needs the go command: %w", err)
	}
	return out, nil
}

// Ask runs a go command that prints JSON values, and returns them.
func Ask[T any](ctx context.Context, dir string, args ...string) (values []T, err error) {
	out, err := Output(Go(ctx, dir, args...))
	if err != nil {
		return nil, cmp.Or(ModuleFault(ctx, dir, err.Error()), err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		values = append(values, *new(T))
		if err := decoder.Decode(&values[len(values)-1]); err != nil {
			return nil, fmt.Errorf("reading the output of go %s: %w", args[0], err)
		}
	}
	return values, nil
}

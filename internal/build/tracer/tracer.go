// Package tracer runs a package's exports in a program of their own, and reads back
// their IR. It always runs them: tracing executes arbitrary Go, so no hash of the
// sources could be trusted.
package tracer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

const mainFolder = "aotc_tracer"

// mainText is the tracing program. It exists only in an overlay, so nothing is
// written in the user's tree, and it does not import the generated package.
const mainText = `package main

import (
	"os"
	"runtime"
	"runtime/debug"

	traced %q

	"github.com/aotc/aotc/frontend/aot"
)

// A signal goes to the main thread, and can then show where the trace is.
func init() { runtime.LockOSThread() }

func main() {
	debug.SetMaxStack(128 << 20)
	os.Setenv("GOFLAGS", os.Args[3]) // for package plain, which reads the source that was built
	data, err := os.ReadFile(os.Args[1])
	if err == nil {
		data, err = aot.TraceForCompiler(data, %s)
	}
	if err == nil {
		err = os.WriteFile(os.Args[2], data, 0o600)
	}
	if err != nil {
		os.Stderr.WriteString(err.Error() + "\n")
		os.Exit(1)
	}
}
`

// Trace traces the given exports of p, within the limits of its aotc.toml. Whatever their code prints goes to log.
func Trace(ctx context.Context, p *source.Package, declarations []export.Declaration, log io.Writer) (_ []*export.Export, err error) {
	c, err := config.Load(p.Dir)
	if err != nil {
		return nil, err
	}
	limits := export.Limits{Ops: c.Limits.Ops, Depth: c.Limits.Depth, Constants: int64(c.Limits.Constants)}
	work, err := os.MkdirTemp("", "aotc-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	in := func(name string) string { return filepath.Join(work, name) }

	functions := ir.Map(declarations, func(d export.Declaration) string { return "traced." + d.Name })
	overlay, err := source.Overlay(work, filepath.Join(p.Dir, mainFolder), map[string][]byte{
		"main.go": fmt.Appendf(nil, mainText, p.ImportPath, strings.Join(functions, ", ")),
	})
	request, requestErr := json.Marshal(export.Request{Version: export.Version, Package: p.ImportPath, Declarations: declarations, Limits: limits})
	err = errors.Join(err, requestErr, os.WriteFile(in("request.json"), request, 0o600))
	if err != nil {
		return nil, err
	}

	stderr, limit := &tail{rest: log}, timeFor(len(declarations), c.Limits.TraceTime)
	runErr := process{
		dir: p.Dir, work: work, limit: limit, stdout: log, stderr: stderr,
		build: append(p.BuildFlags(), "-overlay", overlay, "./"+mainFolder),
		args:  []string{in("request.json"), in("response.json"), source.FlagsWithOverlay(overlay)},
	}.run(ctx)
	response, readErr := os.ReadFile(in("response.json"))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(runErr, errNotStarted):
		return nil, runErr
	case errors.Is(runErr, errLate):
		return nil, explainLateness(p, limit, stderr.held.String())
	case runErr != nil || readErr != nil:
		return nil, cmp.Or(source.ModuleFault(ctx, p.Dir, stderr.held.String()), explainFailure(p, stderr.held.String()))
	}
	if _, err := stderr.held.WriteTo(log); err != nil {
		return nil, err
	}
	exports, err := export.Decode(response)
	for _, e := range exports {
		makePortable(e, p.ModuleDir)
		e.Func.MaxOps = limits.Ops
	}
	return exports, err
}

// timeFor returns how long so many exports may take to trace. The limit serves ten, since one that holds a constrained solver takes about a second.
func timeFor(exports int, limit time.Duration) time.Duration {
	tens := time.Duration((max(exports, 1) + 9) / 10)
	return min(limit, math.MaxInt64/tens) * tens
}

// makePortable rewrites the positions that reach generated code, so that it is the
// same wherever it is built. A file outside the module keeps its name and its folder's.
func makePortable(e *export.Export, moduleDir string) {
	shorten := func(file string) string {
		rel, err := filepath.Rel(moduleDir, file)
		if err != nil || !filepath.IsLocal(rel) {
			rel = filepath.Join(filepath.Base(filepath.Dir(file)), filepath.Base(file))
		}
		return filepath.ToSlash(rel)
	}
	for i, f := range e.Failures {
		e.Failures[i].Pos = f.Pos.WithFiles(shorten)
	}
	for i, r := range e.Requires {
		e.Requires[i].Pos = r.Pos.WithFiles(shorten)
	}
}

package runner

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/run/runner/wire"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

//go:embed wire/wire.go
var wireText []byte

const mainText = `package main

import "os"

func main() {
	if err := %s(%s, os.Stdin, os.Stdout); err != nil {
		panic(err)
	}
}
`

// Process is an export whose generated code has been built into a program.
type Process struct {
	// Emulator is the command that runs the program, if this machine cannot.
	Emulator []string

	export *export.Export
	work   string
}

// Build builds a package of one export, with env added to the go command's environment. Its files
// are overlaid on dir, a folder with no Go in it, in a module that requires aotc. If there is
// assembly, that folder must exist. The caller must Close the result.
func Build(ctx context.Context, p gopkg.Package, dir string, env ...string) (*Process, error) {
	return build(ctx, p, dir, recipe{env: env})
}

// BuildPlain is like [Build], for plain Go in a user's module. That may be tidy or vendored and not yet
// import the runtime, and its go.mod, go.sum and vendor folder must not change.
func BuildPlain(ctx context.Context, p gopkg.Package, dir string) (*Process, error) {
	// With this tag the runtime imports no other module, so go.sum needs no more than it has for the tracer.
	const plain = "-tags=purego"
	process, err := build(ctx, p, dir, recipe{flags: []string{plain}})
	fault, ok := errors.AsType[*source.ModuleError](err)
	if !ok || !fault.Unvendored {
		return process, err
	}
	// The program has none of the user's code, so it may take aotc from where the vendor folder did.
	if process, err = build(ctx, p, dir, recipe{flags: []string{plain, "-mod=readonly"}}); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("running plain Go needs aotc's runtime, which is not in the vendor folder, and cannot be had elsewhere\n\t"+
			"once aotc build has written a package that imports it, %s", fault.Remedy))
	}
	return process, nil
}

// A recipe is how one build differs from the usual.
type recipe struct {
	flags, env []string          // for the go command
	serve      string            // the function of package wire to run, if it is not Serve
	files      map[string][]byte // more for the overlay
}

// inMain moves a file of package wire to package main.
func inMain(text []byte) []byte {
	return bytes.Replace(text, []byte("\npackage wire\n"), []byte("\npackage main\n"), 1)
}

func build(ctx context.Context, p gopkg.Package, dir string, r recipe) (_ *Process, err error) {
	p.Name = "main"
	files, err := p.CodeFiles()
	if err != nil {
		return nil, err
	}
	work, err := os.MkdirTemp("", "aotc-")
	if err != nil {
		return nil, err
	}
	process := &Process{export: p.Exports[0], work: work}
	texts := map[string][]byte{}
	maps.Copy(texts, r.files)
	texts["wire.go"] = inMain(wireText)
	texts["main.go"] = fmt.Appendf(nil, mainText, cmp.Or(r.serve, "Serve"), gopkg.ProgramName(process.export))
	for _, f := range files {
		texts[f.Name] = f.Data
	}
	overlay, err := source.Overlay(work, dir, texts)
	if err == nil {
		args := slices.Concat([]string{"build", "-ldflags=-s", "-overlay", overlay, "-o", process.path()}, r.flags, []string{dir})
		within := dir // which may be the root of its module, or may not exist
		if _, missing := os.Stat(dir); missing != nil {
			within = filepath.Dir(dir)
		}
		cmd := source.Go(ctx, within, args...)
		cmd.Env = append(cmd.Env, r.env...)
		if out, failure := cmd.CombinedOutput(); failure != nil {
			err = cmp.Or(ctx.Err(), source.ModuleFault(ctx, cmd.Dir, string(out)), fmt.Errorf("building the generated code: %w\n%s", failure, bytes.TrimSpace(out)))
		}
	}
	if err != nil {
		return nil, errors.Join(err, process.Close())
	}
	return process, nil
}

func (p *Process) path() string { return filepath.Join(p.work, "run.exe") }

// Close removes the program.
func (p *Process) Close() error { return os.RemoveAll(p.work) }

// Run is like [Native.Run]. It starts the program for each call.
func (p *Process) Run(ctx context.Context, host Host, args []interp.Array) ([]interp.Array, error) {
	cmd := p.command(ctx)
	if len(p.export.Prints) > 0 {
		cmd.Stderr = os.Stderr // where every other target prints
	}
	last, err := p.exchange(ctx, cmd, host, wire.Message{In: toWire(args)})
	if err != nil {
		return nil, err
	}
	return fromWire(last.Out, p.export.Results...), nil
}

func (p *Process) command(ctx context.Context) *exec.Cmd {
	words := slices.Concat(p.Emulator, []string{p.path()})
	return exec.CommandContext(ctx, words[0], words[1:]...)
}

// exchange starts the program, sends it a message, and returns its last.
func (p *Process) exchange(ctx context.Context, cmd *exec.Cmd, host Host, first wire.Message) (wire.Message, error) {
	var stderr bytes.Buffer
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return wire.Message{}, err
	}
	last, err := converse(gob.NewEncoder(in), gob.NewDecoder(out), wireHost(p.export, host), first)
	_ = in.Close() // it may have gone already
	switch err = errors.Join(err, cmd.Wait()); {
	case err != nil:
		return last, cmp.Or(ctx.Err(), fmt.Errorf("the program that runs %s failed: %w\n%s", p.export.Name, err, &stderr))
	case last.Err != "":
		return last, errors.New(last.Err)
	}
	return last, nil
}

func converse(to *gob.Encoder, from *gob.Decoder, host func(int, []wire.Array, []wire.Array) error, first wire.Message) (wire.Message, error) {
	for next := first; ; {
		var got wire.Message
		if err := errors.Join(to.Encode(next), from.Decode(&got)); err != nil || got.Done {
			return got, err
		}
		next = wire.Message{Out: got.Out}
		if err := host(got.Callback, got.In, got.Out); err != nil {
			next.Err = err.Error()
		}
	}
}

// Package scaffold starts a project.
package scaffold

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/aotc/aotc/internal/build/source"
)

//go:embed template
var templates embed.FS

type file struct{ path, template string }

var (
	example = []file{{"model/model.go", "model"}, {"cmd/demo/main.go", "main"}}
	others  = []file{{"aotc.toml", "config"}, {"Makefile", "Makefile"}, {".gitignore", "gitignore"}}
)

// Start writes what the current folder lacks of a project, and tells log of each step.
func Start(ctx context.Context, log io.Writer) error {
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(log, format+"\n", args...) }
	importPath, err := requireTool(ctx, say)
	if err != nil {
		return err
	}
	files := slices.Concat(example, others)
	for _, f := range example {
		// The example might not compile beside other code.
		if sources, _ := filepath.Glob(filepath.Join(filepath.Dir(f.path), "*.go")); len(sources) > 0 {
			say("kept %s, and so wrote no example", filepath.Dir(f.path))
			files = others
			break
		}
	}
	whole := true
	for _, f := range files {
		text, err := templates.ReadFile("template/" + f.template + ".tmpl")
		if err == nil {
			err = create(f.path, bytes.ReplaceAll(text, []byte("IMPORTPATH"), []byte(importPath)))
		}
		switch {
		case errors.Is(err, fs.ErrExist):
			say("kept %s", f.path)
			whole = whole && f.path != "Makefile"
		case err != nil:
			return err
		default:
			say("wrote %s", f.path)
		}
	}
	// The vendor folder and go.work are left as they were, and may need to hear of the change.
	_, err = source.Ask[struct{ Dir string }](ctx, "", "list", "-find", "-json=Dir", tool, "./...")
	if fault, ok := errors.AsType[*source.ModuleError](err); ok {
		say("warning: %v", fault)
	}
	if whole && len(files) > len(others) {
		say("next: make run")
	} else {
		say("next: go tool aotc build ./...")
	}
	return nil
}

func create(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path)) // or the next try would keep half a file
	}
	return nil
}

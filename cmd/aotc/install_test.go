package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/aotc/aotc/internal/build/release"
	"github.com/aotc/aotc/internal/test/testkit"
)

// TestInstalling uses aotc as those do who have no checkout. The script is given the
// module's files in source, and as version v0.1.0 in proxy.
func TestInstalling(t *testing.T) {
	testkit.Long(t) // it builds aotc twice, from a module cache of its own
	t.Parallel()
	root, settings := checkout(t), goSettings(t)
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join(root, "testdata", "install.txtar")}, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			source, proxy := filepath.Join(env.WorkDir, "source"), filepath.Join(env.WorkDir, "proxy")
			// It has a module cache of its own, so that the version made up here stays out of the real one.
			env.Setenv("GOMODCACHE", filepath.Join(env.WorkDir, "modules"))
			env.Setenv("GOPROXY", "file://"+proxy+",file://"+settings["GOMODCACHE"]+"/cache/download,"+settings["GOPROXY"])
			env.Setenv("GOCACHE", settings["GOCACHE"])
			env.Setenv("AOTC_LLVM", os.Getenv("AOTC_LLVM"))
			if err := copyModule(source, root); err != nil {
				return err
			}
			return publish(proxy, source, module.Version{Path: release.Module, Version: "v0.1.0"})
		},
	})
}

// copyModule leaves out what git ignores, and the other modules.
func copyModule(to, root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch left := slices.Contains([]string{".git", ".tools", "bin", "aotbeam", "bench", "examples"}, path); {
		case err != nil:
			return err
		case left && entry.IsDir():
			return fs.SkipDir
		case left:
			return nil
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		}
		data, err := os.ReadFile(filepath.Join(root, path))
		return errors.Join(err, os.WriteFile(filepath.Join(to, path), data, 0o600))
	})
}

func publish(proxy, source string, m module.Version) error {
	var archive bytes.Buffer
	goMod, err := os.ReadFile(filepath.Join(source, "go.mod"))
	dir := filepath.Join(proxy, m.Path, "@v")
	err = errors.Join(err, zip.CreateFromDir(&archive, m, source), os.MkdirAll(dir, 0o700))
	for name, data := range map[string][]byte{
		"list": []byte(m.Version + "\n"), m.Version + ".info": []byte(`{"Version":"` + m.Version + `"}`),
		m.Version + ".mod": goMod, m.Version + ".zip": archive.Bytes(),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return err
}

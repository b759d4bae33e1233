package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/module"

	"github.com/aotc/aotc/internal/test/fakehelper"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ptx/ptxas"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"aotc": main, "helper": fakehelper.Main})
}

func checkout(t *testing.T) string {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// goSettings returns those of the go command's settings that a script needs, since it has no home.
func goSettings(t *testing.T) (settings map[string]string) {
	out, err := exec.CommandContext(t.Context(), "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS", "GOSUMDB").Output()
	if err != nil || json.Unmarshal(out, &settings) != nil {
		t.Fatalf("go env: %v", err)
	}
	return settings
}

// TestScripts runs each script in a module of its own that uses this checkout. What takes many builds,
// an emulator, or Go's standard library for another platform, is under the condition [long].
func TestScripts(t *testing.T) {
	t.Parallel()
	root, settings := checkout(t), goSettings(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(root, "testdata", "script"), RequireExplicitExec: true,
		Condition: func(name string) (bool, error) {
			switch name {
			case "ptxas":
				_, err := ptxas.Find()
				return err == nil, nil
			case "long":
				return testkit.IsLong(), nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// publish DIR PATH VERSION puts a module in the proxy $WORK/proxy.
			"publish": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(publish(ts.MkAbs("proxy"), ts.MkAbs(args[0]), module.Version{Path: args[1], Version: args[2]}))
			},
		},
		Setup: func(env *testscript.Env) error { return setUpModule(env, root, settings) },
	})
}

// setUpModule makes a script's folder a module that uses the checkout at root.
func setUpModule(env *testscript.Env, root string, settings map[string]string) error {
	for name, value := range settings {
		env.Setenv(name, value)
	}
	env.Setenv("ROOT", root)
	env.Setenv("AOTC_LLVM", os.Getenv("AOTC_LLVM"))
	env.Setenv("LLVM", os.Getenv("AOTC_LLVM")) // for scripts that hide it for a while
	env.Setenv(ptxas.Variable, os.Getenv(ptxas.Variable))
	env.Setenv("AOTC_CACHE", filepath.Join(env.WorkDir, ".cache"))
	return writeModule(env.WorkDir, root)
}

func writeModule(dir, root string) error {
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return err
		}
		const ours = "github.com/aotc/aotc"
		if name == "go.mod" {
			text := strings.Replace(string(data), ours, "example.com/m", 1)
			data = fmt.Appendf(nil, "%s\nrequire %s v0.0.0\n\nreplace %[2]s => %q\n", text, ours, root)
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

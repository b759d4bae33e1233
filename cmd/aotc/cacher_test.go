package main

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/aotc/aotc/internal/test/testkit"
)

// TestRealHelper shares a cache through bradfitz/go-tool-cache, which scripts/need installs, with its server on loopback.
func TestRealHelper(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	root, settings := checkout(t), goSettings(t)
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join(root, "testdata", "cacher.txtar")}, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// await ADDRESS returns once a server listens there.
			"await": func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(await(args[0])) },
		},
		Setup: func(env *testscript.Env) error {
			free, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			env.Setenv("SERVER", free.Addr().String())
			env.Setenv("PATH", filepath.Join(root, ".tools", "cacher")+string(os.PathListSeparator)+env.Getenv("PATH"))
			if err := free.Close(); err != nil {
				return err
			}
			return setUpModule(env, root, settings)
		},
	})
}

func await(address string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			return conn.Close()
		} else if time.Now().After(deadline) {
			return err
		}
	}
}

//go:build unix

package main

import (
	"bufio"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aotc/aotc/internal/test/testkit"
)

// mishapModel is one of two programs, by the environment. They differ in every generated file that has code.
const mishapModel = `package model

import (
	"fmt"
	"os"

	"github.com/aotc/aotc/frontend/aot"
)

//aotc:export x:f64[n]
func F(x aot.Array) aot.Array {
	fmt.Println("traced")
	if os.Getenv("VERSION") == "a" {
		return x.Mul(2)
	}
	return x.Sum()
}
`

// A site is a module in which builds go wrong. It knows the right output of each version.
type site struct {
	*testing.T
	dir   string
	right map[string]map[string]string
}

func newSite(t *testing.T) site {
	t.Parallel()
	// The children of a killed build may outlive the test, which would fail TempDir's cleanup.
	dir, err := os.MkdirTemp("", "aotc-test-") //nolint:usetesting
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s := site{t, dir, map[string]map[string]string{}}
	s.must(errors.Join(err, os.Mkdir(s.in("tmp"), 0o700), writeModule(dir, checkout(t)), os.WriteFile(filepath.Join(dir, "model.go"), []byte(mishapModel), 0o600)))
	for _, version := range []string{"a", "b"} {
		s.must(errors.Join(os.RemoveAll(s.in("cache")), os.RemoveAll(s.in("gen")), s.build(version, "gen")))
		s.right[version] = s.read("gen")
	}
	if maps.Equal(s.right["a"], s.right["b"]) {
		t.Fatal("the two versions are the same")
	}
	return s
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) in(name string) string { return filepath.Join(s.dir, name) }

func (s site) command(version, out string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), "aotc", "build", "--target", "amd64", "-o", out, ".")
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(os.Environ(), "VERSION="+version, "AOTC_CACHE="+s.in("cache"), "AOTC_CACHEPROG=off", "TMPDIR="+s.in("tmp"))
	return cmd
}

func (s site) build(version, out string) error {
	if text, err := s.command(version, out).CombinedOutput(); err != nil || string(text) != "traced\n" {
		return errors.Join(err, errors.New(string(text)))
	}
	return nil
}

func (s site) read(out string) map[string]string {
	files := map[string]string{}
	entries, err := os.ReadDir(s.in(out))
	s.must(err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(s.in(out), entry.Name()))
		s.must(err)
		files[entry.Name()] = string(data)
	}
	return files
}

func (s site) expectRight(version, out string) {
	s.Helper()
	if !maps.Equal(s.read(out), s.right[version]) {
		s.Fatalf("%s is not the package of version %s", out, version)
	}
}

func TestRacingBuilds(t *testing.T) {
	testkit.Long(t)
	s := newSite(t)
	for _, outs := range []string{"11111111", "23456789"} {
		s.must(os.RemoveAll(s.in("cache")))
		var group sync.WaitGroup
		faults := make([]error, len(outs))
		for i := range outs {
			group.Go(func() { faults[i] = s.build("ab"[i%2:][:1], outs[i:i+1]) })
		}
		group.Wait()
		s.must(errors.Join(faults...))
	}
	if !maps.Equal(s.read("1"), s.right["b"]) { // the last to write may be either
		s.expectRight("a", "1")
	}
	for i, out := range "23456789" {
		s.expectRight("ab"[i%2:][:1], string(out))
	}
}

func TestDamagedEntries(t *testing.T) {
	s, random := newSite(t), rand.New(rand.NewPCG(1, 2))
	for round := range testkit.Amount(2, 6) {
		s.must(filepath.WalkDir(s.in("cache"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			if at := random.IntN(len(data) + 1); round%2 == 0 {
				data = data[:at]
			} else if len(data) > 0 {
				data[at%len(data)] ^= 1 << random.IntN(8)
			}
			return errors.Join(err, os.WriteFile(path, data, 0o600))
		}))
		s.must(errors.Join(os.RemoveAll(s.in("gen")), s.build("b", "gen")))
		s.expectRight("b", "gen")
	}
}

// kill starts a build, waits for it to have traced, and kills it after a delay. It returns how long that took.
func (s site) kill(version string, afterTrace bool, delay time.Duration) (took time.Duration, killed bool) {
	cmd := s.command(version, "gen")
	log, err := cmd.StderrPipe()
	s.must(errors.Join(err, cmd.Start()))
	if afterTrace {
		_, err = bufio.NewReader(log).ReadString('\n')
		s.must(err)
	}
	start := time.Now()
	timer := time.AfterFunc(delay, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	defer timer.Stop()
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		s.must(err)
	}
	return time.Since(start), !cmd.ProcessState.Exited()
}

func TestKilledBuilds(t *testing.T) {
	testkit.Long(t)
	s, random := newSite(t), rand.New(rand.NewPCG(3, 4))
	// The span of the delays follows the length of a build, so that they reach its end on any machine.
	span, outcomes := 100*time.Millisecond, map[string]int{}
	for i, kills := 0, 0; kills < 100; i++ {
		version, old := "ab"[i%2:][:1], "ba"[i%2:][:1]
		s.must(os.RemoveAll(s.in("cache")))
		took, killed := s.kill(version, i%8 > 0, time.Duration(random.Int64N(int64(span))))
		if span += span / 20; killed {
			kills++
		} else {
			span = took
		}
		files := s.read("gen")
		maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, ".") })
		switch {
		case maps.Equal(files, s.right[old]):
			outcomes["old"]++
		case maps.Equal(files, s.right[version]):
			outcomes["new"]++
		case files["interrupted.go"] != "":
			outcomes["marked as interrupted"]++
		default:
			t.Fatalf("build %d left a mixed package", i)
		}
		s.must(s.build(version, "gen"))
		s.expectRight(version, "gen")
	}
	t.Log(outcomes)
}

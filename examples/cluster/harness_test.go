package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// With this variable set, the test binary is the example, which saves linking Beam twice.
const asExample = "CLUSTER_TEST_AS_EXAMPLE"

func TestMain(m *testing.M) {
	if os.Getenv(asExample) != "" {
		main()
		reportPeak()
		return
	}
	flag.Parse()
	beam.Init()
	quiet()
	// Beam leaves a temporary file behind for each job.
	scratch, err := os.MkdirTemp("", "cluster-test-")
	if err == nil {
		err = os.Setenv("TMPDIR", scratch)
	}
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\ngot  %.2000s\nwant %.2000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// example runs the example as a process of its own, and returns all that it prints.
func example(t testing.TB, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), args...)
	cmd.Env = append(append(os.Environ(), asExample+"=1"), env...)
	printed, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, printed)
	}
	return string(printed), err
}

// separateWorker returns the flags with which Prism starts the test binary as a worker, as a container's boot
// program would. The worker's process ID is appended to the file pids.
func separateWorker(t *testing.T) (flags map[string]string, pids string) {
	dir := t.TempDir()
	boot, pids := filepath.Join(dir, "boot"), filepath.Join(dir, "pids")
	// Prism gives --id='ID' --provision_endpoint=ADDRESS, and serves everything at that address.
	script := fmt.Sprintf(`#!/bin/sh
echo $$ >> %q
export %s=1
exec %q --worker "$(echo "$1" | tr -d "'")" --logging_endpoint="${2#*=}" --control_endpoint="${2#*=}" 2> /dev/null
`, pids, asExample, must(os.Executable()))
	check(t, os.WriteFile(boot, []byte(script), 0o700))
	return map[string]string{"environment_type": "PROCESS", "environment_config": fmt.Sprintf(`{"command": %q}`, boot), "worker_binary": boot}, pids
}

// written returns the elements of an output, and the number of its files, which is that of the bundles that had any.
func written[T any](t *testing.T, o output) (elements []T, files int) {
	t.Helper()
	paths := must(filepath.Glob(o.pattern()))
	for i, path := range paths {
		equal(t, "the name of a file", path, o.file(i, len(paths)))
		for text := range strings.Lines(string(must(os.ReadFile(path)))) {
			var element T
			check(t, json.Unmarshal([]byte(text), &element))
			elements = append(elements, element)
		}
	}
	return elements, len(paths)
}

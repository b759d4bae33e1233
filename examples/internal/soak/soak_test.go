package main

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

func run(t *testing.T, env string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
	t.Logf("%s", out)
}

func build(t *testing.T, cgo string, flags ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "soak")
	run(t, "CGO_ENABLED="+cgo, slices.Concat([]string{"go", "build", "-o", binary}, flags)...)
	return binary
}

func TestNothingAccumulates(t *testing.T) { run(t, "GOMAXPROCS=2", build(t, "0"), "memory") }

func TestTheBinaryIsStaticAndHoldsNoCompiler(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "soak")
	run(t, "CGO_ENABLED=0", "env", "GOOS=linux", "go", "build", "-o", binary)
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		t.Error("the binary is dynamically linked")
	}
	symbols, err := file.Symbols()
	if err != nil {
		t.Fatal(err)
	}
	folders, pattern := map[string]bool{}, regexp.MustCompile(`aotc/aotc/(\w+)`)
	for _, symbol := range symbols {
		if match := pattern.FindStringSubmatch(symbol.Name); match != nil {
			folders[match[1]] = true
		}
	}
	if len(folders) != 2 || !folders["runtime"] || !folders["examples"] {
		t.Errorf("the binary has symbols from %v, want only runtime and examples", folders)
	}
}

func TestStress(t *testing.T) {
	static := build(t, "0")
	t.Run("static", func(t *testing.T) { run(t, "GOMAXPROCS=4", static, "stress") })
	t.Run("without AVX-512", func(t *testing.T) { run(t, "GODEBUG=cpu.avx512f=off", static, "stress") })
	if os.Getenv("AOTC_TEST_LONG") == "" {
		return // each of the rest compiles the standard library again, so they are left to make check
	}
	t.Run("PIE", func(t *testing.T) { run(t, "GOMAXPROCS=4", build(t, "0", "-buildmode=pie"), "stress") })
	t.Run("race", func(t *testing.T) { run(t, "GOMAXPROCS=4", build(t, "1", "-race"), "stress") })
}

package testkit

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/release"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Platform is where a program's generated files are built and run. It is one of these two, or a
// GOARCH: that runs the plain Go, under qemu or, for wasm, under Node.js.
type Platform string

// The platforms that are not a GOARCH.
const (
	Go   Platform = "go"   // the plain Go, on this machine
	NEON Platform = "neon" // the native code for arm64
)

// ExtraPlatforms returns those that AOTC_TEST_PLATFORMS lists. Each costs about a second for each program.
func ExtraPlatforms() []Platform {
	return ir.Map(strings.Fields(os.Getenv("AOTC_TEST_PLATFORMS")), func(word string) Platform { return Platform(word) })
}

// Available returns those of the platforms that this run covers. The quick tests take the ones that
// need no emulator. The long tests take them all, and so fail if an emulator is missing.
func Available(platforms ...Platform) []Platform {
	return slices.DeleteFunc(platforms, func(p Platform) bool { return p.arch() != runtime.GOARCH && !IsLong() })
}

// Native reports whether the platform must give the bits that this machine's native code does.
func (p Platform) Native() bool { return p == NEON }

func (p Platform) arch() string {
	return cmp.Or(map[Platform]string{Go: runtime.GOARCH, NEON: codegen.ARM64}[p], string(p))
}

// Emulator returns the command that runs the platform's programs, which is none if this machine can.
func (p Platform) Emulator() ([]string, error) {
	switch arch := p.arch(); {
	case arch == runtime.GOARCH, arch == "386" && runtime.GOARCH == "amd64":
		return nil, nil
	case arch == "wasm":
		root, err := source.Output(source.Go(context.Background(), "", "env", "GOROOT"))
		node, noNode := exec.LookPath("node")
		// Go's loader has little room for the environment.
		return []string{"env", "-i", node, filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec_node.js")}, cmp.Or(err, noNode)
	default:
		qemu, err := exec.LookPath("qemu-" + cmp.Or(map[string]string{"arm64": "aarch64", "amd64": "x86_64"}[arch], arch))
		return []string{qemu}, err
	}
}

// On runs the program on a platform.
func (p *Program) On(platform Platform, args ...any) ([]interp.Array, error) {
	p.t.Helper()
	if p.built[platform] == nil {
		p.built[platform] = p.build(platform)
	}
	return p.built[platform].Run(p.t.Context(), p.Host, Arrays(p.Export, args))
}

func (p *Program) build(platform Platform) *runner.Process {
	p.t.Helper()
	generated := gopkg.Package{Exports: []*export.Export{p.Export}}
	if platform.Native() {
		// With no Go to fall back on, a call that succeeds has run the native code.
		generated.Portable = []*codegen.Portable{{Entry: "nil"}}
		generated.Native = map[string][]codegen.Artifact{codegen.ARM64: {{p.CompileForARM64()}}}
	} else {
		code, err := compile.Go(p.Fused())
		p.must(err)
		generated.Portable = []*codegen.Portable{code}
	}
	env := []string{"CGO_ENABLED=0", "GOARCH=" + platform.arch()}
	if platform == "wasm" {
		env = append(env, "GOOS=js")
	}
	root, err := source.Ask[struct{ Dir string }](p.t.Context(), "", "list", "-m", "-json", release.Module)
	p.must(err)
	process, err := runner.Build(p.t.Context(), generated, filepath.Join(root[0].Dir, "testdata"), env...)
	p.must(err)
	p.t.Cleanup(func() { p.must(process.Close()) })
	process.Emulator, err = platform.Emulator()
	p.must(err)
	return process
}

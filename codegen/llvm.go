package codegen

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/aotc/aotc/codegen/internal/llvmir"
	"github.com/aotc/aotc/ir/loop"
)

// The architectures that have native code.
const (
	AMD64 = llvmir.AMD64
	ARM64 = llvmir.ARM64
)

// Variant is an instruction set that code is compiled for.
type Variant struct {
	Arch, CPU string
	// Registers is the number of 64-byte vectors that its registers hold.
	Registers int
}

// Variants returns the instruction sets of an architecture's artifact, in the order of native.Program.Code.
func Variants(arch string) []Variant {
	return map[string][]Variant{
		AMD64: {{AMD64, "x86-64-v3", 8}, {AMD64, "x86-64-v4", 32}},
		ARM64: {{ARM64, "armv8-a", 8}},
	}[arch]
}

// Module is the LLVM IR of one program.
type Module = llvmir.Module

// IR returns the LLVM IR of p.
func (v Variant) IR(p *loop.Program) *Module { return llvmir.New(p, v.Arch, v.CPU) }

// The versions of LLVM that are looked for by name.
const (
	oldestLLVM = 14
	newestLLVM = 40
)

// LLVM is an installed pair of opt and llc.
type LLVM struct {
	Opt, LLC string
	Version  string
}

const installAdvice = `install LLVM 14 or later:
	Debian, Ubuntu:  sudo apt-get install llvm
	Fedora:          sudo dnf install llvm
	macOS:           brew install llvm
or set AOTC_LLVM to the folder that holds opt and llc`

// FindLLVM looks for opt and llc in dir if that is not empty. Otherwise it tries
// PATH, under plain and then versioned names, and then Homebrew's folders.
func FindLLVM(ctx context.Context, dir string) (*LLVM, error) {
	dirs, where := []string{"", "/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin", "/home/linuxbrew/.linuxbrew/opt/llvm/bin"}, ""
	if dir != "" {
		abs, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		dirs, where = []string{abs, filepath.Join(abs, "bin")}, " in "+dir+", which AOTC_LLVM or aotc.toml names"
	}
	suffixes := []string{""}
	for v := newestLLVM; v >= oldestLLVM; v-- {
		suffixes = append(suffixes, "-"+strconv.Itoa(v))
	}
	var rejected strings.Builder
	for _, dir := range dirs {
		for _, suffix := range suffixes {
			opt, noOpt := exec.LookPath(filepath.Join(dir, "opt"+suffix))
			llc, noLLC := exec.LookPath(filepath.Join(dir, "llc"+suffix))
			if noOpt != nil || noLLC != nil {
				continue
			}
			version, err := versionOf(ctx, llc)
			if err == nil {
				return &LLVM{opt, llc, version}, nil
			}
			fmt.Fprintf(&rejected, " (%v)", err)
		}
	}
	return nil, fmt.Errorf("cannot find LLVM's opt and llc%s%s\n%s", where, &rejected, installAdvice)
}

var versionPattern = regexp.MustCompile(`LLVM version (\S+)`)

func versionOf(ctx context.Context, llc string) (string, error) {
	out, err := exec.CommandContext(ctx, llc, "--version").Output()
	match := versionPattern.FindSubmatch(out)
	if err != nil || match == nil {
		return "", fmt.Errorf("%s does not report its version", llc)
	}
	if majorOf(string(match[1])) < oldestLLVM {
		return "", fmt.Errorf("%s is version %s, which is too old", llc, match[1])
	}
	return string(match[1]), nil
}

// Compile turns modules for one architecture into code that can run at any address, and uses them up.
// They share one run of LLVM, which is slow to start. Each gets the code that it would get alone.
func (l *LLVM) Compile(ctx context.Context, modules ...*Module) ([]*Code, error) {
	return l.compile(ctx, llvmir.Join(modules), len(modules))
}

func (l *LLVM) compile(ctx context.Context, text string, parts int) ([]*Code, error) {
	optimised, err := run(ctx, []byte(text), l.Opt, "-passes="+l.pipeline())
	if err != nil {
		return nil, err
	}
	// opt has just verified what it wrote.
	data, err := run(ctx, optimised, l.LLC, "-O2", "-disable-verify", "-relocation-model=pic", "-filetype=obj", "-stack-size-section")
	if err != nil {
		return nil, err
	}
	object, err := readObject(data)
	if err != nil {
		return nil, fmt.Errorf("reading LLVM's object: %w", err)
	}
	codes := make([]*Code, parts)
	for part := range codes {
		if codes[part], err = object.flatten(part); err != nil {
			return nil, err
		}
	}
	return codes, nil
}

// pipeline returns the passes for opt. The loops are already vectors, so they need only
// tidying, which takes less than half the time of -O2.
func (l *LLVM) pipeline() string {
	combine := "instcombine"
	if majorOf(l.Version) >= 18 {
		combine += "<no-verify-fixpoint>" // asked for by name, it otherwise aborts if one round is not enough
	}
	return "function(sroa,early-cse," + combine + ",simplifycfg,loop-mssa(loop-rotate,licm),early-cse,simplifycfg,slp-vectorizer)"
}

func majorOf(version string) int {
	major, _, _ := strings.Cut(version, ".")
	n, _ := strconv.Atoi(major) // what is not a number is too old
	return n
}

func run(ctx context.Context, input []byte, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, append(args, "-o", "-")...)
	cmd.Stdin, cmd.Env = bytes.NewReader(input), append(os.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		return nil, fmt.Errorf("%s failed: %w\n%s", program, err, bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

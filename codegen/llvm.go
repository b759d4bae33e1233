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
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/codegen/internal/llvmir"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// The architectures that have native code.
const (
	AMD64 = llvmir.AMD64
	ARM64 = llvmir.ARM64
)

// Variant is an instruction set that code is compiled for.
type Variant struct {
	llvmir.Processor
	// Registers is the number of 64-byte vectors that its registers hold.
	Registers int
}

// Variants returns the instruction sets of an architecture's artifact, in the order of native.Program.Code.
func Variants(arch string) []Variant {
	const baseline = "x86-64-v3"
	return map[string][]Variant{
		AMD64: {
			{llvmir.Processor{Arch: AMD64, CPU: baseline, Baseline: baseline, Masking: llvmir.MasksWords}, 8},
			{llvmir.Processor{Arch: AMD64, CPU: "x86-64-v4", Baseline: baseline, Masking: llvmir.MasksAll}, 32},
		},
		ARM64: {{llvmir.Processor{Arch: ARM64, Masking: llvmir.MasksNothing, CPU: "armv8-a"}, 8}},
	}[arch]
}

type (
	// Module is the LLVM IR of one program.
	Module = llvmir.Module
	// Unit is a part of one that is compiled by itself.
	Unit = llvmir.Unit
	// Memory holds the units of callees that have been printed before.
	Memory = llvmir.Memory
)

// ModuleOf returns the module of all that an entry imports.
func ModuleOf(arch string, entry *Unit) *Module { return llvmir.ModuleOf(arch, entry) }

// IR returns the LLVM IR of p. The memory may be nil.
func (v Variant) IR(p *loop.Program, memory Memory) (m *Module, err error) {
	err = ir.Guard("print LLVM IR", func() error {
		m = llvmir.New(p, v.Processor, memory)
		return nil
	})
	return m, err
}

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

// Compile turns functions for one architecture into machine code. Those that need the same flags share one run of LLVM,
// which is slow to start. Each gets the code that it would get alone.
func (l *LLVM) Compile(ctx context.Context, arch string, units []*Unit) ([]*Object, error) {
	objects := map[*Unit]*Object{}
	for _, interleaved := range []bool{false, true} {
		alike := slices.DeleteFunc(slices.Clone(units), func(u *Unit) bool { return u.Interleaved != interleaved })
		if len(alike) == 0 {
			continue
		}
		var flags []string
		if interleaved {
			// When registers are short, LLVM's scheduler finishes one chain of instructions before it starts
			// the next, which undoes the interleaving. It can be turned off only for a whole run.
			flags = []string{"-enable-misched=false"}
		}
		compiled, err := l.compile(ctx, llvmir.Join(arch, alike), len(alike), flags...)
		if err != nil {
			return nil, err
		}
		// On amd64 a caller pushes the arguments that do not fit in registers, and LLVM counts those in neither frame.
		const argumentBytes = 8
		for i, o := range compiled {
			o.Frame += argumentBytes * alike[i].Params
			objects[alike[i]] = o
		}
	}
	return ir.Map(units, func(u *Unit) *Object { return objects[u] }), nil
}

func (l *LLVM) compile(ctx context.Context, text string, parts int, flags ...string) ([]*Object, error) {
	optimised, err := run(ctx, []byte(text), l.Opt, "-passes="+l.pipeline(), "-preserve-bc-uselistorder=false")
	if err != nil {
		return nil, err
	}
	// opt has just verified what it wrote.
	flags = append(flags, "-O2", "-disable-verify", "-relocation-model=pic", "-filetype=obj", "-stack-size-section")
	data, err := run(ctx, optimised, l.LLC, flags...)
	if err != nil {
		return nil, err
	}
	file, err := readELF(data)
	if err != nil {
		return nil, fmt.Errorf("reading LLVM's object: %w", err)
	}
	objects := make([]*Object, parts)
	for part := range objects {
		if objects[part], err = file.cut(part); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// pipeline returns the passes for opt. The loops are already vectors, so they need only
// tidying, which takes less than half the time of -O2.
// The last pass takes out of loops the vectors that the one before it builds from scalars which do not change.
func (l *LLVM) pipeline() string {
	combine := "instcombine"
	if majorOf(l.Version) >= 18 {
		combine += "<no-verify-fixpoint>" // asked for by name, it otherwise aborts if one round is not enough
	}
	return "function(sroa,early-cse," + combine + ",simplifycfg,loop-mssa(loop-rotate,licm),early-cse,simplifycfg,slp-vectorizer,loop-mssa(licm))"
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

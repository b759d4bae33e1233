// Package ptxas runs NVIDIA's assembler, which turns PTX into a GPU's machine code. It is
// part of the compiler and is not offered to programs.
package ptxas

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ptx/form"
)

// Variable is the environment variable that names the program.
const Variable = "AOTC_PTXAS"

// toolkit is where the CUDA toolkit usually puts it.
const toolkit = "/usr/local/cuda/bin/ptxas"

// Arch is a generation of GPU. Its code also runs on later ones with the same major number.
type Arch string

// The architectures that aotc assembles for.
const (
	SM75 Arch = "sm_75"
	SM80 Arch = "sm_80"
	SM90 Arch = "sm_90"
)

// Archs returns them all, oldest first.
func Archs() []Arch { return []Arch{SM75, SM80, SM90} }

// NotFoundError says that the machine has no ptxas.
type NotFoundError struct{}

func (*NotFoundError) Error() string {
	return "ptxas is not on PATH or at " + toolkit + "; install the CUDA toolkit or conda-forge's cuda-nvcc-tools, or set " + Variable
}

// Tool is an installed ptxas.
type Tool struct{ Path string }

// Find looks at $AOTC_PTXAS, then on PATH, then in the CUDA toolkit's usual folder. If there is
// none, the error is a *[NotFoundError]. A variable that names no program is a different error.
func Find() (*Tool, error) {
	if named := os.Getenv(Variable); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return nil, fmt.Errorf("%s does not name a program: %w", Variable, err)
		}
		return &Tool{path}, nil
	}
	for _, name := range []string{"ptxas", toolkit} {
		if path, err := exec.LookPath(name); err == nil {
			return &Tool{path}, nil
		}
	}
	return nil, &NotFoundError{}
}

var versionPattern = regexp.MustCompile(`release \S+, V(\S+)`)

// Version returns a string such as 13.0.88.
func (t *Tool) Version(ctx context.Context) (string, error) {
	log, err := t.run(ctx, "--version")
	if err != nil {
		return "", err
	}
	match := versionPattern.FindStringSubmatch(log)
	if match == nil {
		return "", fmt.Errorf("%s --version gives no version: %q", t.Path, log)
	}
	return match[1], nil
}

// ErrUnknownArch is matched by the error of an Assemble for an architecture that is too new or too old for that ptxas.
var ErrUnknownArch = errors.New("ptxas does not know the architecture")

// unknownArch is how it says so, after the architecture's name.
const unknownArch = "' is not defined for option 'gpu-name'"

// Lacks returns those of [Archs] that t cannot assemble for. It tries each, since a later release may drop any.
func (t *Tool) Lacks(ctx context.Context) (lacking []Arch, err error) {
	for _, arch := range Archs() {
		if _, err := t.Assemble(ctx, form.Header, arch); errors.Is(err, ErrUnknownArch) {
			lacking = append(lacking, arch)
		} else if err != nil {
			return nil, err
		}
	}
	return lacking, nil
}

// Assembly is a module's code for one architecture.
type Assembly struct {
	Cubin   []byte
	Kernels map[string]Usage
}

// Usage is what each of a kernel's threads needs.
type Usage struct {
	Registers  int
	SpillBytes int // stored and loaded, because the registers ran out
}

// Assemble compiles a module. If ptxas refuses it, the error holds what ptxas said.
func (t *Tool) Assemble(ctx context.Context, text string, arch Arch) (*Assembly, error) {
	dir, err := os.MkdirTemp("", "aotc-ptxas-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	source, cubin := filepath.Join(dir, "module.ptx"), filepath.Join(dir, "module.cubin")
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		return nil, err
	}
	log, err := t.run(ctx, "--verbose", "--gpu-name", string(arch), "--output-file", cubin, source)
	if err != nil && strings.Contains(err.Error(), string(arch)+unknownArch) {
		return nil, fmt.Errorf("%w: %w", ErrUnknownArch, err)
	} else if err != nil {
		return nil, err
	}
	a := &Assembly{}
	if a.Kernels, err = usages(log); err != nil {
		return nil, err
	}
	if a.Cubin, err = os.ReadFile(cubin); err != nil {
		return nil, err
	}
	return a, nil
}

func (t *Tool) run(ctx context.Context, args ...string) (log string, err error) {
	out, err := exec.CommandContext(ctx, t.Path, args...).CombinedOutput()
	if err != nil {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		return "", fmt.Errorf("%s: %w\n%s", t.Path, err, strings.TrimSpace(string(out)))
	}
	return string(out), nil
}

var usagePattern = regexp.MustCompile(`(?s)^([^']+)'.*?(\d{1,9}) bytes spill stores, (\d{1,9}) bytes spill loads.*?Used (\d{1,9}) registers`)

// usages reads the verbose log. It refuses one that it cannot read, which must not pass for one without spills.
func usages(log string) (map[string]Usage, error) {
	kernels := map[string]Usage{}
	for _, section := range strings.Split(log, "Compiling entry function '")[1:] {
		match := usagePattern.FindStringSubmatch(section)
		if match == nil {
			return nil, fmt.Errorf("cannot find a kernel's registers and spills in ptxas's log: %q", section)
		}
		number := func(i int) int {
			n, _ := strconv.Atoi(match[i]) // the pattern admits only small numbers
			return n
		}
		kernels[match[1]] = Usage{Registers: number(4), SpillBytes: number(2) + number(3)}
	}
	return kernels, nil
}

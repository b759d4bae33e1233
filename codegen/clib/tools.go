package clib

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen"
)

// tools are a C compiler and an archiver, each with its flags, and what they make code for.
type tools struct {
	cc, ar []string
	arch   string
	apple  bool
}

// command returns the words of a variable such as CC="ccache gcc". A program's path may have spaces if it stands alone.
func command(flag, variable, standard, what string) ([]string, error) {
	value := cmp.Or(strings.TrimSpace(os.Getenv(variable)), standard)
	for _, words := range [][]string{{value}, strings.Fields(value)} {
		if _, err := exec.LookPath(words[0]); err == nil {
			return words, nil
		}
	}
	return nil, fmt.Errorf("%s needs %s, and cannot find %s\n\tinstall one (build-essential, gcc or Xcode's command line tools), or set %s", flag, what, value, variable)
}

// findCompiler returns tools that have no archiver. Its errors name the flag that asked for them.
func (l *Library) findCompiler(ctx context.Context, flag string) (t tools, err error) {
	if t.cc, err = command(flag, "CC", "cc", "a C compiler"); err != nil {
		return t, err
	}
	macros, err := run(ctx, "", t.cc, "-E", "-dM", "-x", "c", "-")
	if err != nil {
		return t, err
	}
	defines := func(name string) bool { return bytes.Contains(macros, []byte("#define "+name+" ")) }
	for arch, macro := range archMacros {
		if defines(macro) {
			t.arch = arch
		}
	}
	t.apple = defines("__APPLE__")
	if t.arch == "" || !defines("__LP64__") || defines("__AARCH64EB__") || !t.apple && !defines("__ELF__") {
		return t, fmt.Errorf("the C compiler %s is not for amd64 or arm64 with ELF or Mach-O objects\n\tset CC to one that is", strings.Join(t.cc, " "))
	}
	if l.Code[t.arch] == nil {
		return t, fmt.Errorf("the C compiler %s is for %s, which is not among the targets\n\tadd %[2]s to --target, or set CC to a compiler for one of them", t.cc[0], t.arch)
	}
	return t, nil
}

// compile runs the C compiler on source. The flags say what to make of it, in a temporary folder.
func (t tools) compile(ctx context.Context, source string, data *codegen.DataFile, output string, flags ...string) error {
	naming, err := stageData(data, filepath.Dir(output))
	if err != nil {
		return err
	}
	// The machine code has no landing pads, so the object must not claim that it has.
	pads := "-fcf-protection=none"
	if t.arch == codegen.ARM64 {
		pads = "-mbranch-protection=none"
	}
	flags = append(flags, "-std=gnu11", "-O2", "-g0", "-fPIC", "-fno-lto", "-pthread", pads, "-o", output, "-x", "c", "-")
	_, err = run(ctx, naming+source, t.cc, flags...)
	return err
}

// archive compiles source to the one member of an archive. Neither holds a path, a time or an owner.
func (t tools) archive(ctx context.Context, member, source string, data *codegen.DataFile) (_ []byte, err error) {
	work, err := os.MkdirTemp("", "aotc-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	object, archive := filepath.Join(work, member), filepath.Join(work, "lib.a")
	if err := t.compile(ctx, source, data, object, "-c"); err != nil {
		return nil, err
	}
	mode := "rcsD"
	if t.apple {
		mode = "rcs" // Apple's has no D, and reads ZERO_AR_DATE
	}
	if _, err := run(ctx, "", t.ar, mode, archive, object); err != nil {
		return nil, err
	}
	return os.ReadFile(archive)
}

func run(ctx context.Context, input string, words []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, words[0], slices.Concat(words[1:], args)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input), &stderr, append(os.Environ(), "ZERO_AR_DATE=1")
	out, err := cmd.Output()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s failed while making the C library: %w\n%s", words[0], err, bytes.TrimSpace(stderr.Bytes())))
	}
	return out, nil
}

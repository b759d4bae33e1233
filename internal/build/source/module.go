package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A ModuleError says that go.mod, go.sum, go.work or the vendor folder does not allow a build. They are
// the user's, so aotc names the command that mends them, and does not run it.
type ModuleError struct {
	Cause, Remedy string
	Unvendored    bool // the vendor folder lacks a package
}

func (e *ModuleError) Error() string { return e.Cause + "\n\t" + e.Remedy }

// The remedies have -e, since without it they fail if anything imports a package that aotc has yet to generate.
const (
	runTidy   = "run go mod tidy -e"
	runVendor = runTidy + ", and then VENDOR -e"
)

// moduleFaults matches what the go command says of each. VENDOR stands for the command that fills the vendor folder.
var moduleFaults = []struct {
	said *regexp.Regexp
	ModuleError
}{
	{
		regexp.MustCompile(`cannot find module providing package (\S+): import lookup disabled by -mod=vendor`),
		ModuleError{"the vendor folder lacks $1, which nothing imported when it was made", runVendor, true},
	},
	{
		regexp.MustCompile(`inconsistent vendoring in (.*):`),
		ModuleError{"the vendor folder of $1 is missing, or does not match go.mod", runVendor, false},
	},
	{
		regexp.MustCompile(`missing go.sum entry (?:for module providing package|needed to verify package) (\S+)`),
		ModuleError{"go.sum has no checksum for the module of $1", runTidy, false},
	},
	{
		regexp.MustCompile(`(\S+): missing go.sum entry for go.mod file`),
		ModuleError{"go.sum has no checksum for $1", runTidy, false},
	},
	{
		regexp.MustCompile(`no required module provides package (\S+); to add it`),
		ModuleError{"go.mod requires no module that has $1", "if aotc generates that package, build its source first; otherwise " + runTidy, false},
	},
	{
		regexp.MustCompile(`go.mod file not found in current directory`),
		ModuleError{"the package is not in a module", "run go mod init, or aotc init for a whole project", false},
	},
	{
		regexp.MustCompile(`updates to go.mod needed|is replaced but not required`),
		ModuleError{"go.mod lacks a requirement, or is out of date", runTidy, false},
	},
	{
		regexp.MustCompile(`not one of the workspace modules listed in go.work|does not contain modules listed in go.work`),
		ModuleError{"the package's module is not in the workspace of go.work", "add it with go work use, or set GOWORK=off", false},
	},
	{
		regexp.MustCompile(`-mod may only be set to readonly or vendor when in workspace mode`),
		ModuleError{"a workspace does not allow the -mod in GOFLAGS", "take it out of GOFLAGS, or set GOWORK=off", false},
	},
}

// importedAt matches the place of the import that a line from the go command is about.
var importedAt = regexp.MustCompile(`^(.+\.go)(:\d+):\d+: `)

// ModuleFault returns the *ModuleError that a go command in dir has reported, or nil if it said something else.
func ModuleFault(ctx context.Context, dir, said string) error {
	for line := range strings.Lines(said) {
		for _, known := range moduleFaults {
			match := known.said.FindStringSubmatchIndex(line)
			if match == nil {
				continue
			}
			fault, vendor := known.ModuleError, "go mod vendor"
			if workFile(ctx, dir) != "" {
				vendor = "go work vendor"
			}
			fault.Cause = string(known.said.ExpandString(nil, fault.Cause, line, match))
			fault.Remedy = strings.ReplaceAll(fault.Remedy, "VENDOR", vendor)
			// The programs that aotc overlays are not there for the user to look at.
			if at := importedAt.FindStringSubmatch(line); at != nil && exists(from(dir, at[1])) {
				return fmt.Errorf("%s%s: %w", from(dir, at[1]), at[2], &fault)
			}
			return &fault
		}
	}
	return nil
}

// from returns the path that a go command in dir means.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// inModule reports whether dir or a folder above it has a go.mod.
func inModule(dir string) bool {
	dir, _ = filepath.Abs(dir) // without a current folder nothing has got this far
	parent := filepath.Dir(dir)
	return exists(filepath.Join(dir, "go.mod")) || parent != dir && inModule(parent)
}

// workFile returns the go.work that is in force in dir, or "".
func workFile(ctx context.Context, dir string) string {
	out, _ := Go(ctx, dir, "env", "GOWORK").Output() // a go command that does not work is reported elsewhere
	if path := strings.TrimSpace(string(out)); filepath.IsAbs(path) {
		return path
	}
	return ""
}

// Unmet returns what keeps the go command from finding the imports of the package in dir, or nil if nothing is known
// to. It downloads nothing, and changes no file.
func Unmet(ctx context.Context, dir string) *ModuleError {
	if !inModule(dir) {
		return nil // the user has sent the package elsewhere with -o, perhaps only for its C library
	}
	// In these two cases the go command adds what is missing by itself, even when it only lists.
	if userFlags().value("mod") == "mod" {
		return nil
	}
	if work := workFile(ctx, dir); work != "" && !exists(filepath.Join(filepath.Dir(work), "vendor")) {
		return nil
	}
	cmd := Go(ctx, dir, "list", "-deps", ".")
	cmd.Env = append(cmd.Env, "GOPROXY=off", "GONOPROXY=none")
	said, _ := cmd.CombinedOutput() // a failure of another kind is for the user's own build to report
	fault, _ := errors.AsType[*ModuleError](ModuleFault(ctx, dir, string(said)))
	return fault
}

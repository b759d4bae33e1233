package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/build/release"
	"github.com/aotc/aotc/internal/build/source"
)

const tool = release.Module + "/cmd/aotc"

type module struct{ Path string }

// goMod is what go mod edit says of a go.mod.
type goMod struct {
	Module  module
	Replace []replacement
}

type replacement struct{ Old module }

var notInPaths = regexp.MustCompile(`[^a-z0-9]+`)

// requireTool makes this aotc a tool of the current module, which it starts if there is none.
// It returns the current folder's import path.
func requireTool(ctx context.Context, say func(string, ...any)) (string, error) {
	run := func(args ...string) error {
		cmd := source.Go(ctx, "", args...)
		cmd.Env = append(cmd.Env, "GOWORK=off") // a workspace does not let its modules' requirements be filled in
		_, err := source.Output(cmd)
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	env, err := source.Ask[struct{ GOMOD string }](ctx, "", "env", "-json", "GOMOD")
	if err != nil {
		return "", err
	}
	root := filepath.Dir(env[0].GOMOD)
	if filepath.Base(env[0].GOMOD) != "go.mod" {
		name := strings.Trim(notInPaths.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-"), "-")
		if root, err = dir, run("mod", "init", "example.com/"+cmp.Or(name, "project")); err != nil {
			return "", err
		}
		say("wrote go.mod")
	}
	mods, err := source.Ask[goMod](ctx, "", "mod", "edit", "-json")
	if err != nil {
		return "", err
	}

	version, downloaded := release.Version()
	replaced := slices.ContainsFunc(mods[0].Replace, func(r replacement) bool { return r.Old.Path == release.Module })
	if dir := checkout(); !downloaded && !replaced && dir != "" && mods[0].Module.Path != release.Module {
		if replaced, err = true, run("mod", "edit", "-replace", release.Module+"="+dir); err != nil {
			return "", err
		}
		say("go.mod takes aotc from %s, where this command was built", dir)
	}
	if replaced || mods[0].Module.Path == release.Module {
		if err = run("mod", "edit", "-tool", tool); err == nil {
			err = run("list", "-mod=mod", "-deps", tool)
		}
	} else {
		err = run("get", "-tool", tool+"@"+version)
	}
	if err != nil {
		return "", fmt.Errorf("cannot add aotc %s to go.mod: %w", version, err)
	}
	say("aotc is a tool in go.mod")
	rel, err := filepath.Rel(root, dir)
	return path.Join(mods[0].Module.Path, filepath.ToSlash(rel)), err
}

// checkout returns the folder that this command was built from, or "" if that is not known or has gone.
func checkout() string {
	_, file, _, _ := runtime.Caller(0)
	root := filepath.Join(file, "..", "..", "..", "..")
	if _, err := os.Stat(filepath.Join(root, "go.mod")); err != nil || !filepath.IsAbs(root) {
		return ""
	}
	return root
}

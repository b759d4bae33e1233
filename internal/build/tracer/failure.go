package tracer

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/ir"
)

var (
	crashLine    = regexp.MustCompile(`(?m)^(panic|fatal error): (.*)$`)
	frameLines   = regexp.MustCompile(`(?m)^(.*)\n\t(.+\.go):(\d+)`)
	runningStack = regexp.MustCompile(`(?m)^goroutine \d+ .*\[running.*\n(.+\n)*`)
	mainStack    = regexp.MustCompile(`(?m)^goroutine 1 .*\n(.+\n)*`)
	compileLine  = regexp.MustCompile(`(?m)^(\S.*?\.go)(:\d+:\d+: )`)
	packageLine  = regexp.MustCompile(`(?m)^# .*\n`)
)

// explainFailure turns what a tracer printed as it failed into an error. It may have
// failed to compile, crashed where the tracer cannot recover, or exited.
func explainFailure(p *source.Package, stderr string) error {
	if crash := crashLine.FindStringSubmatch(stderr); crash != nil {
		err := &ir.Error{Pos: p.Declarations[0].Pos, Message: crash[1] + " while tracing: " + crash[2], Remedy: "this code runs at build time: mend it"}
		if crash[2] == "stack overflow" {
			err.Remedy = "recursion is unrolled at build time, so it must end whatever the arrays hold; otherwise use aot.While"
		}
		if frames := userFrames(p, cmp.Or(runningStack.FindString(stderr), stderr)); len(frames) > 0 {
			err.Pos = frames[0].pos
		}
		return err
	}
	if compileLine.MatchString(stderr) {
		// The go command gives paths from the package's folder.
		text := compileLine.ReplaceAllStringFunc(packageLine.ReplaceAllString(stderr, ""), func(place string) string {
			if filepath.IsAbs(place) {
				return place
			}
			return filepath.Join(p.Dir, place)
		})
		return errors.New(strings.TrimSpace(text))
	}
	return errors.New(strings.TrimSpace("tracing " + p.ImportPath + " stopped before it was done\n" + stderr))
}

type frame struct {
	call string
	pos  ir.Pos
}

// userFrames returns the frames of a stack trace that are in the user's module, innermost first. Each has the rest as its chain.
func userFrames(p *source.Package, stack string) (frames []frame) {
	under := func(file, dir string) bool { return strings.HasPrefix(file, filepath.ToSlash(dir)+"/") }
	for _, match := range frameLines.FindAllStringSubmatch(stack, -1) {
		if file := match[2]; under(file, p.ModuleDir) && !under(file, filepath.Join(p.Dir, mainFolder)) && !under(file, filepath.Join(p.ModuleDir, "vendor")) {
			line, _ := strconv.Atoi(match[3])
			frames = append(frames, frame{match[1], ir.Pos{File: file, Line: line}})
		}
	}
	var caller ir.Pos
	for i, f := range slices.Backward(frames) {
		function := f.call[:max(strings.LastIndex(f.call, "("), 0)] // the arguments follow it
		caller = f.pos.InFunc(function).CalledFrom(caller)
		frames[i].pos = caller
	}
	return frames
}

// explainLateness says where a tracer was when it was stopped, from the stacks that it printed.
func explainLateness(p *source.Package, limit time.Duration, stderr string) error {
	var pos ir.Pos
	doing, stack := "", mainStack.FindString(stderr)
	if strings.Contains(stack, "\nruntime.doInit") {
		doing = ", while packages were being initialised"
	}
	for _, f := range userFrames(p, stack) {
		if f.pos.Line > 1 { // Go puts an empty loop on line 1
			pos = cmp.Or(pos, f.pos)
		}
		// One export may call another, so the outermost counts.
		for _, d := range p.Declarations {
			if f.pos.File == filepath.ToSlash(d.Pos.File) && strings.Contains(f.call, "."+d.Name+"(") {
				doing, pos = ", in "+d.Name, cmp.Or(pos, d.Pos)
			}
		}
	}
	return &ir.Error{
		Pos: cmp.Or(pos, p.Declarations[0].Pos), Message: fmt.Sprintf("tracing %s was stopped after %v%s", p.ImportPath, limit, doing),
		Remedy: "this code runs at build time, and must end: use aot.While for a loop that depends on arrays, or raise trace_time under [limits] in aotc.toml",
	}
}

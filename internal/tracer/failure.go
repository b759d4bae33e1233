package tracer

import (
	"errors"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/aotc/aotc/internal/source"
	"github.com/aotc/aotc/ir"
)

var (
	crashLine   = regexp.MustCompile(`(?m)^(panic|fatal error): (.*)$`)
	frameLine   = regexp.MustCompile(`(?m)^\t(.+\.go):(\d+)`)
	compileLine = regexp.MustCompile(`(?m)^(\S.*?\.go)(:\d+:\d+: )`)
	packageLine = regexp.MustCompile(`(?m)^# .*\n`)
)

// explainFailure turns what a tracer printed as it failed into an error. It may have
// failed to compile, crashed where the tracer cannot recover, or exited.
func explainFailure(p *source.Package, stderr string) error {
	if crash := crashLine.FindStringSubmatch(stderr); crash != nil {
		err := &ir.Error{Pos: p.Declarations[0].Pos, Message: crash[1] + " while tracing: " + crash[2], Remedy: "this code runs at build time: mend it"}
		if crash[2] == "stack overflow" {
			err.Remedy = "recursion is unrolled at build time, so it must end whatever the arrays hold; otherwise use aot.While"
		}
		for _, frame := range frameLine.FindAllStringSubmatch(stderr, -1) {
			if strings.HasPrefix(frame[1], filepath.ToSlash(p.ModuleDir)+"/") {
				line, _ := strconv.Atoi(frame[2])
				err.Pos = ir.Pos{File: frame[1], Line: line}
				break
			}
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

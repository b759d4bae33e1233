package aot

import (
	"iter"
	"path"
	"runtime"
	"strings"
	"sync"

	"github.com/aotc/aotc/ir"
)

// A call is the line at which the user's program entered the library, and what it called.
type call struct {
	pos  ir.Pos
	name string
}

func (c call) prefix() string {
	if c.name == "" {
		return ""
	}
	return c.name + ": "
}

const module = "github.com/aotc/aotc/"

// sources is the folder of aotc's module, as frames spell it.
var sources = func() string {
	_, file, _, _ := runtime.Caller(0)
	return strings.TrimSuffix(file, "frontend/aot/caller.go")
}()

// inLibrary reports whether a frame is in aotc's own frontend or IR. It goes by the file,
// because Go names a closure after the function that its maker is inlined into.
func inLibrary(f runtime.Frame) bool {
	rest, ours := strings.CutPrefix(f.File, sources)
	ours = ours && (strings.HasPrefix(rest, "frontend/") || strings.HasPrefix(rest, "ir/"))
	return ours && !strings.HasSuffix(rest, "_test.go")
}

// inGo reports whether a frame is in the standard library, whose sources are under root.
func inGo(f runtime.Frame, root string) bool {
	if root == "." { // built with -trimpath
		first, _, _ := strings.Cut(f.File, "/")
		return first == "runtime" || first == "reflect"
	}
	return strings.HasPrefix(f.File, root+"/")
}

// frames yields the stack, innermost first, starting in runtime.Callers.
func frames() iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		// Most searches end within a few frames, so the stack is read in pieces, each twice the last.
		for done, depth := 0, 16; ; done, depth = done+depth, 2*depth {
			pcs := make([]uintptr, depth)
			n := runtime.Callers(done, pcs)
			for _, pc := range pcs[:n] {
				if !yield(frameAt(pc)) {
					return
				}
			}
			if n < depth {
				return
			}
		}
	}
}

// knownFrames maps program counters to their frames. Every op asks for its line, and looking frames up would be most of a trace.
var knownFrames sync.Map

func frameAt(pc uintptr) runtime.Frame {
	if known, ok := knownFrames.Load(pc); ok {
		return known.(runtime.Frame)
	}
	f, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	knownFrames.Store(pc, f)
	return f
}

// caller returns the innermost call from the user's program. Outside any, its position is empty.
func caller() (c call) {
	root := "" // of Go's sources, known from the first frame, which is the runtime's
	for f := range frames() {
		switch {
		case root == "":
			root = path.Dir(path.Dir(f.File))
		case f.Function == module+"frontend/aot.trace":
			return call{}
		case inLibrary(f):
			c.name = f.Function
		case !inGo(f, root):
			return call{ir.Pos{File: f.File, Line: f.Line}, shortName(c.name)}
		}
	}
	return call{}
}

// shortName returns a function's name as a program spells it. A closure goes by the function that made it.
func shortName(function string) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(function, "[...]", ""), ".func")
	return name[strings.LastIndex(name, ".")+1:]
}

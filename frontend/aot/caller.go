package aot

import (
	"path"
	"runtime"
	"slices"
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

// goSources is the folder of the standard library's sources, or "." in a build with -trimpath.
var goSources = func() string {
	var pc [1]uintptr
	runtime.Callers(0, pc[:])
	f, _ := runtime.CallersFrames(pc[:]).Next()
	return path.Dir(path.Dir(f.File))
}()

// inGo reports whether a frame is in the standard library.
func inGo(f runtime.Frame) bool {
	if goSources == "." {
		return slices.ContainsFunc([]string{"runtime/", "reflect/", "slices/", "maps/", "sync/"}, func(p string) bool { return strings.HasPrefix(f.File, p) })
	}
	return strings.HasPrefix(f.File, goSources+"/")
}

// A frame is what a program counter stands for.
type frame struct {
	role role
	pos  ir.Pos // of the user's
	name string // of the library's
}

type role uint8

const (
	goFrame role = iota
	userFrame
	libraryFrame
	bodyFrame  // Graph.withinCall, whose own callers the Graph has noted
	traceFrame // nothing beyond it is part of the program
)

// knownFrames maps program counters to their frames. Every op asks for its line, and looking frames up would be most of a trace.
var knownFrames sync.Map

func frameAt(pc uintptr) *frame {
	if known, ok := knownFrames.Load(pc); ok {
		return known.(*frame)
	}
	found := new(frame)
	switch f, _ := runtime.CallersFrames([]uintptr{pc}).Next(); {
	case f.Function == module+"frontend/aot.trace":
		found.role = traceFrame
	case f.Function == module+"frontend/aot.(*Graph).withinCall":
		found.role = bodyFrame
	case inLibrary(f):
		found.role, found.name = libraryFrame, shortName(f.Function)
	case !inGo(f):
		found.role, found.pos = userFrame, ir.Pos{File: f.File, Line: f.Line}.InFunc(f.Function)
	}
	knownFrames.Store(pc, found)
	return found
}

// frames yields the stack of its caller, innermost first.
func frames(yield func(*frame) bool) {
	// Most searches end within a few frames, so the stack is read in pieces, each twice the last.
	var first [20]uintptr
	for done, pcs := 2, first[:]; ; done, pcs = done+len(pcs), make([]uintptr, 2*len(pcs)) {
		n := runtime.Callers(done, pcs)
		for _, pc := range pcs[:n] {
			if !yield(frameAt(pc)) {
				return
			}
		}
		if n < len(pcs) {
			return
		}
	}
}

// How many of the user's frames a chain takes from the stack. Reading all of them for each op
// would make a deep recursion take quadratic time. Checks are fewer, and a fault happens once.
const (
	opFrames    = 64
	checkFrames = 2000
	faultFrames = 100_000
)

// A step is a line of the user's, and the function of the library that it called, if it did.
type step struct {
	*frame
	called string
}

// steps appends at most limit of the user's frames, innermost first. It ends before the first frame
// of the role stop, and reports whether it did.
func steps(list []step, limit int, stop role) (_ []step, stopped bool) {
	called := ""
	for f := range frames {
		switch {
		case f.role == stop || f.role == traceFrame:
			return list, f.role == stop
		case f.role == libraryFrame:
			called = f.name
		case f.role == userFrame && len(list) == limit:
			return list, false
		case f.role == userFrame:
			list, called = append(list, step{f, called}), ""
		}
	}
	return list, false
}

// from returns the call that s makes, when it is reached by way of outer.
func (s step) from(outer call) call { return call{s.pos.GivenTo(outer.name, outer.pos), s.called} }

// caller returns the innermost call from the user's program. Outside any, its position is empty.
func caller() (c call) {
	list, _ := steps(nil, faultFrames, traceFrame)
	for _, s := range slices.Backward(list) {
		c = s.from(c)
	}
	return c
}

// A callTree holds each call that a trace has seen, under the one that led to it.
type callTree struct {
	call
	next map[step]*callTree
}

// locate is caller for a trace in progress. It reads the stack only as far as the body being traced.
func (g *Graph) locate(limit int) *callTree {
	var room [8]step
	list, inBody := steps(room[:0], limit, bodyFrame)
	at := g.calls
	if inBody {
		at = g.bodyCall
	}
	for _, s := range slices.Backward(list) {
		next := at.next[s]
		if next == nil {
			next = &callTree{s.from(at.call), map[step]*callTree{}}
			at.next[s] = next
		}
		at = next
	}
	return at
}

// here returns the call that a check belongs to.
func (g *Graph) here() call {
	at := g.locate(checkFrames).call
	if b := g.builder(); g.oneLine || withinAdaptive(b) || at.pos.File == "" {
		at.pos = b.Pos
	}
	return at
}

// blameBuilder is deferred while oneLine is set. It moves a fault from the line that the stack gave it to the builder's.
func blameBuilder(b *ir.Builder) {
	r := recover()
	if r == nil {
		return
	}
	if err, ok := r.(*ir.Error); ok && err.Pos == caller().pos {
		err.Pos = b.Pos
	}
	panic(r)
}

// shortName returns a function's name as a program spells it. A closure goes by the function that made it.
func shortName(function string) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(function, "[...]", ""), ".func")
	return name[strings.LastIndex(name, ".")+1:]
}

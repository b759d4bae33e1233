package ir

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Crash is a fault in aotc itself: a pass panicked, or left a program that does not verify.
type Crash struct {
	Pass   string
	Cause  string
	Export string // as package.Name, once someone who knows it has seen the error
}

func (c *Crash) Error() string {
	subject := ""
	if c.Export != "" {
		subject = " on " + c.Export
	}
	return fmt.Sprintf("internal error in the pass %q%s: %s\n"+
		"\tthis is a fault in aotc; please report it at https://github.com/aotc/aotc/issues,\n"+
		"\twith this message and the output of aotc doctor and of aotc show --stage traced", c.Pass, subject, c.Cause)
}

// Guard runs one pass. A fault in the user's program, which the pass reports by panicking with
// an *Error, is returned as it is. Any other panic, and any error that the pass returns, is a *Crash.
func Guard(pass string, run func() error) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			err = &Crash{Pass: pass, Cause: fmt.Sprintf("%v (%s)", r, panicSite())}
		}
	}()
	if err := run(); err != nil {
		return &Crash{Pass: pass, Cause: err.Error()}
	}
	return nil
}

// panicSite returns the innermost lines of the compiler on a stack that is panicking.
func panicSite() string {
	const (
		skip  = 3 // runtime.Callers, this function and the deferred one
		shown = 4 // a builder's panic is two frames below the pass that misused it
	)
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(skip, pcs)])
	var sites []string
	for more := true; more && len(sites) < shown; {
		var f runtime.Frame
		if f, more = frames.Next(); strings.Contains(f.Function, "/aotc/") {
			sites = append(sites, fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(f.File)), path.Base(f.File), f.Line))
		}
	}
	return strings.Join(sites, ", from ")
}

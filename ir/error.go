package ir

import (
	"fmt"
	"strings"
)

// Error is a fault in the user's program: where it is, what it is, and how to mend it.
type Error struct {
	Pos     Pos
	Message string
	Remedy  string
}

func (e *Error) Error() string {
	var s strings.Builder
	if e.Pos.File != "" {
		s.WriteString(e.Pos.String() + ": ")
	}
	s.WriteString(e.Message)
	if e.Remedy != "" {
		s.WriteString("\n\t" + e.Remedy)
	}
	return s.String() + e.Pos.Chain()
}

// AsWarning returns e's text for a fault that does not stop the build.
func (e *Error) AsWarning() string { return (&Error{e.Pos, "warning: " + e.Message, e.Remedy}).Error() }

// NoRule returns what a pass panics with when it has no rule for a kind of op. That is a fault in aotc.
func NoRule(rule string, k Kind) error {
	return fmt.Errorf("the op %s has no %s; see \"A new kind of op\" in docs/architecture.md", k, rule)
}

// Catch stores a panicking *Error in err, when it is deferred. Builders and passes
// report faults by panicking, since they sit under many frames of callbacks.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

package command

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aotc/aotc/internal/build/shapevet"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/build/tracer"
	"github.com/aotc/aotc/ir/export"
)

// warned holds the lines that a command has warned of. Exports, and packages too, may share a helper.
type warned map[string]bool

// traceAndWarn traces exports, and prints the warnings of the lines that have had none yet.
// It prints them even if the trace fails, as they may be the reason.
func (s Streams) traceAndWarn(ctx context.Context, p *source.Package, declarations []export.Declaration, done warned) ([]*export.Export, error) {
	exports, err := tracer.Trace(ctx, p, declarations, s.Err)
	warnings, unchecked := shapevet.Check(ctx, p)
	if unchecked != nil && err == nil && ctx.Err() == nil {
		_, _ = fmt.Fprintf(s.Err, "warning: the uses of Shape in %s were not checked: %v\n", p.ImportPath, unchecked)
	}
	for _, e := range exports {
		warnings = append(warnings, e.Warnings...)
	}
	for _, w := range warnings {
		if line := filepath.ToSlash(w.Pos.String()); !done[line] {
			done[line] = true
			_, _ = fmt.Fprintln(s.Err, Relative(w.AsWarning()))
		}
	}
	return exports, err
}

// Relative shortens the paths under the current folder that start lines of a message, or are in its chain of calls.
func Relative(message string) string {
	dir, err := os.Getwd()
	if err != nil {
		return message
	}
	message = "\n" + message
	for _, before := range []string{"\n", "called from ", " at "} {
		message = strings.ReplaceAll(message, before+dir+string(filepath.Separator), before)
	}
	return message[1:]
}

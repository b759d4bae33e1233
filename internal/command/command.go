// Package command does the work of each aotc command.
package command

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// Streams are a command's standard streams. Results go to Out, and all else to Err.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer

	helper *helper // once joinTeam has found one
}

// UsageError is a mistake in the command line.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// oneOf returns a UsageError unless the value of a flag is among the choices.
func oneOf(flag, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return UsageError(fmt.Sprintf("--%s cannot be %q; choose from %s", flag, value, strings.Join(choices, ", ")))
}

// compiler returns one that has no tools yet.
func (s Streams) compiler(c *config.Config) *compile.Compiler {
	compiler := &compile.Compiler{Cache: cacheOf(c), Warn: s.warnOfCache}
	if s.helper != nil {
		compiler.Team = s.helper.Team
	}
	return compiler
}

// traceOne traces one package: all its exports, or the one that is named.
func (s Streams) traceOne(ctx context.Context, pattern, name string) (*source.Package, []*export.Export, error) {
	found, err := load(ctx, []string{pattern})
	if err != nil {
		return nil, nil, err
	}
	packages := found.Packages
	if len(packages) > 1 {
		return nil, nil, UsageError(fmt.Sprintf("%s matches %d packages with exports; name one", pattern, len(packages)))
	}
	p, chosen := packages[0], packages[0].Declarations
	if name != "" {
		names := ir.Map(chosen, func(d export.Declaration) string { return d.Name })
		i := slices.Index(names, name)
		if i < 0 {
			return nil, nil, fmt.Errorf("%s has no export %s\n\tits exports are: %s", p.ImportPath, name, strings.Join(names, ", "))
		}
		chosen = chosen[i : i+1]
	}
	exports, err := s.traceAndWarn(ctx, p, chosen, warned{})
	return p, exports, err
}

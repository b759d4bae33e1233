package command

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/data/datafile"
	"github.com/aotc/aotc/internal/data/jsondata"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// givenValues does the checks and the reading that need no trace.
func (r Run) givenValues() (datafile.Given, error) {
	given := datafile.Given{Named: map[string]datafile.Source{}}
	if known := datafile.Extensions(); r.Output != "" && !slices.Contains(known, datafile.Output(r.Output).Extension()) {
		return given, UsageError(fmt.Sprintf("-o cannot be %q; end it with one of %s", r.Output, strings.Join(known, ", ")))
	}
	for _, arg := range r.Values {
		name, text, named := strings.Cut(arg, "=")
		_, twice := given.Named[name]
		switch {
		case strings.HasPrefix(arg, "@") && arg != "@":
			s, err := r.source("", arg)
			if err != nil {
				return given, err
			}
			given.Shared = append(given.Shared, s)
		case !named || name == "" || text == "@":
			return given, UsageError(fmt.Sprintf("%q is not name=VALUE, name=@FILE or @FILE", arg))
		case twice:
			return given, UsageError(name + " is given twice")
		default:
			var err error
			if given.Named[name], err = r.source(name, text); err != nil {
				return given, err
			}
		}
	}
	return given, nil
}

func (r Run) source(name, text string) (datafile.Source, error) {
	if file, ok := strings.CutPrefix(text, "@"); ok {
		return datafile.Open(file, func(doubt string) { _, _ = fmt.Fprintln(r.Err, "note:", doubt) })
	}
	s, err := datafile.Literal([]byte(text))
	if err != nil {
		return s, fmt.Errorf("cannot read the value of %s: %w\n\tto read a file, write %[1]s=@FILE", name, err)
	}
	return s, nil
}

// arguments returns those of a call of e, once it is sure that the results can be written.
func (r Run) arguments(e *export.Export, given datafile.Given) ([]interp.Array, error) {
	if r.Output != "" {
		if err := datafile.Output(r.Output).Check(e.Results); err != nil {
			return nil, err
		}
	}
	if len(r.Values) == 0 && len(e.Params) > 0 {
		data, err := io.ReadAll(r.In)
		if err == nil {
			given, err = datafile.Object(data, "it")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read standard input: %w\n\tgive it a JSON object keyed by parameter name, or pass name=VALUE", err)
		}
	}
	args, err := given.Arguments(e.Params)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	return args, nil
}

func (r Run) writeResults(e *export.Export, results []interp.Array) error {
	if r.Output != "" {
		return datafile.Output(r.Output).Write(e.Results, results)
	}
	_, err := r.Out.Write(jsondata.Results(e.Results, results))
	return err
}

package datafile

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/internal/data/jsondata"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Given is all that a call was given.
type Given struct {
	Named  map[string]Source
	Shared []Source // each gives the parameters that it has a member for, unless they are Named
}

// Object returns what the members of a JSON object give.
func Object(text []byte, what string) (Given, error) {
	value, err := jsondata.Parse(text)
	if err != nil {
		return Given{}, err
	}
	fields, err := jsondata.Fields(value, what)
	g := Given{Named: map[string]Source{}}
	for name, field := range fields {
		g.Named[name] = Source{format: jsonValue(field)}
	}
	return g, err
}

// Arguments returns an array for each leaf of the parameters. That of a Dim has the size as its shape.
func (g Given) Arguments(params []export.Tree) (_ []interp.Array, err error) {
	defer ir.Catch(&err) // a size may overflow
	if err := jsondata.CheckNames(params, "", g.Named); err != nil {
		return nil, err
	}
	if err := g.checkShared(params); err != nil {
		return nil, err
	}
	var arrays []interp.Array
	for _, param := range params {
		s, err := g.source(param)
		if err != nil {
			return nil, err
		}
		leaves, err := s.read(param, s.pick)
		if err != nil && s.file != "" {
			err = fmt.Errorf("cannot read %s from %s: %w", param.Name, s.file, err)
		}
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, leaves...)
	}
	// An empty list does not show the sizes of its inner axes. They are those of the other arguments, or 0.
	leaves := export.Leaves(params...)
	bound := runner.Bind(leaves, arrays)
	for i, a := range arrays {
		for axis, size := range leaves[i].Type.Shape {
			n, _ := size.Subst(bound).Static()
			if a.Shape[axis] == jsondata.Unknown {
				a.Shape[axis] = int(max(n, 0))
			}
		}
	}
	return arrays, nil
}

// checkShared refuses a file that would be ignored.
func (g Given) checkShared(params []export.Tree) error {
	for _, s := range g.Shared {
		names, err := s.names()
		switch {
		case s.pick != "":
			return fmt.Errorf("no parameter is named for %s in %s\n\twrite name=@%[2]s:%[1]s", s.pick, s.file)
		case err != nil:
			return fmt.Errorf("%s names no parameter: %w\n\tto give it to one, write name=@%[1]s", s.file, err)
		case !slices.ContainsFunc(params, s.has):
			return fmt.Errorf("%s names no parameter: it has %s\n\tthe parameters are: %s; to give it to one, write name=@%[1]s",
				s.file, list(names), list(ir.Map(params, func(t export.Tree) string { return t.Name })))
		}
	}
	return nil
}

func (g Given) source(param export.Tree) (Source, error) {
	if s, ok := g.Named[param.Name]; ok {
		return s, nil
	}
	having := slices.DeleteFunc(slices.Clone(g.Shared), func(s Source) bool { return !s.has(param) })
	switch len(having) {
	case 0:
		return Source{}, fmt.Errorf("%s has no value\n\tpass %[1]s=VALUE or %[1]s=@FILE", param.Name)
	case 1:
		having[0].pick = param.Name
		return having[0], nil
	}
	return Source{}, fmt.Errorf("%s is in both %s and %s\n\tchoose, as with %[1]s=@%[2]s:%[1]s", param.Name, having[0].file, having[1].file)
}

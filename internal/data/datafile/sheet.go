package datafile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/data/jsondata"
	"github.com/aotc/aotc/internal/data/table"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// A sheet is a CSV or TSV file.
type sheet struct {
	*table.Table
	note func(string)
}

func (s sheet) names() ([]string, error) {
	if len(s.Names()) == 0 {
		return nil, errors.New("it has no header")
	}
	return s.Names(), nil
}

// column returns the name of the column for a leaf: its path, or its path within the parameter.
func (s sheet) column(param, leaf export.Tree) string {
	if s.Has(leaf.Name) {
		return leaf.Name
	}
	return strings.TrimPrefix(leaf.Name, param.Name+".")
}

func (s sheet) has(param export.Tree) bool {
	return slices.ContainsFunc(export.Leaves(param), func(leaf export.Tree) bool { return s.Has(s.column(param, leaf)) })
}

func (s sheet) read(param export.Tree, pick string) (arrays []interp.Array, _ error) {
	if !param.IsLeaf() && pick != "" && pick != param.Name {
		return nil, fmt.Errorf("%s is not one array, so it cannot be the column %s\n\tname the columns after its fields", param.Name, pick)
	}
	for _, leaf := range export.Leaves(param) {
		want := stored(leaf)
		if !param.IsLeaf() {
			pick = s.column(param, leaf)
		}
		shape, numbers, err := s.numbers(leaf.Name, want, pick)
		if err != nil {
			return nil, err
		}
		a := interp.Array{DType: want.DType, Shape: shape, Data: make([]ir.Scalar, len(numbers))}
		for i, n := range numbers {
			if a.Data[i], err = element(want.DType, n.Text); err != nil {
				return nil, fmt.Errorf("line %d: %.40s is not a value of type %s\n\tmend it, or change the type of %s", n.Line, n.Text, want.DType, leaf.Name)
			}
		}
		if leaf.Form == export.Dim {
			if a, err = size(a); err != nil {
				return nil, err
			}
		}
		arrays = append(arrays, a)
	}
	return arrays, nil
}

func element(t ir.DType, text string) (ir.Scalar, error) {
	if t != ir.Bool {
		return jsondata.Number(t, text)
	}
	x, err := jsondata.Number(ir.U32, text)
	if x > 1 {
		return 0, errors.New("it is neither 0 nor 1")
	}
	return x, err
}

func (s sheet) numbers(name string, want ir.Type, pick string) (shape []int, _ []table.Number, err error) {
	var m table.Matrix
	switch rank := want.Rank(); {
	case rank > 2:
		return nil, nil, fmt.Errorf("a table has two axes, but %s is %s\n\tuse a .npy or JSON file", name, want)
	case pick != "" && (rank < 2 || s.Has(pick)):
		m, err = s.Columns(pick)
	case pick != "":
		m, err = s.Columns(strings.Split(pick, ",")...)
	case rank == 2:
		m, err = s.Matrix()
	case s.Has(name):
		m, err = s.Columns(name)
	default:
		if m, err = s.Vector(); errors.Is(err, table.ErrNotVector) {
			err = fmt.Errorf("%w, but %s is %s\n\t%s", err, name, want, s.howToPick(name))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if m.Doubt != "" {
		s.note(m.Doubt)
	}
	switch {
	case want.Rank() == 0 && len(m.Data) != 1:
		return nil, nil, fmt.Errorf("it has %d numbers, but %s is one", len(m.Data), name)
	case want.Rank() == 0:
		return []int{}, m.Data, nil
	case want.Rank() == 1:
		return []int{len(m.Data)}, m.Data, nil
	}
	return []int{m.Rows, m.Cols}, m.Data, nil
}

func (s sheet) howToPick(name string) string {
	if names := s.Names(); len(names) > 0 {
		return fmt.Sprintf("its columns are: %s; pick one by adding :%s to the file's name", list(names), names[0])
	}
	return "add a header that calls one column " + name
}

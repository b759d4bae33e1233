package datafile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/data/npyfile"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// An array is a .npy file.
type array interp.Array

func (array) names() ([]string, error) { return nil, errors.New("it is one array") }

func (array) has(export.Tree) bool { return false }

func (a array) read(param export.Tree, pick string) ([]interp.Array, error) {
	if pick != "" {
		return nil, fmt.Errorf("it is one array, so it has no %s", pick)
	}
	leaves := export.Leaves(param)
	if len(leaves) != 1 {
		return nil, fmt.Errorf("it is one array, and %s has %d\n\tsave them with numpy.savez, as %s", param.Name, len(leaves), list(paths(leaves)))
	}
	out, err := fit(interp.Array(a), leaves[0])
	return []interp.Array{out}, err
}

func paths(leaves []export.Tree) []string {
	return ir.Map(leaves, func(t export.Tree) string { return t.Name })
}

// An archive is a .npz file.
type archive struct{ *npyfile.Archive }

func (a archive) names() ([]string, error) { return a.Names(), nil }

// dotted gives one spelling to L[0].W, L.0.W and L/0/W.
func dotted(path string) string { return strings.TrimPrefix(dots.Replace(path), ".") }

var dots = strings.NewReplacer("[", ".", "]", "", "/", ".")

// under returns the members at or below a path; all of them for the empty path.
func (a archive) under(root string) []string {
	return slices.DeleteFunc(a.Names(), func(name string) bool {
		return root != "" && !strings.HasPrefix(dotted(name)+".", dotted(root)+".")
	})
}

func (a archive) has(param export.Tree) bool { return len(a.under(param.Name)) > 0 }

func (a archive) read(param export.Tree, pick string) ([]interp.Array, error) {
	root := pick
	switch all := a.Names(); {
	case pick != "":
	case a.has(param):
		root = param.Name
	case param.IsLeaf() && len(all) == 1:
		root = all[0]
	case param.IsLeaf():
		return nil, fmt.Errorf("it has no %s\n\tits members are: %s; pick one by adding :%s to the file's name", param.Name, list(all), all[0])
	}
	leaves, left := export.Leaves(param), a.under(root)
	var arrays []interp.Array
	for _, leaf := range leaves {
		want := strings.TrimPrefix(root+strings.TrimPrefix(leaf.Name, param.Name), ".")
		i := slices.IndexFunc(left, func(name string) bool { return dotted(name) == dotted(want) })
		if i < 0 {
			return nil, fmt.Errorf("it has no %s\n\tits members are: %s", want, list(a.Names()))
		}
		member, err := a.Read(left[i])
		if err == nil {
			member, err = fit(member, leaf)
		}
		if err != nil {
			return nil, fmt.Errorf("member %s: %w", left[i], err)
		}
		arrays, left = append(arrays, member), slices.Delete(left, i, i+1)
	}
	// Such as a third layer for a model of two.
	if len(left) > 0 {
		return nil, fmt.Errorf("%s has no place for the member %s\n\tits arrays are: %s", param.Name, left[0], list(paths(leaves)))
	}
	return arrays, nil
}

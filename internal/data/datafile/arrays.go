package datafile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/internal/arrayfile/keypath"
	"github.com/aotc/aotc/internal/data/npyfile"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// An array is a .npy file.
type array struct{ *arrayfile.Array }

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
	out, err := fit(a.Array, leaves[0])
	return []interp.Array{out}, err
}

func paths(leaves []export.Tree) []string {
	return ir.Map(leaves, func(t export.Tree) string { return t.Name })
}

// An archive is a .npz or .safetensors file.
type archive struct{ *arrayfile.Archive }

func (a archive) names() ([]string, error) { return a.Names(), nil }

// under returns the members at or below a path; all of them for the empty path.
func (a archive) under(root string) []string {
	return slices.DeleteFunc(a.Names(), func(name string) bool {
		_, below := keypath.Below(name, root)
		return !below
	})
}

func (a archive) has(param export.Tree) bool { return len(a.under(param.Name)) > 0 }

func (a archive) read(param export.Tree, pick string) ([]interp.Array, error) {
	root := pick
	switch all := a.Names(); {
	case len(all) == 0:
		return nil, errors.New("it has no members")
	case pick != "":
	case a.has(param):
		root = param.Name
	case param.IsLeaf() && len(all) == 1:
		root = all[0]
	case param.IsLeaf():
		return nil, fmt.Errorf("it has no %s\n\tits members are: %s; pick one by adding :%s to the file's name", param.Name, list(all), all[0])
	}
	members, err := a.place(param, root)
	if err != nil {
		return nil, err
	}
	var arrays []interp.Array
	for _, leaf := range export.Leaves(param) {
		member, err := a.readMember(members[leaf.Name], leaf)
		if err != nil {
			return nil, fmt.Errorf("member %s: %w", members[leaf.Name], err)
		}
		arrays = append(arrays, member)
	}
	return arrays, nil
}

// place returns the member for each leaf of the parameter, by the leaf's path. It must use all those under root.
func (a archive) place(param export.Tree, root string) (map[string]string, error) {
	leaves := paths(export.Leaves(param))
	var places keypath.Tree
	for _, leaf := range leaves {
		places.Add(strings.TrimPrefix(leaf, param.Name))
	}
	members := map[string]string{}
	var left []string
	for _, name := range a.under(root) {
		rest, _ := keypath.Below(name, root)
		path, found, err := places.Find(rest)
		if !found && err == nil && root == param.Name {
			// Flax's variables have the key params, which is also the usual name of the parameter that holds them.
			path, found, err = places.Find(name)
		}
		if err != nil {
			return nil, err
		}
		leaf := param.Name + path
		if other, taken := members[leaf]; found && taken {
			return nil, fmt.Errorf("the members %s and %s would both fill %s\n\tsave only one of them", other, name, leaf)
		}
		if found && slices.Contains(leaves, leaf) {
			members[leaf] = name
		} else {
			left = append(left, name)
		}
	}
	for _, leaf := range leaves {
		if _, ok := members[leaf]; !ok {
			want := strings.TrimPrefix(root+strings.TrimPrefix(leaf, param.Name), ".")
			return nil, fmt.Errorf("it has no %s\n\tits members are: %s%s", want, list(a.Names()), a.advice(left, root, &places))
		}
	}
	// Such as a third layer for a model of two.
	if len(left) > 0 {
		return nil, fmt.Errorf("%s has no place for the member %s\n\tits arrays are: %s", param.Name, left[0], list(leaves))
	}
	return members, nil
}

// advice says what to do about members that have no place, if the first one shows why.
func (a archive) advice(left []string, root string, places *keypath.Tree) string {
	if len(left) == 0 {
		return ""
	}
	if _, err := a.Member(left[0]); err != nil {
		return fmt.Sprintf("\n\tmember %s: %v", left[0], err)
	}
	key, rest := keypath.Cut(left[0])
	if _, found, _ := places.Find(rest); found && root == "" {
		return fmt.Sprintf("; pick those under %s by adding :%[1]s to the file's name", key)
	}
	return ""
}

func (a archive) readMember(name string, leaf export.Tree) (interp.Array, error) {
	member, err := a.Member(name)
	if err != nil {
		return interp.Array{}, err
	}
	return fit(member, leaf)
}

// fit reads an array as the type of a leaf.
func fit(a *arrayfile.Array, leaf export.Tree) (interp.Array, error) {
	want := stored(leaf)
	if len(a.Shape) != want.Rank() {
		return interp.Array{}, fmt.Errorf("it has shape %v, but %s is %s\n\treshape it before saving it", a.Shape, leaf.Name, want)
	}
	values, err := npyfile.Read(a, want.DType)
	if err != nil || leaf.Form != export.Dim {
		return values, err
	}
	return size(values)
}

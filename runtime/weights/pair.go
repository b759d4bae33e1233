package weights

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/internal/arrayfile/keypath"
)

// A slot is a leaf of the struct, and the member that fills it.
type slot struct {
	field        reflect.Value
	leaf         leaf
	path, member string
	array        *arrayfile.Array // once its header is read
}

func (s *slot) readHeader(archive *arrayfile.Archive) (err error) {
	if s.array, err = archive.Member(s.member); err == nil && !s.leaf.takes(s.array.Shape) {
		return fmt.Errorf("it has shape %v, but %s is %s\n\treshape it before saving it", s.array.Shape, shown(s.path), s.leaf)
	}
	return err
}

// A pairing gives members to the leaves of a struct.
type pairing struct {
	waiting map[string]string // the members that no leaf has taken yet, by the path that each is named for
	lengths map[string]int    // by the path of a slice, how many of its elements have members
	slots   []slot
	mismatch
}

// pair returns a slot for each leaf of draft, and gives its slices the lengths that the file has. It must use every member.
func pair(draft reflect.Value, places *keypath.Tree, archive *arrayfile.Archive) ([]slot, error) {
	p := pairing{waiting: map[string]string{}}
	for _, name := range archive.Names() {
		path, found, err := places.Find(name)
		switch other, taken := p.waiting[path]; {
		case err != nil:
			return nil, err
		case !found:
			p.left = append(p.left, name)
		case taken:
			return nil, fmt.Errorf("the members %.200q and %.200q would both fill %s\n\tsave only one of them", other, name, shown(path))
		default:
			p.waiting[path] = name
		}
	}
	p.lengths = countElements(p.waiting)
	p.visit(draft, "")
	// These are past the end of an array, or past a gap in a slice.
	p.left = append(p.left, slices.Sorted(maps.Values(p.waiting))...)
	if len(p.missing) > 0 || len(p.left) > 0 {
		return nil, p.explain(places, archive)
	}
	return p.slots, nil
}

// countElements counts the different indices after each path. Unlike the greatest index, that cannot be more than the members.
func countElements(members map[string]string) map[string]int {
	lengths, seen := map[string]int{}, map[string]bool{}
	for path := range members {
		var open int
		for i, c := range path {
			if c == '[' {
				open = i
			} else if c == ']' && !seen[path[:i]] {
				seen[path[:i]] = true
				lengths[path[:open]]++
			}
		}
	}
	return lengths
}

func (p *pairing) visit(v reflect.Value, path string) {
	member, named := p.waiting[path]
	switch {
	case named:
		p.slots = append(p.slots, slot{field: v, leaf: leaves[v.Type()], path: path, member: member})
		delete(p.waiting, path)
	case isLeaf(v.Type()) && p.lengths[path] == 0:
		p.missing = append(p.missing, path)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				p.visit(value, path+"."+field.Name)
			}
		}
	case v.Kind() == reflect.Array:
		p.visitElements(v, path)
	case p.lengths[path] > 0:
		v.Set(reflect.MakeSlice(v.Type(), p.lengths[path], p.lengths[path]))
		p.visitElements(v, path)
	default:
		// A slice with no members lacks at least its first element, unless that is one, like None, that needs none.
		p.visit(reflect.New(v.Type().Elem()).Elem(), path+"[0]")
	}
}

func (p *pairing) visitElements(v reflect.Value, path string) {
	for i := range v.Len() {
		p.visit(v.Index(i), path+"["+strconv.Itoa(i)+"]")
	}
}

// Package weights reads a model's parameters from a file, into the struct that a generated package takes.
//
//	var p modelgen.Params
//	err := weights.Load(os.DirFS("."), "params.safetensors", &p)
//
// docs/data-files.md has the rules for names and types, and the limits.
package weights

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/internal/arrayfile/keypath"
)

// Load fills a generated struct from a .npz or .safetensors file. Paths match in any case: Dense_0/kernel fills Dense_0.Kernel.
// A member that is missing, left over or of the wrong rank is an error that names its path.
//
// into points to the struct, or to an array or slice of structs or arrays. It is given new
// slices, and after an error it is as it was. Sizes come from the file, and each call checks them.
//
// A float is rounded to a narrower float, unless it would overflow. Any other conversion must keep each value exactly.
func Load(fsys fs.FS, name string, into any) error {
	if err := load(fsys, name, into); err != nil {
		return fmt.Errorf("weights: cannot load %s: %w", name, err)
	}
	return nil
}

func load(fsys fs.FS, name string, into any) error {
	pointer := reflect.ValueOf(into)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() || isLeaf(pointer.Type().Elem()) || !isTree(pointer.Type().Elem()) {
		return fmt.Errorf("the destination, of type %T, does not point to a struct of arrays\n\tpass the address of one, as in &params", into)
	}
	places, err := placesOf(pointer.Type().Elem())
	if err != nil {
		return err
	}
	file, err := open(fsys, name)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	contents, err := randomAccess(file)
	if err != nil {
		return err
	}
	archive, err := arrayfile.OpenArchive(contents, name)
	if err != nil {
		return err
	}
	// No checksum covers a name, and a slice whose last member went unseen would only be shorter.
	if names := archive.PassedOver(); len(names) > 0 {
		return inMember(names[0], errors.New("it is an array, but unlike the others its name does not end in .npy\n\tsave the file again with numpy.savez"))
	}
	return fill(pointer.Elem(), places, archive)
}

// fill checks every header before it reads any elements, and sets the target only when it has them all.
func fill(target reflect.Value, places *keypath.Tree, archive *arrayfile.Archive) error {
	// The copy shares its slices with the target, but they are replaced and never written to.
	draft := reflect.New(target.Type()).Elem()
	draft.Set(target)
	slots, err := pair(draft, places, archive)
	if err != nil {
		return err
	}
	var bytes int64
	for i := range slots {
		s := &slots[i]
		if err := s.readHeader(archive); err != nil {
			return inMember(s.member, err)
		}
		bytes += int64(s.array.Len()) * s.leaf.width
		if err := checkMemory(bytes); err != nil {
			return inMember(s.member, err)
		}
	}
	for _, s := range slots {
		value, err := s.leaf.read(s.array)
		if err != nil {
			return inMember(s.member, err)
		}
		s.field.Set(value)
	}
	target.Set(draft)
	return nil
}

func inMember(name string, err error) error { return fmt.Errorf("member %.200q: %w", name, err) }

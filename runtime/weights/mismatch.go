package weights

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/internal/arrayfile/keypath"
)

const (
	// maxListed names are enough to show a pattern. The file of another model may have thousands that do not fit.
	maxListed = 8
	// maxWrapping is how many keys too many a name is searched for. A whole training state has three, as in state/params/params.
	maxWrapping = 3
)

// A mismatch is how the names in a file differ from a struct's.
type mismatch struct {
	missing []string // the paths that have no member
	left    []string // the members that have no place
}

// explain returns the error for a mismatch.
func (m mismatch) explain(places *keypath.Tree, archive *arrayfile.Archive) error {
	var causes []string
	if len(m.missing) > 0 {
		causes = append(causes, "it has no member for "+list(m.missing, shown))
	}
	if len(m.left) > 0 {
		causes = append(causes, "the struct has no place for "+list(m.left, quoted))
	}
	return errors.New(strings.Join(causes, "; ") + "\n\t" + m.remedy(places, archive))
}

func (m mismatch) remedy(places *keypath.Tree, archive *arrayfile.Archive) string {
	fillsGap := func(name string) bool {
		path, found, _ := places.Find(name) // A name that is ambiguous is not found.
		return found && slices.Contains(m.missing, path)
	}
	for _, name := range m.left[:min(len(m.left), maxListed)] {
		// numpy.savez(file, **params) pickles each inner dict, which hides the names in it.
		if _, err := archive.Member(name); err != nil {
			return inMember(name, err).Error()
		}
		if len(m.missing) == 0 {
			continue
		}
		if field, _ := keypath.Cut(m.missing[0]); m.missing[0][0] == '.' && fillsGap(keypath.Join(field, name)) {
			return fmt.Sprintf("its names do not start with %s, and the struct's do: load into that part, as with &p.%[1]s", field)
		}
		var fields []string
		for rest := name; rest != "" && len(fields) < maxWrapping; {
			var key string
			key, rest = keypath.Cut(rest)
			if fields = append(fields, keypath.FieldName(key)); fillsGap(rest) {
				return fmt.Sprintf("its names start with %.200q, and the struct's do not: save only the tree below that, or load into a struct that has yours as its field %.200s",
					strings.TrimSuffix(name, rest), strings.Join(fields, "."))
			}
		}
	}
	return "save one array for each field, named by its path, as in Dense_0/kernel or layers.0.weight"
}

func quoted(name string) string { return fmt.Sprintf("%.200q", name) }

func list(names []string, show func(string) string) string {
	var listed []string
	for _, name := range names[:min(len(names), maxListed)] {
		listed = append(listed, show(name))
	}
	text := strings.Join(listed, ", ")
	if more := len(names) - len(listed); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

package importer

import (
	"fmt"
	"strings"
)

// A directive gathers the entries of an //aotc:export line: the types that tags do not give, or give with other sizes.
type directive struct {
	entries []string
	first   map[string]string // the path of the first tree with each list of types
}

// add gives v its types, where it would otherwise have those of a tag.
func (d *directive) add(v *value, path, tag string) {
	types := v.leafTypes()
	if v.form != structForm && v.tag() != "" && allEqual(types) {
		if v.tag() != tag {
			d.entries = append(d.entries, path+":"+v.tag())
		}
		return
	}
	before := len(d.entries)
	for i, child := range v.children {
		if v.form == structForm {
			tag = v.model.children[i].tag()
		}
		d.add(child, v.path(path, i), tag)
	}
	// An optimiser's state repeats the tree of the weights.
	key := v.key + " " + strings.Join(types, " ")
	if d.first[key] == "" {
		d.first[key] = path
	} else if len(d.entries) > before {
		d.entries = append(d.entries[:before], fmt.Sprintf("%s:like(%s)", path, d.first[key]))
	}
}

func (v *value) leafTypes() (types []string) {
	if v.form == leafForm {
		return []string{v.leafType}
	}
	for _, child := range v.children {
		types = append(types, child.leafTypes()...)
	}
	return types
}

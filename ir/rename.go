package ir

import "strconv"

// A renaming numbers a callee's sizes in the order in which its text first mentions them, so
// that equal callees have equal text. Parameters become p0, p1, ... and bound names $0, $1, ...
type renaming struct {
	free  []string // the parameters, by their own names
	bound int
	with  map[string]Size
	done  map[string]Size // by the text of the original
}

func newRenaming(parameters []string) *renaming {
	r := &renaming{with: map[string]Size{}, done: map[string]Size{}}
	r.shape(Map(parameters, Name))
	return r
}

// bind renames a name that an op binds. A nil renaming changes nothing.
func (r *renaming) bind(name string) string {
	if r == nil {
		return name
	}
	if _, known := r.with[name]; !known {
		r.with[name] = Name("$" + strconv.Itoa(r.bound))
		r.bound++
	}
	return r.with[name].String()
}

func (r *renaming) shape(s Shape) Shape {
	if r == nil {
		return s
	}
	return Map(s, r.size)
}

func (r *renaming) size(n Size) Size {
	text := n.String()
	if renamed, ok := r.done[text]; ok {
		return renamed
	}
	for _, name := range n.Names() {
		if _, known := r.with[name]; !known {
			r.with[name] = Name("p" + strconv.Itoa(len(r.free)))
			r.free = append(r.free, name)
		}
	}
	r.done[text] = n.Subst(r.with)
	return r.done[text]
}

package aot

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// An entry is one path:type of an //aotc:export line.
type entry struct {
	pos        ir.Pos
	path, text string
	used       bool
	model      *export.Tree // what a like copies, once that is known
}

const directiveRemedy = "write //aotc:export name:type ..., as in x:f32[n,d] p.Layers[0].W:f64[d,3] m:like(p)"

func (e *entry) fail(remedy, format string, args ...any) {
	panic(&ir.Error{Pos: e.pos, Message: "//aotc:export: " + fmt.Sprintf(format, args...), Remedy: remedy})
}

// maxSliceLength keeps a mistyped index from making millions of parameters.
const maxSliceLength = 10_000

// maxParts does the same for slices within slices, and for long Go arrays.
const maxParts = 200_000

var (
	pathPattern = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*|\[(0|[1-9]\d*)\])*$`)
	stepPattern = regexp.MustCompile(`\.?[\pL_][\pL\pN_]*|\[\d+\]`)
	// ownSizePattern is a name in a tag that starts with a dot.
	ownSizePattern = regexp.MustCompile(`\B\.[\pL_]`)
	pathToName     = strings.NewReplacer(".", "_", "[", "_", "]", "")
)

// tagOf returns the type in the tag of a field, in the struct at a path. A size such as .n is
// that struct's own, so two structs of one Go type may differ in it. At layers[1] it is layers_1_n.
func tagOf(field reflect.StructField, path string) string {
	return ownSizePattern.ReplaceAllStringFunc(field.Tag.Get("aot"), func(start string) string { return pathToName.Replace(path + start) })
}

// parseEntries cuts directives at the spaces that are outside brackets.
func parseEntries(directives []export.Directive) (entries []*entry) {
	for _, d := range directives {
		depth := 0
		for _, word := range strings.FieldsFunc(d.Text, func(r rune) bool {
			switch r {
			case '[', '(':
				depth++
			case ']', ')':
				depth--
			}
			return depth <= 0 && unicode.IsSpace(r)
		}) {
			e := &entry{pos: d.Pos}
			if e.path, e.text, _ = strings.Cut(word, ":"); e.text == "" || !pathPattern.MatchString(e.path) {
				e.fail(directiveRemedy, "%q is not a name, a colon and a type", word)
			}
			if slices.ContainsFunc(entries, func(other *entry) bool { return other.path == e.path }) {
				e.fail("keep one of them", "%s is given two types", e.path)
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// A typer gives the leaves of an export's parameters their types.
type typer struct {
	pkg     string
	whole   *entry // stands for the directive in faults that no entry has
	entries []*entry
	names   []string
	types   []reflect.Type
	copying []*entry // the like entries being followed
	parts   int      // the nodes of all trees so far
}

// A site is a place in a parameter, with what it inherits from above.
type site struct {
	typ   reflect.Type
	path  string
	tag   string       // of the nearest field, or the entry of an enclosing slice
	from  *entry       // that entry
	model *export.Tree // what an enclosing like copies
}

// readDirectives returns the structure and the types of the parameters that have these names and Go types.
func readDirectives(d export.Declaration, pkg string, names []string, types []reflect.Type) []export.Tree {
	t := typer{pkg: pkg, whole: &entry{pos: d.Directives[0].Pos}, entries: parseEntries(d.Directives), names: names, types: types}
	for _, e := range t.entries {
		t.locate(e, e.path)
	}
	params := make([]export.Tree, len(names))
	for i, name := range names {
		if name == "" {
			t.whole.fail("give it a name", "parameter %d has no name", i+1)
		}
		if types[i] == dimType {
			params[i] = export.Tree{Form: export.Dim, Type: ir.Type{DType: ir.I64, Shape: ir.Shape{ir.Name(name)}}}
		} else {
			params[i] = t.tree(t.refine(site{typ: types[i], path: name}))
		}
		params[i].Name = name
	}
	for _, e := range t.entries {
		if !e.used {
			e.fail("give a type to each Array in it, or use like", "%s is not an Array, so it cannot have the type %s", e.path, e.text)
		}
	}
	return params
}

// locate returns the site at a path that e mentions.
func (t *typer) locate(e *entry, path string) site {
	steps := stepPattern.FindAllString(path, -1)
	if !pathPattern.MatchString(path) || !slices.Contains(t.names, steps[0]) {
		e.fail("the parameters are: "+strings.Join(t.names, ", "), "%s is not a parameter", path)
	}
	s := t.refine(site{typ: t.types[slices.Index(t.names, steps[0])], path: steps[0]})
	for _, step := range steps[1:] {
		i := -1
		switch form, indexed := formOf(s.typ, s.path), step[0] == '['; {
		case form == export.Struct && !indexed:
			if field, ok := s.typ.FieldByName(step[1:]); ok && len(field.Index) == 1 {
				i = field.Index[0]
			}
		case (form == export.Slice || form == export.Array) && indexed:
			if n, err := strconv.Atoi(strings.Trim(step, "[]")); err == nil && n < maxSliceLength && (form == export.Slice || n < s.typ.Len()) {
				i = n
			}
		}
		if i < 0 {
			e.fail("check the path against the parameter's type", "%s, of type %s, has no %s", s.path, s.typ, step)
		}
		s = t.child(s, i)
	}
	return s
}

func (t *typer) child(s site, i int) site {
	if s.model != nil && i < len(s.model.Children) {
		s.model = &s.model.Children[i]
	} else {
		s.model = nil
	}
	if s.typ.Kind() == reflect.Struct {
		field := s.typ.Field(i)
		return t.refine(site{typ: field.Type, path: s.path + "." + field.Name, tag: tagOf(field, s.path), model: s.model})
	}
	s.typ, s.path = s.typ.Elem(), fmt.Sprintf("%s[%d]", s.path, i)
	return t.refine(s)
}

// refine applies the entry for s's own path, if there is one.
func (t *typer) refine(s site) site {
	i := slices.IndexFunc(t.entries, func(e *entry) bool { return e.path == s.path })
	if i < 0 {
		return s
	}
	e := t.entries[i]
	source, like := strings.CutPrefix(e.text, "like(")
	if !like {
		s.tag, s.from, s.model = e.text, e, nil
		return s
	}
	// Likes that refer to likes would otherwise take twice as long at each level.
	if e.model != nil {
		s.model = e.model
		return s
	}
	if slices.Contains(t.copying, e) {
		e.fail("give one of them a type of its own", "%s is copied from itself", e.path)
	}
	source, closed := strings.CutSuffix(source, ")")
	if !closed {
		e.fail(directiveRemedy, "%s lacks its closing bracket", e.text)
	}
	t.copying = append(t.copying, e)
	from := t.locate(e, strings.TrimSpace(source))
	if from.typ != s.typ {
		e.fail("like copies between trees of one Go type", "%s is a %s, but %s is a %s", e.path, s.typ, from.path, from.typ)
	}
	model := t.tree(from)
	t.copying = t.copying[:len(t.copying)-1]
	e.used, e.model, s.model = true, &model, &model
	return s
}

func (t *typer) tree(s site) export.Tree {
	if t.parts++; t.parts > maxParts {
		t.whole.fail("make one Array with another axis out of many that are alike", "the parameters have more than %d parts, at %s", maxParts, s.path)
	}
	tree := export.Tree{Form: formOf(s.typ, s.path)}
	if tree.Form == export.Leaf {
		tree.Type = t.leaf(s)
	}
	for i := range t.length(s, tree.Form) {
		tree.Children = append(tree.Children, t.tree(t.child(s, i)))
		if tree.Form == export.Struct {
			tree.Children[i].Name = s.typ.Field(i).Name
		}
	}
	tree.Kept = keptName(t.pkg, s.typ, tree)
	return tree
}

// length returns the number of children at s. A slice has as many as its entries index.
func (t *typer) length(s site, form export.Form) (n int) {
	switch form {
	case export.Struct:
		return s.typ.NumField()
	case export.Array:
		return s.typ.Len()
	case export.Slice:
		if s.model != nil {
			n = len(s.model.Children)
		}
		for _, e := range t.entries {
			if rest, ok := strings.CutPrefix(e.path, s.path+"["); ok {
				index, _, _ := strings.Cut(rest, "]")
				i, _ := strconv.Atoi(index) // locate has checked it
				n = max(n, i+1)
			}
		}
		if n == 0 {
			t.whole.fail(fmt.Sprintf("give a type to an Array in its last element, by a path that starts like %s[2]", s.path), "the length of %s is not known", s.path)
		}
	default:
	}
	return n
}

func (t *typer) leaf(s site) ir.Type {
	e := cmp.Or(s.from, t.whole)
	switch {
	case s.model != nil:
		return s.model.Type
	case s.tag == "":
		e.fail(fmt.Sprintf("add one to the //aotc:export line, as in %s:f64[n], or give a field an aot tag", s.path), "%s has no type", s.path)
	}
	e.used = true
	typ, err := ir.ParseType(s.tag)
	if err != nil {
		e.fail("a type is an element type with optional sizes, as in f32, f64[n] or i32[n,d*(d-1)/2]", "the type of %s: %v", s.path, err)
	}
	for _, n := range typ.Shape {
		if n.AtMost(ir.Int(-1)) || strings.Contains(n.String(), "$") {
			e.fail("use a number that is not negative, a name, or arithmetic on names", "the type of %s has the size %s", s.path, n)
		}
	}
	return typ
}

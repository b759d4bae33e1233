package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/internal/arrayfile/keypath"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile"
)

// A form is the kind of Go type that a tree has.
type form uint8

const (
	leafForm form = iota
	noneForm      // for None, and for an empty container
	arrayForm
	structForm
)

// A value is a tree as Go has it.
type value struct {
	*goType
	python   *jaxfile.Tree
	leafType string // in aotc's syntax
	children []*value
}

// A goType is shared by all the values whose definitions would be the same, tags included. So the tags of a model's
// weights give all their sizes, and the user's own exports can take them without a directive.
type goType struct {
	form   form
	fields []string
	key    string // describes the definition
	layout string // describes only its fields, element types and ranks
	// A struct's name and tags come from the first value to claim it.
	name  string
	model *value
}

// A typeTable has the types of a folder's wrappers.
type typeTable struct {
	byKey map[string]*goType
	roots map[string]*value // the first parameter or result with each layout
}

func (table typeTable) value(t *jaxfile.Tree, s *sizes) *value {
	v := &value{python: t, children: ir.Map(t.Children, func(child *jaxfile.Tree) *value { return table.value(child, s) })}
	layouts, typ := ir.Map(v.children, func(c *value) string { return c.layout }), new(goType)
	switch {
	case t.Kind == jaxfile.Array:
		typ.form, v.leafType = leafForm, s.typeOf(t.Leaf)
	case len(t.Children) == 0:
		typ.form = noneForm
	case (t.Kind == jaxfile.List || t.Kind == jaxfile.Tuple) && allEqual(layouts):
		typ.form = arrayForm
		for _, element := range v.children[1:] {
			element.adopt(v.children[0])
		}
	default:
		typ.form, typ.fields = structForm, fieldNames(t)
	}
	typ.layout = digest(fmt.Appendln(nil, typ.form, typ.fields, t.Leaf.Element, len(t.Leaf.Shape), layouts))
	typ.key = digest(fmt.Appendln(nil, typ.layout, v.leafType, ir.Map(v.children, func(c *value) string { return c.key })))
	v.goType = cmp.Or(table.byKey[typ.key], typ)
	table.byKey[typ.key] = v.goType
	return v
}

func allEqual(list []string) bool {
	return !slices.ContainsFunc(list, func(s string) bool { return s != list[0] })
}

// adopt gives v the type of another value with the same layout. It keeps its own sizes.
func (v *value) adopt(other *value) {
	v.goType = other.goType
	for i, child := range v.children {
		child.adopt(other.children[i])
	}
}

// reuse spares some parameters or results a new type, where an earlier one differs only in its sizes, as the
// weights do if two files call a size by different names. Equal trees anywhere in all change with them.
func (table typeTable) reuse(roots, all []*value) {
	earlier := map[*goType]*value{}
	for _, root := range roots {
		if root.form == structForm && root.name == "" {
			earlier[root.goType] = table.roots[root.layout]
		}
	}
	for queue := slices.Clone(all); len(queue) > 0; queue = queue[1:] {
		if v := queue[0]; earlier[v.goType] != nil {
			v.adopt(earlier[v.goType])
		} else if v.name == "" {
			queue = append(queue, v.children...)
		}
	}
	for _, root := range roots {
		table.roots[root.layout] = cmp.Or(table.roots[root.layout], root)
	}
}

func hasKey(t *jaxfile.Tree, i int) bool { return t.Kind == jaxfile.Dict || t.Children[i].Name != "" }

func fieldNames(t *jaxfile.Tree) []string {
	wanted := make([]string, len(t.Children))
	for i, child := range t.Children {
		if wanted[i] = "Item" + strconv.Itoa(i); hasKey(t, i) {
			wanted[i] = keypath.FieldName(child.Name)
		}
	}
	return scope{}.claimAll(wanted, func(i int) bool { return strings.EqualFold(wanted[i], t.Children[i].Name) })
}

// path returns the Go expression for child i of v, where v is at a path.
func (v *value) path(at string, i int) string {
	if v.form == structForm {
		return at + "." + v.fields[i]
	}
	return fmt.Sprintf("%s[%d]", at, i)
}

// leaves returns the expressions for v's arrays, in JAX's order.
func (v *value) leaves(at string) (paths []string) {
	if v.form == leafForm {
		return []string{at}
	}
	for i, child := range v.children {
		paths = append(paths, child.leaves(v.path(at, i))...)
	}
	return paths
}

// spelling returns v's type, as Go source.
func (v *value) spelling() string {
	switch v.form {
	case leafForm:
		return "aot.Array"
	case noneForm:
		return "aot.None"
	case arrayForm:
		return fmt.Sprintf("[%d]%s", len(v.children), v.children[0].spelling())
	default:
		return v.name
	}
}

// tag returns that of a field which holds v. It is empty if v's arrays are in structs, which have their own.
func (v *value) tag() string {
	if v.form == arrayForm {
		return v.children[0].tag()
	}
	return v.leafType
}

// An unnamed is a value whose type may need a name.
type unnamed struct {
	*value
	hint, parent string // what the value is called, and its parent's type
}

// nameStructs names those under some roots that have no name yet, and returns them. Each is named for the
// export and for the nearest place to a root where it is found: StepParams, and not StepMu.
func nameStructs(export string, queue []unnamed, names scope) (named []*goType) {
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if class := words(v.python.Class); len(class) > 0 && v.parent != export {
			v.hint = class[len(class)-1]
		}
		if v.form == arrayForm {
			queue = append(queue, unnamed{v.children[0], v.hint + "Item", v.parent})
		}
		if v.form != structForm || v.name != "" {
			continue
		}
		v.name, v.model = names.claim(export+camel(v.hint), v.parent+camel(v.hint)), v.value
		named = append(named, v.goType)
		for i, child := range v.children {
			queue = append(queue, unnamed{child, v.fields[i], v.name})
		}
	}
	return named
}

package pypkg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// For each element type, NumPy's name for its scalars, and Python's for the numbers that can stand for one.
var (
	numpyTypes  = [...]string{ir.Bool: "bool_", ir.I32: "int32", ir.I64: "int64", ir.U32: "uint32", ir.U64: "uint64", ir.F32: "float32", ir.F64: "float64"}
	pythonTypes = [...]string{ir.Bool: "bool", ir.I32: "int", ir.I64: "int", ir.U32: "int", ir.U64: "int", ir.F32: "float", ir.F64: "float"}
)

// A shape is a tree as Python has it.
type shape struct {
	tree string // the expression that describes it to the runtime
	// These are type hints: for what comes back, for a field, which the user may also fill, and for an argument.
	given, field, taken string
}

var nothing = shape{"_runtime.NOTHING", "None", "None", "None"}

func isNone(t export.Tree) bool { return t.Form == export.Struct && len(t.Children) == 0 }

// shapeOf declares the structs in t, which errors know by path. One that keeps no name of the user's is called alias.
func (m *module) shapeOf(t export.Tree, path, alias string) shape {
	switch {
	case t.IsLeaf():
		return leafShape(t)
	case isNone(t):
		return nothing
	case t.Form == export.Struct:
		doc := m.Docs[t.Kept]
		if t.Kept == "" {
			doc = fmt.Sprintf("A tree that %s takes or gives.", m.export.Name)
		}
		name := cmp.Or(t.Kept, alias)
		return m.structShape(t, path, name, doc, func(i int) shape {
			return m.shapeOf(t.Children[i], t.Path(path, i), name+t.Children[i].Name)
		})
	}
	element := nothing
	var trees []string
	for i, child := range t.Children {
		element = m.shapeOf(child, t.Path(path, i), alias) // all have one Go type, and so the same hints
		trees = append(trees, element.tree)
	}
	return shape{
		tree:  bracketed("_runtime.List("+quote(path)+", [", trees, "])"),
		given: "list[" + element.given + "]", field: "list[" + element.field + "]", taken: "_abc.Sequence[" + element.taken + "]",
	}
}

func leafShape(t export.Tree) shape {
	const tree = "_runtime.LEAF"
	if t.Form == export.Dim {
		return shape{tree, "int", "int", "_typing.SupportsIndex"}
	}
	scalar := "_np." + numpyTypes[t.Type.DType]
	if t.Type.Rank() == 0 {
		return shape{tree, scalar, pythonTypes[t.Type.DType] + " | " + scalar, "_npt.ArrayLike"}
	}
	array := "_npt.NDArray[" + scalar + "]"
	return shape{tree, array, array, "_npt.ArrayLike"}
}

// structShape declares a named tuple for the children of t, unless an equal one has been.
func (m *module) structShape(t export.Tree, path, name, doc string, child func(int) shape) shape {
	var body, notes text
	var trees []string
	for i, field := range m.addAll(scope{}, namesOf(t.Children)) {
		c, s := t.Children[i], child(i)
		body.line("%s%s: %s", indent, field, s.field)
		trees = append(trees, quote(c.Name)+": "+s.tree)
		if note := m.Docs[t.Kept+"."+c.Name]; note != "" {
			notes.line("%s: %s", field, strings.TrimSpace(note))
		}
	}
	key := name + "\n" + body.String()
	if t.Kept != "" {
		key = t.Kept // its hints may differ only by the elements of a slice that is empty
	}
	class, declared := m.classes[key]
	if !declared {
		class = m.className(name, t.Kept != "")
		m.classes[key] = class
		m.types.line("\n\nclass %s(_typing.NamedTuple):", class)
		m.types.docstring(indent, cmp.Or(doc, "The Go struct "+name+"."), notes.String())
		m.types.WriteString("\n" + body.String())
		m.offer(class)
	}
	hint := m.hintFor(class)
	return shape{bracketed(fmt.Sprintf("_runtime.Struct(%s, %s, {", quote(path), class), trees, "})"), hint, hint, hint + " | _runtime.Fields"}
}

func (m *module) className(name string, kept bool) string {
	if kept {
		return m.reserved[name]
	}
	return m.globals.add(m.spell(name))
}

// offer makes a class that has just been declared public. Inside another class, a field or a method of the same
// name would hide it, as in Layer: Layer, so then it gets a second name.
func (m *module) offer(class string) {
	m.public = append(m.public, class)
	if hint := m.hintFor(class); hint != class {
		m.types.line("\n\n%s = %s", hint, class)
	}
}

func (m *module) hintFor(class string) string {
	if m.members[class] {
		return "_type_" + class
	}
	return class
}

func namesOf(trees []export.Tree) []string {
	return ir.Map(trees, func(t export.Tree) string { return t.Name })
}

// treesOf returns all that an export takes and gives, as the fields of one struct.
func treesOf(e *export.Export) export.Tree {
	trees := slices.Concat(e.Params, e.Results)
	for _, c := range e.Callbacks {
		trees = append(trees, c.In, c.Out)
	}
	return export.Tree{Form: export.Struct, Children: trees}
}

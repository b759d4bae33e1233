package jaxfile

import (
	"fmt"
	"strings"
)

// A Leaf is the type of one array.
type Leaf struct {
	// Element is spelt as an mlir.Type's is. A random key is given as its words, along one more axis of u32.
	// The cotangent of an integer has no content, and is given as bools.
	Element string
	// Shape has each size as JAX prints it: a number, a name, or a formula such as "2*b + 1" or "floordiv(n, 2)".
	Shape []string
}

func (l Leaf) String() string {
	if len(l.Shape) == 0 {
		return l.Element
	}
	return l.Element + "[" + strings.Join(l.Shape, ",") + "]"
}

// A Kind is that of a node in a Tree.
type Kind uint8

// The kinds, as the file numbers them.
const (
	Array Kind = iota
	None
	Tuple
	List
	Dict
	Class // a named tuple, or another registered type
)

// A Tree is what JAX calls a pytree.
type Tree struct {
	Kind Kind
	// Name is that of a parameter, the key in a Dict, or the field of a Class. It is empty in a Tuple or List, and
	// where the file does not say: only the paths of the arrays that the function uses name parameters and fields.
	Name string
	// Class is the name under which a Class was registered.
	Class    string
	Children []*Tree
	Leaf     Leaf // of an Array
}

// elements has the types of leaves, by their numbers in the file.
var elements = strings.Fields(`bool i8 i16 i32 i64 u8 u16 u32 u64 float16 f32 f64 c64 c128 bfloat16 i4 u4 float8_e4m3b11fnuz
	float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz bool float8_e4m3 float8_e3m4 float8_e8m0fnu float4_e2m1fn`)

// keyWords has the length of each type of random key, by its number in the file.
var keyWords = map[int]string{27: "2", 28: "4", 29: "4"}

func readLeaf(t table) Leaf {
	const shapeField, elementField field = 1, 2
	shape, element := t.texts(shapeField), t.number(elementField, 1)
	switch {
	case element < len(elements):
		return Leaf{elements[element], shape}
	case keyWords[element] != "":
		return Leaf{"u32", append(shape, keyWords[element])}
	}
	return Leaf{fmt.Sprintf("JAX's type %d", element), shape}
}

// readLeaves reads types that are listed one by one or, as JAX 0.10 also has them, as indices into a shared list.
func readLeaves(t table, listed, indexed field) (leaves []Leaf) {
	if !t.has(indexed) {
		for _, leaf := range t.tables(listed) {
			leaves = append(leaves, readLeaf(leaf))
		}
		return leaves
	}
	shared := t.tables(sharedTypesField)
	for _, i := range t.numbers(indexed, 4) {
		if i < 0 || i >= len(shared) {
			refuse(copyAgain, "it is damaged: it has no type number %d", i)
		}
		leaves = append(leaves, readLeaf(shared[i]))
	}
	return leaves
}

// readTree reads a tree that has just these leaves.
func readTree(t table, leaves []Leaf) *Tree {
	const (
		kindField, childrenField, keysField, classField field = 0, 1, 2, 3
		nodeCost                                              = 64 // about the memory of one
	)
	var read func(t table, depth int) *Tree
	read = func(t table, depth int) *Tree {
		if t.spend(nodeCost); depth > maxTreeDepth {
			refuse("flatten its arguments and results with jax.tree.leaves", "its arguments or results are nested more than %d deep", maxTreeDepth)
		}
		tree := &Tree{Kind: Kind(t.number(kindField, 1)), Class: t.text(classField)}
		children, keys := t.tables(childrenField), t.texts(keysField)
		if tree.Kind > Class || tree.Kind <= None && len(children) > 0 || tree.Kind == Dict && len(keys) != len(children) || tree.Kind == Array && len(leaves) == 0 {
			refuse(copyAgain, "it is damaged: a tree of its arguments or results is malformed")
		}
		if tree.Kind == Array {
			tree.Leaf, leaves = leaves[0], leaves[1:]
		}
		for i, child := range children {
			if tree.Children = append(tree.Children, read(child, depth+1)); tree.Kind == Dict {
				tree.Children[i].Name = keys[i]
			}
		}
		return tree
	}
	tree := read(t, 0)
	if len(leaves) > 0 {
		refuse(copyAgain, "it is damaged: it lists more arrays than its trees have")
	}
	return tree
}

// parameters takes apart the pair of a call's positional and keyword arguments.
func parameters(call *Tree) []*Tree {
	if len(call.Children) != 2 || call.Children[0].Kind != Tuple || call.Children[1].Kind != Dict {
		refuse(copyAgain, "it is damaged: its arguments are not those of a call")
	}
	return append(call.Children[0].Children, call.Children[1].Children...)
}

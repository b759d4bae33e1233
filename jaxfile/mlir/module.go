// Package mlir reads a StableHLO module from its portable form: MLIR bytecode in the versioned dialect VHLO.
// It is part of the compiler and is not offered to programs.
//
// It checks the form of the bytes, and that each operand is defined before it is used. It does not check that
// an op suits its operands, which is left to whoever gives the op its meaning.
package mlir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Module is a set of functions, each of which is an op with one region.
type Module struct {
	Funcs map[string]*Op
}

// An Op is one operation.
type Op struct {
	// Name is StableHLO's, such as "add". That of another dialect's op has a prefix, as "sdy.mesh" does.
	// So has an op whose version is not known here, as in "vhlo.add_v9".
	Name     string
	Operands []*Value
	Results  []*Value
	Regions  []*Region
	Location Location

	own, extra []Member // the attributes that every op of this name has, and those that JAX added
}

// Attribute returns the attribute of that name, or nil.
func (op *Op) Attribute(name string) *Attribute {
	if a := lookUp(op.own, name); a != nil {
		return a
	}
	return lookUp(op.extra, name)
}

// A Region is a sequence of ops. They may use the values of the regions around it, up to a function's.
type Region struct {
	Params  []*Value
	Ops     []*Op
	Results []*Value
}

// A Value is a parameter of a region, or a result of an op.
type Value struct {
	Type     *Type
	Op       *Op      // nil for a parameter
	Location Location // of a parameter
	Uses     int
}

// A Location says where in the Python program something came from. Any part may be missing.
type Location struct {
	// Name is JAX's, such as jit(f)/tanh for an op, and p['bias'] for a parameter.
	Name string
	// File and Line are those of the innermost call that is not in an installed package, if there is one.
	File string
	Line int
	// Function is the one that holds that line, without the names of those around it.
	Function string
}

// InPullback reports whether JAX made the op in the backward pass of a derivative.
func (l Location) InPullback() bool { return strings.Contains(l.Name, "transpose(") }

// InPackage reports whether the line is in an installed package, and so is not the user's own.
func (l Location) InPackage() bool {
	return strings.Contains(l.File, "site-packages") || strings.Contains(l.File, "dist-packages")
}

// Dynamic is the size of an axis whose type does not give it.
const Dynamic = -1

// A Type is that of an array, or of one of its elements.
type Type struct {
	// Element is spelt as aotc's types are, with c64 and c128 for complex numbers. For a type that is not an
	// array's, it is a word such as "token", or Foreign.
	Element string
	Shape   []int64
}

// Foreign is the Element of a type of another dialect.
const Foreign = "foreign"

func (t *Type) String() string {
	if len(t.Shape) == 0 {
		return t.Element
	}
	sizes := make([]string, len(t.Shape))
	for i, n := range t.Shape {
		if sizes[i] = strconv.FormatInt(n, 10); n == Dynamic {
			sizes[i] = "?"
		}
	}
	return fmt.Sprintf("%s[%s]", t.Element, strings.Join(sizes, ","))
}

// An Attribute is a constant that an op carries. The op's name says which of the fields holds it.
type Attribute struct {
	Int     int64 // an integer, a bool as 0 or 1, or the number of an enumeration's case
	Text    string
	List    []*Attribute
	Members []Member
	// Type and Data are those of an array, whose elements are little-endian and in row-major order. If Data
	// holds only one, all have that value. Bools may be packed eight to a byte; see [Attribute.Bools].
	Type *Type
	Data []byte

	location Location
}

// A Member is one entry of a dictionary.
type Member struct {
	Name  string
	Value *Attribute
}

// Member returns the entry of that name in a dictionary, or nil. The dictionary may be nil too.
func (a *Attribute) Member(name string) *Attribute {
	if a == nil {
		return nil
	}
	return lookUp(a.Members, name)
}

func lookUp(members []Member, name string) *Attribute {
	if i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return members[i].Value
	}
	return nil
}

// Bools returns the Data of an array of n bools with a byte for each, or with one byte if all are equal.
func (a *Attribute) Bools(n int64) []byte {
	const allTrue = 0xff
	switch size := int64(len(a.Data)); {
	case size == 1 && a.Data[0] == allTrue:
		return []byte{1}
	case size == n || size != (n+7)/8:
		unpacked := make([]byte, size)
		for i, b := range a.Data {
			unpacked[i] = min(b, 1)
		}
		return unpacked
	}
	unpacked := make([]byte, n)
	for i := range unpacked {
		unpacked[i] = a.Data[i/8] >> (i % 8) & 1
	}
	return unpacked
}

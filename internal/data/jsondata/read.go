// Package jsondata reads the arguments and writes the results of aotc run. Structs are
// objects, arrays are nested lists, and numbers that are not finite are strings.
package jsondata

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/aotc/aotc/internal/arrayfile/keypath"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Parse checks that data, in UTF-8 or marked as UTF-16, is one JSON value.
func Parse(data []byte) (json.RawMessage, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("it is empty")
	}
	var value json.RawMessage
	err = json.Unmarshal(data, &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at, remedy := max(syntax.Offset-1, 0), ""
		if bytes.HasPrefix(data[at:], []byte("NaN")) || bytes.HasPrefix(data[at:], []byte("Infinity")) { // as Python writes them
			remedy = "\n\t" + `write "NaN", "Infinity" and "-Infinity" in quotes`
		}
		return nil, fmt.Errorf("it is not JSON: line %d: %w%s", 1+bytes.Count(data[:at], []byte("\n")), err, remedy)
	}
	return value, err
}

// Fields returns the members of an object. A key may not be repeated.
func Fields(object json.RawMessage, what string) (map[string]json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, fmt.Errorf("%s must be an object, not %s", what, excerpt(object))
	}
	fields := map[string]json.RawMessage{}
	for decoder.More() {
		key, err := decoder.Token()
		var value json.RawMessage
		if err := errors.Join(err, decoder.Decode(&value)); err != nil {
			return nil, err
		}
		name, _ := key.(string)
		if fields[name] != nil {
			return nil, fmt.Errorf("%s has %q twice", what, name)
		}
		fields[name] = value
	}
	return fields, nil
}

func excerpt(value json.RawMessage) string {
	if len(value) > 40 {
		return strings.ToValidUTF8(string(value[:40]), "") + "..."
	}
	return string(value)
}

// Argument returns an array for each leaf of a parameter.
func Argument(param export.Tree, value json.RawMessage) ([]interp.Array, error) {
	var r reader
	err := r.tree(param, param.Name, value)
	return r.arrays, err
}

// Unknown is the size of the axes inside an empty list.
const Unknown = -1

type reader struct{ arrays []interp.Array }

// CheckNames refuses a value that none of the trees is named for.
func CheckNames[V any](trees []export.Tree, prefix string, values map[string]V) error {
	names := ir.Map(trees, func(t export.Tree) string { return t.Name })
	var strays []string
	for name := range values {
		if !slices.Contains(names, name) {
			strays = append(strays, name)
		}
	}
	if len(strays) > 0 {
		return fmt.Errorf("there is no %s%s\n\tthe names are: %s", prefix, slices.Min(strays), strings.Join(names, ", "))
	}
	return nil
}

func (r *reader) fields(trees []export.Tree, prefix string, values map[string]json.RawMessage) error {
	if err := CheckNames(trees, prefix, values); err != nil {
		return err
	}
	for _, t := range trees {
		if values[t.Name] == nil {
			return fmt.Errorf("%s%s has no value", prefix, t.Name)
		}
		if err := r.tree(t, prefix+t.Name, values[t.Name]); err != nil {
			return err
		}
	}
	return nil
}

// asFields renames the keys of a Python dict to the fields that aotc import makes of them.
func asFields(values map[string]json.RawMessage, fields []export.Tree) map[string]json.RawMessage {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := keypath.FieldName(key)
		isField := func(name string) bool {
			return slices.ContainsFunc(fields, func(t export.Tree) bool { return t.Name == name })
		}
		if values[name] == nil && isField(name) && !isField(key) {
			values[name] = values[key]
			delete(values, key)
		}
	}
	return values
}

func (r *reader) tree(t export.Tree, path string, value json.RawMessage) error {
	switch t.Form {
	case export.Dim:
		n, err := element(ir.I64, value)
		if err != nil || int64(n) < 0 {
			return fmt.Errorf("%s is a size, so it must be a whole number that is not negative, not %s", path, excerpt(value))
		}
		r.arrays = append(r.arrays, interp.Array{Shape: []int{int(n)}})
	case export.Leaf:
		a := interp.Array{DType: t.Type.DType, Shape: slices.Repeat([]int{Unknown}, t.Type.Rank())}
		if err := fill(&a, 0, value); err != nil {
			return fmt.Errorf("%s%w (%s is %s)", path, err, path, t.Type)
		}
		r.arrays = append(r.arrays, a)
	case export.Struct:
		fields, err := Fields(value, path)
		if err != nil {
			return err
		}
		return r.fields(t.Children, path+".", asFields(fields, t.Children))
	default:
		items, ok := list(value)
		if !ok || len(items) != len(t.Children) {
			return fmt.Errorf("%s must be a list of %d, not %s", path, len(t.Children), excerpt(value))
		}
		for i, item := range items {
			if err := r.tree(t.Children[i], t.Path(path, i), item); err != nil {
				return err
			}
		}
	}
	return nil
}

func list(value json.RawMessage) (items []json.RawMessage, ok bool) {
	ok = value[0] == '[' && json.Unmarshal(value, &items) == nil
	return items, ok
}

// fill appends the elements of value, which is at an axis of a. Its errors start with the rest of the path.
func fill(a *interp.Array, axis int, value json.RawMessage) error {
	if axis == len(a.Shape) {
		x, err := element(a.DType, value)
		if err != nil {
			return fmt.Errorf(" is %s, which is not a value of type %s", excerpt(value), a.DType)
		}
		a.Data = append(a.Data, x)
		return nil
	}
	items, ok := list(value)
	switch {
	case !ok:
		return fmt.Errorf(" must be a list, not %s", excerpt(value))
	case a.Shape[axis] != Unknown && a.Shape[axis] != len(items):
		return fmt.Errorf(" has %d elements, but the rows before it have %d", len(items), a.Shape[axis])
	}
	a.Shape[axis] = len(items)
	for i, item := range items {
		if err := fill(a, axis+1, item); err != nil {
			return fmt.Errorf("[%d]%w", i, err)
		}
	}
	return nil
}

var notFinite = map[string]float64{`"NaN"`: math.NaN(), `"Infinity"`: math.Inf(1), `"-Infinity"`: math.Inf(-1)}

func element(t ir.DType, value json.RawMessage) (ir.Scalar, error) {
	text := string(value)
	if x, ok := notFinite[text]; ok && t.IsFloat() {
		return t.FromFloat(x), nil
	}
	if t == ir.Bool && text != "true" && text != "false" {
		return 0, strconv.ErrSyntax
	}
	return Number(t, text)
}

// Number reads a decimal number as a value of type t. Only a float is rounded.
func Number(t ir.DType, text string) (ir.Scalar, error) {
	// Many programs write whole numbers as 3.0 or 1e3.
	if t.IsInt() && strings.ContainsAny(text, ".eE-") {
		if x, _, err := big.ParseFloat(text, 10, 256, big.ToZero); err == nil && x.IsInt() && x.Acc() == big.Exact && x.MantExp(nil) <= 64 {
			whole, _ := x.Int(nil)
			text = whole.String()
		}
	}
	return t.Parse(text)
}

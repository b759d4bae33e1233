package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile"
)

// A function is what a wrapper needs to know of a .jax file.
type function struct {
	pythonName  string
	params      []*jaxfile.Tree
	result      *jaxfile.Tree
	derivatives int // the highest order that the file has
}

// readFunction returns the function in a file, and the file's bytes.
func readFunction(path string) (*function, []byte, error) {
	switch info, err := os.Stat(path); {
	case os.IsNotExist(err):
		return nil, nil, fmt.Errorf("there is no file %s", path)
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is not a plain file\n\tname the .jax files themselves, as in %s", path, filepath.Join("model", "*.jax"))
	case info.Size() > jaxfile.MaxBytes:
		return nil, nil, fmt.Errorf("cannot import %s: it is larger than 2 GiB\n\tpass the weights as arguments", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	f, err := parseFunction(data)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot import %s: %w", path, err)
	}
	return f, data, nil
}

func parseFunction(data []byte) (*function, error) {
	exported, err := jaxfile.Read(data)
	if err != nil {
		return nil, err
	}
	f := &function{pythonName: exported.Name, params: exported.Params, result: exported.Result}
	for vjp := exported.VJP; vjp != nil; vjp = vjp.VJP {
		f.derivatives++
	}
	return f, f.checkElements()
}

// results returns the trees that the Go function returns.
func (f *function) results() []*jaxfile.Tree {
	if f.result.Kind == jaxfile.Tuple {
		return f.result.Children
	}
	return []*jaxfile.Tree{f.result}
}

// walk visits each node of the parameters and then of the result, parents first, with its path in Python.
func (f *function) walk(visit func(path string, t *jaxfile.Tree)) {
	var down func(path string, t *jaxfile.Tree)
	down = func(path string, t *jaxfile.Tree) {
		visit(path, t)
		for i, child := range t.Children {
			switch {
			case t.Kind == jaxfile.Dict:
				down(fmt.Sprintf("%s[%.100q]", path, child.Name), child)
			case child.Name != "":
				down(path+"."+printable(child.Name), child)
			default:
				down(fmt.Sprintf("%s[%d]", path, i), child)
			}
		}
	}
	for i, param := range f.params {
		down(printable(paramLabel(i, param)), param)
	}
	down("result", f.result)
}

// paramLabel returns a parameter's name. JAX does not record that of one which the function never uses.
func paramLabel(i int, param *jaxfile.Tree) string {
	if param.Name == "" {
		return "arg" + strconv.Itoa(i)
	}
	return param.Name
}

// checkElements refuses the first array whose elements generated code cannot take or give.
func (f *function) checkElements() (err error) {
	f.walk(func(path string, t *jaxfile.Tree) {
		if t.Kind != jaxfile.Array || err != nil {
			return
		}
		if _, unknown := ir.ParseType(t.Leaf.Element); unknown != nil {
			err = lackingElement(path, t.Leaf.Element)
		}
	})
	return err
}

func lackingElement(path, element string) error {
	remedy := "export a function that takes and returns float32 instead; weights.Load widens 16-bit floats as it reads them"
	switch element {
	case "c64", "c128":
		element, remedy = "complex", "export a function that takes and returns the real and imaginary parts as two arrays, and joins them with jax.lax.complex"
	case "i4", "i8", "i16", "u4", "u8", "u16":
		remedy = "export a function that takes and returns int32 or uint32 instead"
	}
	return &ir.Error{Message: fmt.Sprintf("%s has %s elements, which an export cannot take or return", path, element), Remedy: remedy}
}

// signature is equal for two files only if one wrapper serves both.
func (f *function) signature() string {
	var text strings.Builder
	f.walk(func(path string, t *jaxfile.Tree) { fmt.Fprintf(&text, "%s %d %q\n", path, t.Kind, t.Leaf) })
	return digest([]byte(text.String()))
}

// python returns the signature for a reader, as in "predict(params: dict, x: f32[n,4]) -> f32[n]".
func (f *function) python() string {
	params := make([]string, len(f.params))
	for i, param := range f.params {
		params[i] = printable(paramLabel(i, param)) + ": " + outline(param)
	}
	result := outline(f.result)
	if f.result.Kind == jaxfile.Tuple {
		result = "(" + strings.Join(ir.Map(f.results(), outline), ", ") + ")"
	}
	return fmt.Sprintf("%s(%s) -> %s", printable(f.pythonName), strings.Join(params, ", "), result)
}

// outline says what a tree is, without its insides.
func outline(t *jaxfile.Tree) string {
	switch t.Kind {
	case jaxfile.Array:
		return printable(t.Leaf.String())
	case jaxfile.None:
		return "None"
	case jaxfile.Tuple:
		return "tuple"
	case jaxfile.List:
		return "list"
	case jaxfile.Dict:
		return "dict"
	default:
		return printable(t.Class)
	}
}

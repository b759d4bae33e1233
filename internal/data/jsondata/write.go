package jsondata

import (
	"fmt"
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Results returns one line of JSON: an object of the results, which have an array for each leaf.
func Results(results []export.Tree, arrays []interp.Array) []byte {
	w := writer{arrays: arrays}
	w.tree(export.Tree{Form: export.Struct, Children: results})
	return append(w.text, '\n')
}

type writer struct {
	text   []byte
	arrays []interp.Array // those still to be written
}

func (w *writer) list(brackets string, n int, item func(i int)) {
	w.text = append(w.text, brackets[0])
	for i := range n {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		item(i)
	}
	w.text = append(w.text, brackets[1])
}

func (w *writer) tree(t export.Tree) {
	switch t.Form {
	case export.Leaf:
		a := w.arrays[0]
		w.arrays = w.arrays[1:]
		w.array(a.DType, a.Shape, a.Data)
	case export.Struct:
		w.list("{}", len(t.Children), func(i int) {
			w.text = fmt.Appendf(w.text, `"%s":`, t.Children[i].Name) // an identifier needs no escapes
			w.tree(t.Children[i])
		})
	default:
		w.list("[]", len(t.Children), func(i int) { w.tree(t.Children[i]) })
	}
}

func (w *writer) array(t ir.DType, shape []int, data []ir.Scalar) {
	if len(shape) > 0 {
		row := len(data) / max(shape[0], 1)
		w.list("[]", shape[0], func(i int) { w.array(t, shape[1:], data[i*row:][:row]) })
		return
	}
	text := t.Format(data[0])
	switch x := t.Float(data[0]); {
	case math.IsNaN(x):
		text = `"NaN"`
	case math.IsInf(x, 1):
		text = `"Infinity"`
	case math.IsInf(x, -1):
		text = `"-Infinity"`
	}
	w.text = append(w.text, text...)
}

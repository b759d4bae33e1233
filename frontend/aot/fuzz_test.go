package aot_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/ir/export"
)

type fuzzedLayer struct {
	W aot.Array `aot:"f32[n,n]"`
	B aot.Array `aot:"f32[n]"`
}

type fuzzedModel struct {
	Layers []fuzzedLayer
	Pair   [2]aot.Array `aot:"f64"`
	Grid   [][]aot.Array
}

func fuzzed(x aot.Array, _, _ fuzzedModel, _ aot.Dim) aot.Array { return x }

// traceText traces f as the command would, with these directives.
func traceText(f any, params []string, types, cases string) (*export.Export, error) {
	d := export.Declaration{Name: "F", Params: params, Results: []string{""}, Directives: []export.Directive{{Text: types}}}
	if cases != "" {
		d.Specialize = []export.Directive{{Text: cases}}
	}
	return export.TraceOne(aot.TraceForCompiler, d, f)
}

func TestLikesOfLikesAreReadOnce(t *testing.T) {
	defer fuzzkit.Bound(t, 64<<20)()
	types := "p[0].B:i32[n]"
	for i := range 60 {
		types += fmt.Sprintf(" p[%d]:like(p[%d]) p[%[1]d].W:like(p[%[2]d].B)", i+1, i)
	}
	e, err := traceText(func(p []fuzzedLayer) aot.Array { return p[60].W }, []string{"p"}, types, "")
	if err != nil || e.Results[0].Type.String() != "i32[n]" {
		t.Errorf("got %v, %v", e, err)
	}
}

func TestTooManyPartsAreRefused(t *testing.T) {
	_, err := traceText(func(p [][10_000]aot.Array) aot.Array { return p[0][0] }, []string{"p"}, "p:f32 p[9999][0]:f32", "")
	if err == nil || !strings.Contains(err.Error(), "more than 200000 parts") {
		t.Errorf("got %v", err)
	}
}

func FuzzDirectives(f *testing.F) {
	const rest = " p.Layers[1].B:f32[d] p.Grid[0][1]:i32 p.Grid[0][0]:like(x) q:like(p)"
	f.Add("x:f32[n, d]"+rest, "n=1,2 d = 3")
	f.Add("x:f64[n,d,d*(d-1)/2,min(n,k)-1,n/(d-2)]"+rest, "d=3,2147483647 k=1")
	f.Add("x:f64[n,d,d*d*d]"+rest, "d=2147483647")
	f.Add("x:like(q.Pair[1]) p:like(q) q.Layers[99999999999999999999].W:like(p.Layers[0].W)", "")
	params := []string{"x", "p", "q", "k"}
	f.Fuzz(func(t *testing.T, types, cases string) {
		defer fuzzkit.Bound(t, 1<<30)()
		e, err := traceText(fuzzed, params, types, cases)
		if fuzzkit.Explains(t, err); err != nil {
			return
		}
		_, err = e.Funcs()
		fuzzkit.Explains(t, err)
		leaves := export.Leaves(e.Params...)
		if len(leaves) > 200 {
			return
		}
		// Spelling out each leaf must give the same function.
		var spelled []string
		for _, leaf := range leaves[:len(leaves)-1] {
			spelled = append(spelled, leaf.Name+":"+leaf.Type.String())
		}
		again, err := traceText(fuzzed, params, strings.Join(spelled, " "), cases)
		if err != nil || again.Func.String() != e.Func.String() || len(again.Cases) != len(e.Cases) {
			t.Errorf("%s gives %v, %v; want\n%s", spelled, again, err, e.Func)
		}
	})
}

package clib_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/codegen/clib"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// The library holds the header, so Build fails if that draws a warning.
func TestHeaderComments(t *testing.T) {
	t.Setenv("CC", "cc"+strict)
	l := clib.Library{
		Source: "model", Exports: []*export.Export{{Name: "F", Func: &ir.Func{}}},
		Docs: map[string]string{"F": "F has a\r#error, an override \u202e and a backslash before a space \\ \n"},
		Code: map[string][]codegen.Artifact{runtime.GOARCH: {{{Objects: []*codegen.Object{{Bytes: make([]byte, codegen.CodeAlignment), Frame: 100<<10 + 1}}, Imports: [][]int{nil}}}}},
	}
	header, _, err := l.Build(t.Context())
	const want = `// F has a<U+000D>#error, an override <U+202E> and a backslash before a space \ //
//
// It needs up to 117 KiB of the caller's stack.
model_status model_F(model_call *call);
`
	if err != nil || !strings.Contains(string(header), want) {
		t.Errorf("got the error %v and the header\n%s", err, header)
	}
}

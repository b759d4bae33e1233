package gopkg

import (
	"fmt"
	"strconv"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// The files that a package has only if its exports have large constants.
const (
	// DataName is the file that holds them. Unlike the others, it is not text.
	DataName = "constants.bin"
	// AttributesName is the file that keeps git from changing line endings in that one, even under "* text".
	AttributesName = ".gitattributes"
)

// maxData is a little under 2 GB, which is the most that Go's compiler embeds and its linker puts in a binary.
const maxData = 1_900_000_000

var attributes = File{AttributesName, fmt.Appendf(nil, "#%s/%s -text\n", Header[len("//"):], DataName)}

// checkData refuses a file of constants that Go could not build.
func (p *Package) checkData(data *codegen.DataFile) {
	if data.Size > maxData {
		panic(&ir.Error{
			Pos:     p.Exports[0].Pos,
			Message: fmt.Sprintf("the constants of package %s come to %d bytes, and a Go program can hold at most %d", p.Source, data.Size, maxData),
			Remedy:  "pass the largest arrays as arguments",
		})
	}
}

// embedData declares the file to the runtime. As a string, it stays in the binary's read-only pages.
func (p *Package) embedData(t *text, data *codegen.DataFile) {
	t.line("//go:embed %s\nvar _contents string\n", DataName)
	t.line("var _data = &native.Data{\nName: %q,\nContents: _contents,", p.Name+"/"+DataName)
	t.line("Size: %d,\nStamp: %q,\nEnd8: %d,\nEnd4: %d,\n}\n", data.Size, data.Stamp, data.End8, data.End4)
}

// dataFields returns the fields of a native.Program that say where its large constants are.
func dataFields(data *codegen.DataFile, e *export.Export) string {
	if len(e.Constants) == 0 {
		return ""
	}
	return fmt.Sprintf("Data: _data,\nConstants: []int{%s},\n", commas(ir.Map(data.Offsets(e), strconv.Itoa)))
}

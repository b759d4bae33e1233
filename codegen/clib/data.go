package clib

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
)

// data returns the layout of the exports' large constants, or nil if they have none.
func (l *Library) data() *codegen.DataFile { return codegen.LayOutData(l.Exports...) }

// includeData defines the array data_file, which holds the exports' large constants. The assembler reads
// them from a file, whose path the macro AOTC_DATA_FILE gives, so the C compiler never parses them.
func (l *Library) includeData() string {
	if l.data() == nil {
		return ""
	}
	var t text
	label := notInLabels.ReplaceAllString(l.Source, "_") + ".constants"
	t.line("extern const char data_file[] __asm__(%q) __attribute__((visibility(\"hidden\")));", label)
	t.line("__asm__(AOTC_DATA(%q, \"%d\", AOTC_DATA_FILE));", label, codegen.DataAlignment)
	return t.String()
}

// dataFields returns the fields of the export's struct program that say where its large constants are.
func (w *writer) dataFields() string {
	addresses := ir.Map(w.data().Offsets(w.export), func(offset int) string { return "data_file + " + strconv.Itoa(offset) })
	return fmt.Sprint(len(addresses), ", ", literal("const char *const", addresses))
}

// stageData writes the file of large constants in a folder, if there are any, and returns the line of C that names it.
func stageData(data *codegen.DataFile, dir string) (string, error) {
	if data == nil {
		return "", nil
	}
	path := filepath.Join(dir, "constants.bin")
	// The C compiler takes off one layer of quotes, and the assembler the other.
	return "#define AOTC_DATA_FILE " + quote(quote(path)) + "\n", os.WriteFile(path, data.Bytes(), 0o600)
}

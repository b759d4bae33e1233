package gopkg

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/codegen"
)

// nativeSystems is where the runtime can run native code.
const nativeSystems = "(linux || darwin) && !purego"

// cpuFields returns the fields of export i's native.Program that give its code.
func (p *Package) cpuFields(i int) string {
	var t text
	stack := p.Portable[i].Stack
	for _, artifacts := range p.Native {
		stack = max(stack, artifacts[i].Stack())
	}
	if len(p.Native) > 0 {
		t.line("Code: %s,", private(p.Exports[i], "Code"))
	}
	t.line("Go: %s,\nStack: %d,", p.Portable[i].Entry, stack)
	return t.String()
}

// cpuFiles returns the files that hold code. They are formatted already, since some are long.
func (p *Package) cpuFiles() ([]File, error) {
	files, archs := []File{{"portable.go", p.portable()}}, slices.Sorted(maps.Keys(p.Native))
	if len(archs) == 0 {
		return files, nil
	}
	where := archs[0] + " && " + nativeSystems
	if len(archs) > 1 {
		where = "(" + strings.Join(archs, " || ") + ") && " + nativeSystems
	}
	files = append(files,
		File{"code.go", p.codeFuncs(where, "func %s() (base, wide uintptr)")},
		File{"code_other.go", p.codeFuncs("!("+where+")", "var %s func() (base, wide uintptr)")})
	for _, arch := range archs {
		text, err := p.assembly(arch)
		if err != nil {
			return nil, err
		}
		files = append(files, File{"code_" + arch + ".s", text})
	}
	return files, nil
}

func (p *Package) codeFuncs(constraint, format string) []byte {
	var t text
	t.line("%s\n//go:build %s\n\npackage %s", Header, constraint, p.Name)
	for _, e := range p.Exports {
		t.line("\n"+format, private(e, "Code"))
	}
	return t.bytes()
}

// portableImports are what the code in Go may refer to.
var portableImports = []string{"math", "unsafe", runtimePath + "abi", runtimePath + "native"}

func (p *Package) portable() []byte {
	var body, t text
	seen := map[string]bool{}
	for _, code := range p.Portable {
		for _, d := range code.Decls {
			if !seen[d.Name] {
				seen[d.Name] = true
				body.WriteString("\n" + d.Text)
			}
		}
	}
	t.line("%s\npackage %s\n\n// This is the code that runs where there is no native code.\n", Header, p.Name)
	t.imports(portableImports, func(path string) string {
		if strings.Contains(body.String(), baseName(path)+".") {
			return baseName(path)
		}
		return ""
	})
	t.WriteString(body.String())
	return t.bytes()
}

// A spelling is an assembler's way to return an address, and to write 8 bytes.
type spelling struct{ address, word string }

var spellings = map[string]spelling{
	codegen.AMD64: {"\tLEAQ %s, AX\n\tMOVQ AX, %s(FP)", "QUAD"},
	codegen.ARM64: {"\tMOVD $%s, R0\n\tMOVD R0, %s(FP)", "DWORD"},
}

// assembly writes each image as a symbol of its own. Those in which calls start are named for their exports, as a profile then is.
func (p *Package) assembly(arch string) ([]byte, error) {
	entries, shared, err := codegen.Link(slices.Concat(p.Native[arch]...))
	if err != nil {
		return nil, err
	}
	a := assembler{spelling: spellings[arch], symbols: map[*codegen.Image]string{}}
	a.line("%s\n//go:build %s\n\n#include \"textflag.h\"", Header, nativeSystems)
	a.rowMacro()
	for i, e := range p.Exports {
		variants := entries[:len(p.Native[arch][i])]
		entries = entries[len(variants):]
		a.line("\nTEXT ·%s(SB), NOSPLIT|NOFRAME, $0-16", private(e, "Code"))
		for v, result := range []string{"base+0", "wide+8"} {
			name, _, _ := strings.Cut(result, "+")
			a.line(a.address, a.name(variants[min(v, len(variants)-1)], e.Name+"_"+name), result)
		}
		a.line("\tRET")
	}
	for _, image := range shared {
		a.name(image, fmt.Sprintf("kernel_%x", image.Digest[:8]))
	}
	for _, image := range a.images {
		a.image(image)
	}
	return a.bytes(), nil
}

type assembler struct {
	text
	spelling
	images  []*codegen.Image
	symbols map[*codegen.Image]string
}

// name returns an image's symbol. Equal exports have one image, which keeps the name of the first.
func (a *assembler) name(image *codegen.Image, name string) string {
	if a.symbols[image] == "" {
		a.symbols[image], a.images = name+"<>(SB)", append(a.images, image)
	}
	return a.symbols[image]
}

func (a *assembler) image(image *codegen.Image) {
	a.line("\nTEXT %s, NOSPLIT|NOFRAME|TOPFRAME, $0-0\n\tPCALIGN $%d", a.symbols[image], codegen.CodeAlignment)
	a.words(image.Bytes[:image.JumpsAt])
	for _, callee := range image.Jumps {
		a.line("\tJMP %s; PCALIGN $%d", a.symbols[callee], codegen.JumpBytes)
	}
	end := image.JumpsAt + codegen.JumpBytes*len(image.Jumps)
	if rest := image.Bytes[end+(-end&(codegen.CodeAlignment-1)):]; len(rest) > 0 {
		a.line("\tPCALIGN $%d", codegen.CodeAlignment)
		a.words(rest)
	}
}

// rowMacro defines W, which writes a row of code. Spelling the directive out for each word would take a third more text.
func (a *assembler) rowMacro() {
	params := strings.Split("abcdefgh", "")
	a.line("\n#define W(%s) %s $%s", strings.Join(params, ", "), a.word, strings.Join(params, "; "+a.word+" $"))
}

// words writes code whose length is a multiple of codegen.CodeAlignment, which is a row.
func (a *assembler) words(code []byte) {
	for row := range slices.Chunk(code, codegen.CodeAlignment) {
		text := []byte("W")
		separator := "("
		for word := range slices.Chunk(row, 8) {
			text, separator = strconv.AppendUint(append(text, separator+"0x"...), binary.LittleEndian.Uint64(word), 16), ","
		}
		a.WriteString(string(text) + ")\n")
	}
}

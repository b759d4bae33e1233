package aotc_test

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/aotc/aotc/"

// root stands for the package in the module's own folder, whose one file it is.
const root = "source.go"

// arrayfile counts as a folder of its own. It has the readers that runtime/weights shares with aotc run: anywhere
// under runtime, they would be either out of the command's reach or part of the API.
const arrayfile = "internal/arrayfile"

// arrows lists what each folder may import of the project's, besides itself.
var arrows = map[string][]string{
	root:               {},
	"frontend":         {"ir", "jaxfile"},
	"frontend/aottest": {"frontend", "ir", "passes"},
	"ir":               {},
	"jaxfile":          {"ir"},
	"passes":           {"ir"},
	"codegen":          {"ir", "runtime"},
	"ptx":              {"ir", "runtime"},
	"runtime":          {},
	"runtime/weights":  {arrayfile},
	"cache":            {},
	arrayfile:          {},
	"internal":         {"frontend", "ir", "jaxfile", "passes", "codegen", "ptx", "runtime", "cache", arrayfile, root},
	"cmd":              {"internal"},
}

// outside lists the other modules that a folder may import, where that is limited.
// These folders end up in users' builds.
var outside = map[string][]string{"frontend": {}, "ir": {}, "jaxfile": {}, "passes": {}, arrayfile: {}, "runtime": {"golang.org/x/sys/cpu", purego}}

const purego = "github.com/ebitengine/purego"

// dynamic lists who may import the packages that make a binary dynamically linked.
var dynamic = map[string][]string{purego: {"runtime/cuda"}, "runtime/cuda": {"internal", "codegen/gopkg"}}

func folder(path string) string {
	if path+"/" == module {
		return root
	}
	if strings.HasPrefix(path+"/", arrayfile+"/") {
		return arrayfile
	}
	first, _, _ := strings.Cut(path, "/")
	return first
}

// watchSources shows go test the files that the go command is about to read, so that it runs the test again when they change.
func watchSources(t *testing.T) {
	for dir := range arrows {
		err := filepath.Walk(dir, func(_ string, _ fs.FileInfo, err error) error { return err })
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestImportArrows(t *testing.T) {
	watchSources(t)
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...").Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		from := strings.TrimPrefix(words[0], module)
		allowed, known := arrows[from]
		if !known {
			if allowed, known = arrows[folder(from)]; !known {
				t.Errorf("%s has no place in the layout", from)
			}
		}
		for _, imported := range words[1:] {
			to, ours := strings.CutPrefix(imported, module)
			if few, ok := dynamic[to]; ok && !slices.Contains(few, from) && !slices.Contains(few, folder(from)) {
				t.Errorf("%s may not import %s, which needs the dynamic linker", from, to)
			}
			ours = ours || folder(to) == root
			others, limited := outside[folder(from)]
			if ours && folder(to) != folder(from) && !slices.Contains(allowed, folder(to)) ||
				!ours && limited && strings.Contains(folder(to), ".") && !slices.Contains(others, to) {
				t.Errorf("%s may not import %s", from, to)
			}
		}
	}
}

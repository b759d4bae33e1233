package compile

import (
	"io/fs"
	"maps"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/aotc/aotc"
	"github.com/aotc/aotc/internal/build/release"
)

// A file that the hash left out could change, and old code would still be taken from the cache.
func TestSourceIsWhole(t *testing.T) {
	const files = `{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}} {{end}}`
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", files).Output()
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for path := range strings.FieldsSeq(string(out)) {
		if name, ours := strings.CutPrefix(path, release.Module+"/"); ours && name != "source.go" {
			count++
			if _, err := fs.Stat(aotc.Source, name); err != nil {
				t.Errorf("the compiler is built from %s, which no pattern in source.go matches", name)
			}
		}
	}
	if count == 0 {
		t.Error("go list gave none of the compiler's files")
	}
}

func TestIdentity(t *testing.T) {
	llir := func(version, sum string, replace *debug.Module) []*debug.Module {
		return []*debug.Module{{Path: "github.com/llir/llvm", Version: version, Sum: sum, Replace: replace}}
	}
	identity := func(edits map[string]string, modules []*debug.Module) string {
		texts, source := map[string]string{"ir/a.go": "a\nb\n", "ir/b.go": "c\n"}, fstest.MapFS{}
		maps.Copy(texts, edits)
		for name, text := range texts {
			source[name] = &fstest.MapFile{Data: []byte(text)}
		}
		return identify(source, modules)
	}
	usual := llir("v0.3.6", "h1:a", nil)
	for name, c := range map[string]struct {
		edits   map[string]string
		modules []*debug.Module
		same    bool
	}{
		"Windows's line endings": {map[string]string{"ir/a.go": "a\r\nb\r\n"}, usual, true},
		"a test":                 {map[string]string{"ir/a_test.go": "d"}, usual, true},
		"a vendor folder":        {nil, llir("v0.3.6", "", nil), true},
		"another module":         {nil, append(llir("v0.3.6", "h1:a", nil), &debug.Module{Path: "golang.org/x/sys", Version: "v1.0.0"}), true},
		"an edit":                {map[string]string{"ir/b.go": "d\n"}, usual, false},
		"a new file":             {map[string]string{"ir/deep/c.go": ""}, usual, false},
		"a line that moved":      {map[string]string{"ir/a.go": "a\n", "ir/b.go": "b\nc\n"}, usual, false},
		"a later llir":           {nil, llir("v0.3.7", "h1:b", nil), false},
		"a fork of llir":         {nil, llir("v0.3.6", "", &debug.Module{Path: "example.com/llvm", Version: "v0.3.6"}), false},
	} {
		if same := identity(c.edits, c.modules) == identity(nil, usual); same != c.same {
			t.Errorf("with %s, the identity is the same: %t", name, same)
		}
	}
}

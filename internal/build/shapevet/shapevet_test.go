package shapevet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/ir"
)

func find(t *testing.T, name string) *source.Package {
	found, err := source.Load(t.Context(), []string{"testdata/" + name})
	if err != nil {
		t.Fatal(err)
	}
	return found.Packages[0]
}

// wanted returns the text after "// want" by its line.
func wanted(p *source.Package) map[string]string {
	wants := map[string]string{}
	for _, u := range p.Nearby() {
		for _, f := range u.Files {
			for i, line := range strings.Split(string(f.Text), "\n") {
				if _, want, ok := strings.Cut(line, "// want "); ok {
					wants[fmt.Sprint(f.Path, ":", i+1)] = want
				}
			}
		}
	}
	return wants
}

func TestWarnsAtTheWantedLinesAlone(t *testing.T) {
	for _, name := range []string{"wrong", "right"} {
		p := find(t, name)
		wants := wanted(p)
		warnings, err := Check(t.Context(), p)
		if err != nil || len(wants) == 0 {
			t.Fatalf("%s wants %d warnings, and gave the error %v", name, len(wants), err)
		}
		for _, w := range warnings {
			if want, ok := wants[w.Pos.String()]; !ok || !strings.Contains(w.Message, want) || !strings.Contains(w.Remedy, "Dim.Static") {
				t.Errorf("got the warning %v, want %q", w, want)
			}
			delete(wants, w.Pos.String())
		}
		for line, want := range wants {
			t.Errorf("%s: no warning, want %q", line, want)
		}
	}
}

// A program may have any one of the mistakes, so the quick search must suspect each by itself.
func TestTheQuickSearchMissesNothing(t *testing.T) {
	p := find(t, "wrong")
	wants := wanted(p)
	for _, line := range ir.Map(load(p.Nearby(), false).mistakes(), func(w *ir.Error) string { return w.Pos.String() }) {
		delete(wants, line)
	}
	if len(wants) > 0 {
		t.Errorf("it missed %v", wants)
	}
}

func TestOrdinaryUsesNeedNoGoCommand(t *testing.T) {
	if suspect(find(t, "spread").Nearby()) {
		t.Error("the package is suspected")
	}
}

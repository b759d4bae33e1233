package keypath_test

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/arrayfile/keypath"
	"github.com/aotc/aotc/internal/test/fuzzkit"
)

func tree(paths ...string) *keypath.Tree {
	places := new(keypath.Tree)
	for _, path := range paths {
		places.Add(path)
	}
	return places
}

func TestFind(t *testing.T) {
	places := tree(".Layers[0].W", ".Mlp___linear_0.B", ".T.Item1", ".X0.X_1", ".X_a", ".It_s", ".A_b_c", ".W_0_", ".Π", ".X中", ".P.X", ".N_o", ".N.O")
	for want, names := range map[string][]string{
		".Layers[12].W":     {"layers/12/w", "layers.12.w", "Layers[12].W", ".layers[12].w", "/layers/12/w", "['layers'][12]['w']", `["layers"]['12'].w`},
		".Mlp___linear_0.B": {"mlp/~/linear_0/b", "mlp/~/linear_0.b", "['mlp/~/linear_0']['b']", "Mlp___linear_0.B"},
		".T.Item1":          {"t/1", "t[1]", "t.item1", "['t'][<flat index 1>]"},
		".X0.X_1":           {"0/-1", "[0][-1]", "x0._1"},
		".X_a":              {"_a", ".a", "['.a']"},
		".It_s":             {"it's", `["it's"]`, `['it\ns']`, `['it\\s']`, `['it\'s']`, `['it\x00s']`, "['it]s']"},
		".A_b_c":            {"a.b/c", `['a"b\'c']`},
		".W_0_":             {"w[0]", "['w[0]']"},
		".Π":                {"π"},
		".X中":               {"中"},
		".P.X":              {"p/", "['p']['']"},
		".N.O":              {"n/o", "n.o"},
		".N_o":              {"n_o", "['n.o']"},
		"":                  {"", "layers", "layers/0", "layers/0/w/x", "layers/-1/w", "layers_0_w", "layers[0]w", "layers[0", "t/0", "['layers/0/w']"},
	} {
		for _, name := range names {
			if got, found, err := places.Find(name); got != want || found != (want != "") || err != nil {
				t.Errorf("%s: got %q, %v, %v; want %q", name, got, found, err, want)
			}
		}
	}
}

func TestANameWithTwoReadings(t *testing.T) {
	_, found, err := tree(".A_b.C", ".A.B_c").Find("a.b.c")
	if found || err == nil || !strings.Contains(err.Error(), "either A.B_c or A_b.C") {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestBelow(t *testing.T) {
	for _, c := range []struct {
		name, root, rest string
		ok               bool
	}{
		{"p/a/b", "p", "/a/b", true}, {"['p'][0].w", "p.0", ".w", true}, {"p", "p", "", true}, {"p.a", "", "p.a", true},
		{"pa", "p", "", false}, {"P.a", "p", "", false}, {"p", "p.a", "", false},
	} {
		if rest, ok := keypath.Below(c.name, c.root); rest != c.rest || ok != c.ok {
			t.Errorf("%s below %s: got %q, %v", c.name, c.root, rest, ok)
		}
	}
}

// Whatever a key holds, its name in brackets finds the field that is made for it, and that path finds itself.
func FuzzFind(f *testing.F) {
	for _, key := range []string{"kernel", "mlp/~/linear_0", "0", "_", "", `a'\b`, "['a'][0].b"} {
		f.Add(key)
	}
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	f.Fuzz(func(t *testing.T, key string) {
		path := "." + keypath.FieldName(key) + "[3]"
		places := tree(path)
		for _, name := range []string{"['" + quote.Replace(key) + "'][3]", path} {
			if got, _, err := places.Find(name); got != path || err != nil {
				t.Errorf("%q: got %q, %v; want %q", name, got, err, path)
			}
		}
		_, _, err := places.Find(key)
		fuzzkit.Explains(t, err)
		if rest, ok := keypath.Below(key, key); rest != "" || !ok {
			t.Errorf("%q below itself: got %q, %v", key, rest, ok)
		}
	})
}

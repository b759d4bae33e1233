package importer

import (
	"bytes"
	"go/format"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/jaxfile"
)

// testdata/script/import.txtar builds and runs what these tests only read.

func fixture(name string) string { return filepath.Join("../../../testdata/import", name+".jax") }

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func put(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustImport(t *testing.T, dir string, paths ...string) (said string) {
	t.Helper()
	var log strings.Builder
	if err := Import(paths, dir, &log); err != nil {
		t.Fatal(err)
	}
	return log.String()
}

// has ignores the spaces that align fields.
func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("there is no %q in\n%s", want, text)
		}
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && entry.Type().IsRegular() {
			files[path] = read(t, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// refused checks that an import into a folder under root fails, and changes nothing there.
func refused(t *testing.T, root, dir string, paths []string, want ...string) {
	t.Helper()
	before := contents(t, root)
	err := Import(paths, filepath.Join(root, dir), io.Discard)
	if err == nil {
		t.Fatalf("%s was imported", paths)
	}
	has(t, err.Error(), want...)
	if !maps.Equal(before, contents(t, root)) {
		t.Errorf("files were changed, though: %v", err)
	}
}

func TestWrappers(t *testing.T) {
	for name, want := range map[string][]string{
		"predict": {
			"// predict(params: dict, x: f32[n,d]) -> f32[n,1] // // It was exported with derivatives up to order 1.",
			"type PredictParams struct { Gain aot.Array `aot:\"f32\"` Layers [2]PredictLayersItem }",
			"//aotc:export params.Layers[1].B:f32[1] params.Layers[1].W:f32[h,1] x:f32[n,d] func",
		},
		"step": {
			"type StepState struct { Item0 StepMomentum Item1 aot.None }",
			"type StepMomentum struct { Steps aot.Array `aot:\"i32\"` Velocity StepParams }",
			"params:like(state.Item0.Velocity)",
			"(g *aot.Graph, state StepState, params StepParams, x aot.Array) (result0 StepState, result1 StepParams)",
		},
		"pair": {
			"type PairNet struct { First PairFirst Second PairSecond }",
			"type PairSecond struct { W aot.Array `aot:\"f32[4,2]\"` }",
			"//aotc:export func Pair(g *aot.Graph, net PairNet) (result PairNet)",
		},
		"names": {
			"(g_ *aot.Graph, g, jax, type_2, type_, arg4, args0, args1, Names_, aot, ctx_, err_, float32_, len_, max, namesProgram_, out, result, twowords, λ aot.Array) (result_ aot.Array)",
		},
		"keys": {
			"tree.X, tree.X0, tree.W, tree.X_x, tree.A_b_, tree.A_b, tree.Mixed.Item0, tree.Mixed.Item1, tree.W_, tree.X___aotc_export_____, tree.Été, tree.X重み)",
			`// "x\n//aotc:export`,
		},
		"sizes":   {"xs[0]:f32[n] xs[1]:f32[2*n+1] xs[2]:f32[(n/2)]", "xs[4]:f32[size_2] //aotc:export xs[5]:f32[size_2] xs[6]:f32[size] func"},
		"nothing": {"//aotc:export func Nothing(g *aot.Graph) { jax.Call(g, nothingJAX) }"},
	} {
		dir := t.TempDir()
		mustImport(t, dir, fixture(name))
		text := read(t, dir, name+"_jax.go")
		has(t, text, want...)
		if formatted, err := format.Source([]byte(text)); err != nil || string(formatted) != text {
			t.Errorf("gofmt would change %s: %v", name, err)
		}
		if read(t, dir, name+".jax") != read(t, fixture(name)) {
			t.Errorf("the copy of %s differs", name)
		}
		if again := mustImport(t, dir, fixture(name)); strings.Contains(again, "_jax.go") || Check(dir) != nil {
			t.Errorf("a second import said %s, and Check: %v", again, Check(dir))
		}
	}
}

func TestFormulas(t *testing.T) {
	deep := strings.Repeat("mod(2*", 30) + "n" + strings.Repeat(", m + 1)", 30)
	for text, want := range map[string]string{
		"3": "3", "- n + 2*m^2*n": "2*m*m*n-n", "floordiv(n + 1, 2)^2": "((n+1)/2)*((n+1)/2)", "max(0, min(n, m) - 3)": "max(0,min(m,n)-3)",
		"mod(n, 2)": "-2*(n/2)+n", "min": "min", "n^12": "size", "b + 1": "size", "unknown(n, 2)": "size", "n] x:f32[2": "size", "": "size", deep: "size",
	} {
		s := sizes{bound: scope{"n": true, "m": true, "min": true}, used: scope{}, spelt: map[string]string{}}
		if got := s.spell(text); got != want {
			t.Errorf("%s is spelt %s, not %s", text, got, want)
		}
	}
}

func TestClassesThatChooseTheirFieldsStayApart(t *testing.T) {
	box := func(field string) *jaxfile.Tree {
		return &jaxfile.Tree{Kind: jaxfile.Class, Class: "Box", Children: []*jaxfile.Tree{{Name: field}}}
	}
	f := &function{params: []*jaxfile.Tree{box("a"), box("")}, result: box("b")}
	shareFieldNames([]*function{f})
	if got := slices.Concat(childNames(f.params[0]), childNames(f.params[1]), childNames(f.result)); !slices.Equal(got, []string{"a", "", "b"}) {
		t.Errorf("the fields are %q", got)
	}
}

func TestFileNames(t *testing.T) {
	for _, c := range []struct{ file, goFile, export, pattern string }{
		{"my_model.jax", "my_model_jax.go", "MyModel", "my_model.jax"},
		{"My GRU-2.v1.JAX", "my_gru_2_v1_jax.go", "MyGRU2V1", `"My GRU-2.v1.JAX"`},
		{"a_test.jax", "a_test_jax.go", "ATest", "a_test.jax"},
		{"_a_linux.b.jax", "a_linux_b_jax.go", "ALinuxB", "_a_linux.b.jax"},
		{"3d[1].jax", "3d_1_jax.go", "X3d1", "3d[[]1].jax"},
		{"模型.jax", "模型_jax.go", "X模型", "模型.jax"},
		{"_.jax", "x_jax.go", "X", "_.jax"},
	} {
		dir := t.TempDir()
		mustImport(t, "", put(t, dir, c.file, read(t, fixture("nothing"))))
		has(t, read(t, dir, c.goFile), "func "+c.export+"(", "//go:embed "+c.pattern+" var")
	}
	for file, want := range map[string]string{"it's.jax": "embedded", "aux.jax": "embedded", "(1).jax": "embedded", "model.go": "does not end in .jax"} {
		root := t.TempDir()
		refused(t, root, "model", []string{put(t, root, file, read(t, fixture("nothing")))}, want)
	}
}

func TestPackageNames(t *testing.T) {
	for folder, want := range map[string]string{"model": "model", "my-model.v2": "mymodelv2", "3d": "jax3d", "func": "jaxfunc", "main": "jaxmain", "_": "jax_"} {
		dir := filepath.Join(t.TempDir(), folder)
		mustImport(t, dir, fixture("nothing"))
		has(t, read(t, dir, "nothing_jax.go"), "package "+want+" import")
	}
}

func TestBesideTheUsersCode(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "a.go", "//go:build ignore\n\npackage main\n\nfunc Predict() {}\n")
	put(t, dir, "a_test.go", "package mine_test\n\nfunc Predict() {}\n")
	put(t, dir, "mine.go", "package mine\n\n//go:generate go tool aotc build --emit c\n\ntype PredictParams int\n\nvar predictJAX int\n\nfunc (PredictParams) Predict() {}\n")
	mustImport(t, dir, fixture("predict"))
	text := read(t, dir, "predict_jax.go")
	has(t, text, "package mine import", "var predictJAX_2 ", "params PredictParams_2,")
	if strings.Contains(text, "go:generate") {
		t.Error("a second go:generate line would undo the flags of the first")
	}
}

func TestFilesShareTypes(t *testing.T) {
	dir := t.TempDir()
	mustImport(t, dir, fixture("step"))
	first := read(t, dir, "step_jax.go")
	mustImport(t, dir, fixture("predict"))
	has(t, read(t, dir, "predict_jax.go"), "params StepParams,")
	if read(t, dir, "step_jax.go") != first || strings.Contains(read(t, dir, "predict_jax.go"), "go:generate") {
		t.Error("a later import changed an earlier one, or has a go:generate line too")
	}
	mustImport(t, dir, fixture("renamed"))
	has(t, read(t, dir, "renamed_jax.go"), "Best StepParams", "params.Layers[0].B:f32[k]", "params StepParams) (result0 RenamedResult0, result1 StepParams)")
	for _, name := range []string{"step.jax", "step_jax.go"} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	if changed, err := Refresh(dir, io.Discard); !changed || err != nil {
		t.Fatal(changed, err)
	}
	has(t, read(t, dir, "predict_jax.go"), "type PredictParams struct", "go:generate")
}

func TestAChangedFile(t *testing.T) {
	dir := t.TempDir()
	mustImport(t, dir, fixture("first/scale"))
	put(t, dir, "scale.jax", read(t, fixture("body/scale")))
	put(t, dir, "scale_jax.go", strings.ReplaceAll(read(t, dir, "scale_jax.go"), "\n", "\r\n"))
	if err := Check(dir); err != nil {
		t.Errorf("neither the body nor line endings should matter: %v", err)
	}
	put(t, dir, "scale.jax", read(t, fixture("keys/scale")))
	if err := Check(dir); err == nil || !strings.Contains(err.Error(), "aotc import again") {
		t.Errorf("other keys gave %v", err)
	}
	if changed, err := Refresh(dir, io.Discard); !changed || err != nil || Check(dir) != nil {
		t.Fatal(changed, err, Check(dir))
	}
	has(t, read(t, dir, "scale_jax.go"), "p.B, p.C)")
}

func TestAnEditedWrapperIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	mustImport(t, dir, fixture("first/scale"))
	edited := read(t, dir, "scale_jax.go") + "\nfunc mine() {}\n"
	put(t, dir, "scale_jax.go", edited)
	has(t, mustImport(t, dir, fixture("body/scale")), "updated", "which has been edited")
	if read(t, dir, "scale_jax.go") != edited || read(t, dir, "scale.jax") != read(t, fixture("body/scale")) {
		t.Error("only the .jax file should have changed")
	}
	refused(t, dir, "", []string{fixture("keys/scale")}, "has been edited", "run aotc import again")
	put(t, dir, "scale.jax", read(t, fixture("keys/scale")))
	if _, err := Refresh(dir, io.Discard); err == nil || read(t, dir, "scale_jax.go") != edited {
		t.Errorf("Refresh gave %v", err)
	}
}

func TestRefusals(t *testing.T) {
	good, elsewhere := fixture("first/scale"), t.TempDir()
	huge := put(t, elsewhere, "huge.jax", "")
	if err := os.Truncate(huge, 1<<40); err != nil { // it has no blocks, and could not be read into memory
		t.Fatal(err)
	}
	for want, bad := range map[string]string{
		"there is no file":               filepath.Join(elsewhere, "none.jax"),
		"is not a plain file":            elsewhere,
		"larger than 2 GiB":              huge,
		"text.jax: it is MLIR text":      put(t, elsewhere, "text.jax", "module @jit_f {\n}\n"),
		"cut.jax: it is cut short":       put(t, elsewhere, "cut.jax", read(t, good)[:500]),
		`result["spectrum"] has complex`: fixture("lacking/complex"),
		`p["w"][0] has bfloat16`:         fixture("lacking/half"),
		"would both be copied":           fixture("body/scale"),
		"too alike":                      put(t, elsewhere, "scale_.jax", read(t, good)),
	} {
		refused(t, t.TempDir(), "model", []string{good, bad}, want)
	}
	for want, file := range map[string][2]string{
		"is not from aotc import":  {"model/scale_jax.go", "package model\n"},
		"declares that name":       {"model/a.go", "package model\n\nconst A, Scale = 1, 2\n"},
		"into package main":        {"model/a.go", "package main\n"},
		"aotc build has generated": {"model/exports.go", gopkg.Header + "package modelgen\n"},
		"is a link or a folder":    {"model/scale.jax/a", ""},
		"as a folder":              {"model", ""},
	} {
		root := t.TempDir()
		put(t, root, file[0], file[1])
		refused(t, root, "model", []string{fixture("nothing"), good}, want)
	}
}

func TestTheNextStep(t *testing.T) {
	for _, c := range []struct{ goMod, dir, want string }{
		{"", "model", "next: aotc init"},
		{"module a.com/b\n", "model", "go get -tool " + tool},
		{"module a.com/b\ntool " + tool + "\n", "model", "next: go generate"},
		{"module a.com/b\n", "my model", `cannot build a package at "a.com/b/my model"`},
	} {
		root := t.TempDir()
		if c.goMod != "" {
			put(t, root, "go.mod", c.goMod)
		}
		has(t, mustImport(t, filepath.Join(root, c.dir), fixture("nothing")), c.want)
	}
}

// FuzzWrapper checks that whatever a file says, it gives an error or Go with just the directives that are meant.
func FuzzWrapper(f *testing.F) {
	for _, name := range []string{"keys", "names", "sizes", "first/scale"} {
		data, err := os.ReadFile(fixture(name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		function, err := parseFunction(data)
		if err != nil {
			return
		}
		texts, err := (&folder{pkg: "a", generates: true}).write([]*wrapper{{stamp: stamp{"a.jax", 1, "0"}, function: function}})
		if err != nil {
			t.Fatal(err)
		}
		if s, edited := readStamp(texts[0]); s == nil || edited || bytes.Count(texts[0], []byte("\n//go:")) != 1 {
			t.Errorf("it wrote\n%s", texts[0])
		}
	})
}

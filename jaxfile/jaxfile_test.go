package jaxfile_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/jaxfile"
	"github.com/aotc/aotc/jaxfile/mlir"
)

func exported(t testing.TB, archive, name string) []byte {
	z, err := zip.OpenReader("../testdata/jax/" + archive + ".zip")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = z.Close() }()
	file, err := fs.ReadFile(z, name+".jax")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func spell(trees ...*jaxfile.Tree) string {
	var parts []string
	for _, t := range trees {
		text := "(" + spell(t.Children...) + ")"
		if t.Kind == jaxfile.Array {
			text = t.Leaf.String()
		}
		parts = append(parts, strings.TrimPrefix(t.Name+":"+text, ":"))
	}
	return strings.Join(parts, " ")
}

func TestSignatures(t *testing.T) {
	const state = "(() ((count:i32 mu:(b:f32[4] w:f32[3,4]) nu:(b:f32[4] w:f32[3,4])) () (count:i32)))"
	for _, c := range []struct{ archive, name, params, result string }{
		{"everyday-0.9", "scan_grad", "p:(Gain:f32[b,h] H0:f32[b,h]) xs:f32[t,b,h]", "(f32 (Gain:f32[b,h] H0:f32[b,h]))"},
		{"everyday", "scan_grad", "p:(Gain:f32[b,h] H0:f32[b,h]) xs:f32[t,b,h]", "(f32 (Gain:f32[b,h] H0:f32[b,h]))"},
		{"libraries", "optax_step", "p:(b:f32[4] w:f32[3,4]) state:" + state + " x:f32[n,3] labels:i32[n]", "(f32 (b:f32[4] w:f32[3,4]) " + state + ")"},
		{"special", "unused", "x:f64[3,3] f64[3,3] scale:f64", "f64[3,3]"},
		{"special", "keyed", "key:u32[2]", "u32[2]"},
	} {
		f, err := jaxfile.Read(exported(t, c.archive, c.name))
		if err != nil {
			t.Fatal(err)
		}
		if params, result := spell(f.Params...), spell(f.Result); params != c.params || result != c.result {
			t.Errorf("%s of %s is\n%s -> %s, want\n%s -> %s", c.name, c.archive, params, result, c.params, c.result)
		}
	}
}

// withField returns a file in which a 16-bit field of the outermost table has another value.
func withField(file []byte, field int, value uint16) []byte {
	order, file := binary.LittleEndian, slices.Clone(file)
	table := int(order.Uint32(file))
	places := table - int(int32(order.Uint32(file[table:])))
	order.PutUint16(file[table+int(order.Uint16(file[places+4+2*field:])):], value)
	return file
}

func TestOtherFilesGetTheCauseAndARemedy(t *testing.T) {
	good := exported(t, "special", "logarithm")
	version := func(v string) []byte {
		return bytes.Replace(good, []byte("StableHLO_v1.15"), []byte("StableHLO_v"+v), 1)
	}
	for _, c := range []struct {
		file          []byte
		cause, remedy string
	}{
		{nil, "it is empty", "serialize()"},
		{good[:len(good)/2], "cut short", "copy the file again"},
		{[]byte(mlir.Magic + "\x0dStableHLO_v1.15.0\x00"), "a bare MLIR module", "exported.serialize()"},
		{[]byte("#loc1 = loc(\"x\")\nmodule @jit_f attributes {} {\n"), "MLIR text", "mlir_module()"},
		{[]byte("\ufeffmodule @jit_f {\r\n  func.func public @main("), "MLIR text", "mlir_module()"},
		{[]byte("PK\x03\x04 and so on"), "a zip archive", "serialize()"},
		{[]byte("version https://git-lfs.github.com/spec/v1\n"), "Git LFS", "git lfs pull"},
		{[]byte("import jax\n"), "not a function that JAX has exported", "serialize()"},
		{make([]byte, 1000), "not a function that JAX has exported", "serialize()"},
		{bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")), "damaged", "as binary"},
		{version("1.08"), "older than 0.9", "JAX 0.9 or later"},
		{version("1.21"), "newer JAX", "newer aotc"},
		{version("2.00"), "newer JAX", "newer aotc"},
		{withField(good, 0, 12), "newer JAX", "newer aotc"},
		{withField(good, 14, 11), "newer JAX", "newer aotc"},
		{withField(good, 14, 8), "older than 0.9", "JAX 0.9 or later"},
		{exported(t, "special", "cuda"), "not for the CPU", `platforms=["cpu"]`},
	} {
		_, err := jaxfile.Read(c.file)
		if err == nil || !strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), c.remedy) {
			t.Errorf("for %.20q got %v, want %q and %q", c.file, err, c.cause, c.remedy)
		}
	}
}

// The last few bytes are the padding of a name.
func TestEveryTruncationIsRefused(t *testing.T) {
	good := exported(t, "special", "hosted")
	for n := range len(good) - 4 {
		if _, err := jaxfile.Read(good[:n]); err == nil {
			t.Fatalf("the first %d bytes of %d were accepted", n, len(good))
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"refactor", "hosted", "unused", "everywhere"} {
		f.Add(exported(f, "special", name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		defer fuzzkit.Bound(t, 256<<20)()
		_, err := jaxfile.Read(file)
		fuzzkit.Explains(t, err)
	})
}

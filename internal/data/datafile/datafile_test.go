package datafile_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/data/datafile"
	"github.com/aotc/aotc/internal/data/npyfile"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func leaf(name, typ string) export.Tree {
	return export.Tree{Name: name, Type: must(ir.ParseType(typ))}
}

func scalar(t ir.DType, text string) interp.Array {
	return interp.Array{DType: t, Data: []ir.Scalar{must(t.Parse(text))}}
}

func write(t *testing.T, name string, data []byte) {
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// read returns the arguments, or the error, for values that are name=FILE or FILE.
func read(params []export.Tree, values ...string) string {
	given := datafile.Given{Named: map[string]datafile.Source{}}
	for _, value := range values {
		name, file, named := strings.Cut(value, "=")
		if !named {
			file = name
		}
		s, err := datafile.Open(file, func(string) {})
		switch {
		case err != nil:
			return err.Error()
		case named:
			given.Named[name] = s
		default:
			given.Shared = append(given.Shared, s)
		}
	}
	arrays, err := given.Arguments(params)
	if err != nil {
		return err.Error()
	}
	return strings.Join(ir.Map(arrays, func(a interp.Array) string { return fmt.Sprint(a.Shape, ir.Map(a.Data, a.DType.Format)) }), " ")
}

func TestConversionsAreExactOrFloatToFloat(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		from           ir.DType
		text, to, want string // want is empty for a refusal
	}{
		{ir.F64, "0.1", "f32", "0.1"}, {ir.F64, "1e300", "f32", ""}, {ir.F64, "-Inf", "f32", "-Inf"}, {ir.F32, "NaN", "f64", "NaN"},
		{ir.F64, "3", "i32", "3"}, {ir.F64, "3.5", "i32", ""}, {ir.F64, "NaN", "i64", ""}, {ir.F64, "Inf", "u64", ""}, {ir.F64, "NaN", "bool", ""},
		{ir.F64, "9223372036854775808", "i64", ""}, {ir.F64, "9223372036854775808", "u64", "9223372036854775808"},
		{ir.I64, "16777217", "f32", ""}, {ir.I64, "16777217", "f64", "1.6777217e+07"}, {ir.I64, "9007199254740993", "f64", ""},
		{ir.I64, "9007199254740993", "u64", "9007199254740993"}, {ir.I64, "-9007199254740993", "u64", ""}, {ir.I64, "-1", "u32", ""},
		{ir.I64, "2147483648", "i32", ""}, {ir.U64, "18446744073709551615", "i64", ""}, {ir.U64, "18446744073709551615", "f64", ""},
		{ir.Bool, "true", "f32", "1"}, {ir.I32, "1", "bool", "true"}, {ir.I32, "2", "bool", ""},
	} {
		write(t, "a.npy", npyfile.Encode(scalar(c.from, c.text)))
		got := read([]export.Tree{leaf("x", c.to)}, "x=a.npy")
		if c.want == "" && !strings.Contains(got, "is not a value of type "+c.to) || c.want != "" && got != "[] ["+c.want+"]" {
			t.Errorf("%s %s as %s: got %s, want %q", c.from, c.text, c.to, got, c.want)
		}
	}
}

func TestMembersAndColumns(t *testing.T) {
	pickled := must(os.ReadFile("../../../testdata/weights/pickled.npz"))
	t.Chdir(t.TempDir())
	write(t, "pickled.npz", pickled)
	for file, members := range map[string]string{
		"all.npz": "x p.W p.L[0] n other", "own.npz": "L/0 W", "one.npz": "arr_0", "grad.npz": "g.W g.L.0", "long.npz": "p.W p.L[0] p.L[1]",
		"keystr.npz": "['p']['l'][0] ['p']['w'] ['P']", "flax.npz": "params/dense/w x", "twice.npz": "w W l.0",
	} {
		names := strings.Fields(members)
		values := ir.Map(ir.Range(1, len(names)+1), func(i int) interp.Array { return scalar(ir.I64, fmt.Sprint(i)) })
		write(t, file, must(npyfile.EncodeArchive(names, values)))
	}
	write(t, "t.csv", []byte("who;V;W;ok\nann;1,5;2;TRUE\nbo;3;4;0\n"))
	write(t, "all.json", []byte(`{"x": 7, "v": [8], "n": 4000000000}`))
	write(t, "python.json", []byte("[1,\n-Infinity]"))
	write(t, "piped", []byte("1\n2\n"))
	x, v, m := leaf("x", "f32"), leaf("v", "f64[k]"), leaf("m", "f64[k,d]")
	n := export.Tree{Name: "n", Form: export.Dim, Type: must(ir.ParseType("i64[n]"))}
	p := export.Tree{Name: "p", Form: export.Struct, Children: []export.Tree{
		leaf("W", "f64"), {Name: "L", Form: export.Slice, Children: []export.Tree{leaf("", "i32")}},
	}}
	data := export.Tree{Name: "data", Form: export.Struct, Children: []export.Tree{leaf("W", "i32[k]"), leaf("OK", "bool[k]")}}
	variables := export.Tree{Name: "params", Form: export.Struct, Children: []export.Tree{{Name: "Params", Form: export.Struct, Children: []export.Tree{
		{Name: "Dense", Form: export.Struct, Children: []export.Tree{leaf("W", "f32")}},
	}}}}
	write(t, "none.safetensors", []byte("\x02\x00\x00\x00\x00\x00\x00\x00{}"))
	write(t, "pointer.npz", []byte("version https://git-lfs.github.com/spec/v1\n"))
	type params = []export.Tree
	for _, c := range []struct {
		params       params
		values, want string
	}{
		{params{x, p, n}, "all.npz", "[] [1] [] [2] [] [3] [4] []"},
		{params{x, p}, "all.npz p=own.npz", "[] [1] [] [2] [] [1]"},
		{params{x, p}, "x=one.npz p=all.npz", "[] [1] [] [2] [] [3]"},
		{params{x, p}, "x=all.npz:other p=grad.npz:g", "[] [5] [] [1] [] [2]"},
		{params{p}, "keystr.npz", "[] [2] [] [1]"},
		{params{variables, x}, "flax.npz", "[] [1] [] [2]"},
		{params{variables}, "params=flax.npz", "[] [1]"},
		{params{p}, "p=grad.npz", "pick those under g by adding :g to the file's name"},
		{params{p}, "p=pickled.npz", "member Dense_0: its elements are Python objects"},
		{params{p}, "p=twice.npz", "the members W and w would both fill p.W"},
		{params{x}, "x=none.safetensors", "it has no members"},
		{params{x}, "x=pointer.npz", "Git LFS pointer"},
		{params{x}, "x=own.npz", "it has no x\n\tits members are: L/0, W"},
		{params{p}, "p=long.npz", "p has no place for the member p.L[1]"},
		{params{p}, "p=grad.npz", "it has no W"},
		{params{v}, "v=one.npz", "it has shape [], but v is f64[k]"},
		{params{x}, "one.npz", "one.npz names no parameter: it has arr_0"},
		{params{x}, "all.npz all.json", "x is in both all.npz and all.json"},
		{params{x, v}, "all.json", "[] [7] [1] [8]"},
		{params{x}, "x=all.json:x", "[] [7]"},
		{params{n, leaf("v", "f64[n*n]")}, "all.json", "does not fit in 64 bits"},
		{params{v}, "v=python.json", `"-Infinity" in quotes`},
		{params{x, m}, "all.json", "m has no value"},
		{params{v}, "v=t.csv", "[2] [1.5 3]"},
		{params{v}, "v=piped", "[2] [1 2]"},
		{params{v, data}, "t.csv", "[2] [1.5 3] [2] [2 4] [2] [true false]"},
		{params{m}, "m=t.csv:W,V", "[2 2] [2 1.5 4 3]"},
		{params{m}, "m=t.csv", `line 2: "ann" in column "who" is not a number`},
		{params{x}, "x=t.csv:W", "it has 2 numbers, but x is one"},
		{params{leaf("u", "f64[k]")}, "u=t.csv", "its columns are: who, V, W, ok"},
		{params{leaf("v", "i32[k]")}, "v=t.csv", "line 2: 1.5 is not a value of type i32"},
		{params{leaf("w", "bool[k]")}, "w=t.csv", "line 2: 2 is not a value of type bool"},
	} {
		if got := read(c.params, strings.Fields(c.values)...); got != c.want && (c.want[0] == '[' || !strings.Contains(got, c.want)) {
			t.Errorf("%s: got %s\nwant %s", c.values, got, c.want)
		}
	}
}

func TestOutputFollowsALink(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "real.csv", nil)
	if err := os.Symlink("real.csv", "link.csv"); err != nil {
		t.Fatal(err)
	}
	err := datafile.Output("link.csv").Write([]export.Tree{leaf("y", "f32")}, []interp.Array{scalar(ir.F32, "2")})
	if got := string(must(os.ReadFile("real.csv"))); err != nil || got != "2.0\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

package aotc_test

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var record = flag.Bool("record", false, "add what is new to "+apiFile)

// apiFile has a line for each thing that programs may rely on. Lines are only ever added.
const apiFile = "testdata/api.txt"

func TestTheAPIKeepsItsPromises(t *testing.T) {
	watchSources(t)
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedTypes}, "./frontend/...", "./runtime/...")
	data, readErr := os.ReadFile(apiFile)
	if err != nil || readErr != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal(err, readErr)
	}
	var now []string
	for _, p := range loaded {
		if !strings.Contains(p.PkgPath, "/internal/") {
			now = append(now, features(p.Types)...)
		}
	}
	recorded := slices.Collect(strings.Lines(string(data)))
	for _, line := range recorded {
		if !slices.Contains(now, line) {
			t.Errorf("this has changed or gone, which breaks programs:\n%s", line)
		}
	}
	for _, line := range now {
		if slices.Contains(recorded, line) {
			continue
		}
		if recorded = append(recorded, line); !*record {
			t.Errorf("this is new; if it is to be kept for good, run go test . -record\n%s", line)
		}
	}
	if slices.Sort(recorded); *record {
		if err := os.WriteFile(apiFile, []byte(strings.Join(recorded, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func features(p *types.Package) (lines []string) {
	add := func(format string, args ...any) {
		lines = append(lines, strings.TrimPrefix(p.Path(), module)+": "+fmt.Sprintf(format, args...)+"\n")
	}
	for _, name := range p.Scope().Names() {
		if object := p.Scope().Lookup(name); object.Exported() {
			switch object := object.(type) {
			case *types.Const:
				add("const %s %s = %s", name, spell(object.Type()), object.Val().ExactString())
			case *types.TypeName:
				typeFeatures(object, add)
			default:
				add("%s %s", name, spell(object.Type()))
			}
		}
	}
	return lines
}

// typeFeatures gives a struct a line for each field, so that it may gain more. An interface
// has one line, as one more method would break those who implement it.
func typeFeatures(object *types.TypeName, add func(string, ...any)) {
	name, t := object.Name(), types.Unalias(object.Type())
	named, ok := t.(*types.Named)
	if !ok {
		add("type %s = %s", spell(object.Type()), spell(t))
		return
	}
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		add("type %s %s", spell(t), spell(t.Underlying()))
	} else {
		add("type %s struct", spell(t))
		for field := range s.Fields() {
			if field.Exported() {
				add("field %s.%s %s", name, field.Name(), spell(field.Type()))
			}
		}
		if types.Comparable(t) {
			add("type %s is comparable", name)
		}
	}
	for method := range named.Methods() {
		if _, pointer := method.Signature().Recv().Type().(*types.Pointer); method.Exported() {
			add("method %s%s.%s %s", map[bool]string{true: "*"}[pointer], name, method.Name(), spell(method.Type()))
		}
	}
}

// publicNames has the internal packages whose types package native offers.
var publicNames = strings.NewReplacer("engine", "native", "printout", "native")

// spell leaves out the names of a function's parameters, and calls internal types by their public names.
func spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		var text strings.Builder
		text.WriteString("func")
		for p := range f.TypeParams().TypeParams() {
			fmt.Fprintf(&text, "[%s %s]", p, spell(p.Constraint()))
		}
		for _, tuple := range []*types.Tuple{f.Params(), f.Results()} {
			var list []string
			for v := range tuple.Variables() {
				list = append(list, spell(v.Type()))
			}
			if f.Variadic() && tuple == f.Params() {
				list[len(list)-1] = "..." + list[len(list)-1][len("[]"):]
			}
			text.WriteString("(" + strings.Join(list, ", ") + ")")
		}
		return strings.TrimSuffix(text.String(), "()")
	}
	if i, ok := t.(*types.Interface); ok && i.NumMethods() > 0 && i.IsMethodSet() {
		var methods []string
		for method := range i.Methods() {
			methods = append(methods, method.Name()+strings.TrimPrefix(spell(method.Type()), "func"))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	return types.TypeString(t, func(p *types.Package) string { return publicNames.Replace(p.Name()) })
}

package gopkg

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/runtime/native"
)

var opNames = [...]string{"Bound", "Number", "Add", "Mul", "Div", "Min", "Max", "Computed"}

// programs writes the runtime's tables.
func (p *Package) programs(data *codegen.DataFile) []byte {
	var t text
	t.line("%s\npackage %s\n", Header, p.Name)
	runtime := "native"
	if p.CUDA {
		runtime = "cuda"
		t.line("import (\n%q\n%q\n%q\n)\n", runtimePath+"cuda", runtimePath+"cuda/plan", runtimePath+"native")
	} else {
		t.line("import %q\n", runtimePath+"native")
	}
	if data != nil {
		t.line("import _ \"embed\"\n")
	}
	t.line("// If this does not compile, the aotc module in go.mod is older than the aotc that")
	t.line("// generated this package. Update it: go get github.com/aotc/aotc@latest\nconst _ = %s\n", p.format(data))
	if data != nil {
		p.embedData(&t, data)
	}
	for i, e := range p.Exports {
		tables := p.tables(e) + dataFields(data, e)
		t.line("var %s = &%s.Program{", ProgramName(e), runtime)
		if p.CUDA {
			t.line("Interface: &native.Program{\nName: %q,\n%s},\n%s}\n", e.Name, tables, gpuFields(e, &p.GPU[i]))
		} else {
			t.line("Name: %q,\n%s%s}\n", e.Name, p.cpuFields(i), tables)
		}
	}
	return t.bytes()
}

// format returns the constant that only a runtime new enough for the package declares.
func (p *Package) format(data *codegen.DataFile) string {
	switch computes := slices.ContainsFunc(p.Exports, (*export.Export).HasComputedSizes); {
	case computes && p.CUDA:
		return "cuda.Version5"
	case computes:
		return "native.Version5"
	case p.CUDA:
		return "cuda.Version4"
	case slices.ContainsFunc(p.Exports, func(e *export.Export) bool { return len(e.Prints) > 0 }):
		return "native.Version3"
	case data != nil:
		return "native.Version2"
	}
	return "native.Version1"
}

// tables returns the fields of a native.Program that are the same for every target.
func (p *Package) tables(e *export.Export) string {
	var t text
	d := codegen.Describe(e)
	if p.MemoryLimit > 0 {
		t.line("MemoryLimit: %d,", p.MemoryLimit)
	}
	t.WriteString(field("Sizes", "native.Size", d.Sizes, func(s native.Size) string {
		return fmt.Sprintf("Text: %q, Op: native.%s, X: %d, Y: %d", s.Text, opNames[s.Op], s.X, s.Y)
	}))
	t.WriteString(arrays("Params", d.Params) + arrays("Results", d.Results))
	t.WriteString(field("Requires", "native.Requirement", d.Requires, func(r native.Requirement) string {
		return fmt.Sprintf("Size: %d, Message: %q", r.Size, r.Message)
	}))
	t.WriteString(field("Callbacks", "native.Callback", d.Callbacks, func(c native.Callback) string {
		return fmt.Sprintf("\nName: %q,\n%s%s", c.Name, arrays("In", c.In), arrays("Out", c.Out))
	}))
	t.WriteString(field("Failures", "native.Failure", d.Failures, func(f native.Failure) string {
		return fmt.Sprintf("Message: %q, Values: %d", f.Message, f.Values)
	}))
	t.WriteString(field("Prints", "[]native.Piece", d.Prints, func(pieces []native.Piece) string { return commas(ir.Map(pieces, piece)) }))
	return t.String()
}

func piece(p native.Piece) string {
	if p.DType == "" {
		return fmt.Sprintf("{Text: %q}", p.Text)
	}
	return fmt.Sprintf("{Text: %q, DType: %q, Rank: %d}", p.Text, p.DType, p.Rank)
}

// field returns a field that is a slice of structs, or nothing if it is empty.
func field[T any](name, typ string, items []T, fields func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	var t text
	t.line("%s: []%s{", name, typ)
	for _, item := range items {
		t.line("{%s},", fields(item))
	}
	t.line("},")
	return t.String()
}

func arrays(name string, list []native.Array) string {
	return field(name, "native.Array", list, func(a native.Array) string {
		fields := fmt.Sprintf("Name: %q, Bytes: %d", a.Name, a.Bytes)
		if len(a.Shape) > 0 {
			fields += ", Shape: []int{" + commas(ir.Map(a.Shape, strconv.Itoa)) + "}"
		}
		return fields
	})
}

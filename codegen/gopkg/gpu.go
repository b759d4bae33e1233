package gopkg

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// load writes the function that puts a package's code on a GPU.
func (w *writer) load(exports []*export.Export) {
	w.declare("Load", "the function that loads the code")
	programs := ir.Map(exports, ProgramName)
	w.line("// Load puts the package's code on a GPU. The module serves any number of calls,")
	w.line("// until it or the device is closed.")
	w.line("func Load(device *%s.Device) (*%[1]s.Module, error) {\nreturn %[1]s.Load(device, %s)\n}\n", w.use(runtimePath+"cuda"), commas(programs))
}

// gpuForms writes a call on the host's arrays, and one on the device's.
func (w *writer) gpuForms() {
	e := w.export
	onHost, onDevice := e.Name+"Call", e.Name+"DeviceCall"
	w.claim(onHost, onDevice, ProgramName(e), private(e, "PTX"), private(e, "Cubins"))

	f := w.function(w.own("module"))
	f.line("// %s runs %s on a GPU, copying its arguments there and its results back.\n//", onHost, e.Name)
	f.describe(e.Name + " is the compiled function of that name.")
	f.line("//\n// The call owns its results and scratch memory, and keeps to the device of its first Run.")
	f.gpuForm(onHost)

	w.onDevice = true
	f = w.function(w.own("module"))
	f.line("// %s is [%s] on arrays that stay on the GPU. The arrays among", onDevice, onHost)
	f.line("// its results belong to it, and each Run that succeeds gives them new elements.")
	f.gpuForm(onDevice)
	w.onDevice = false
}

func (f *function) gpuForm(name string) {
	f.reusableForm(name, f.use(runtimePath+"cuda"))
	f.line("// Close frees the call's memory on the GPU. It cannot run again.")
	f.line("func (%s *%s) Close() error { return %[1]s.call.Close() }\n", f.c, name)
}

func (f *function) runOnGPU(serve string) string {
	method := "Run"
	if f.onDevice {
		method = "RunOnDevice"
	}
	return fmt.Sprintf("%s.call.%s(ctx, %s, %s, %s)", f.c, method, f.module, f.call, serve)
}

var stepNames = map[plan.Op]string{
	plan.Const: "Const", plan.Word: "Word", plan.Move: "Move", plan.Add: "Add", plan.Sub: "Sub",
	plan.Mul: "Mul", plan.Div: "Div", plan.Rem: "Rem", plan.Min: "Min", plan.Max: "Max",
	plan.And: "And", plan.Or: "Or", plan.Xor: "Xor", plan.Shl: "Shl", plan.Shr: "Shr",
	plan.Eq: "Eq", plan.Ne: "Ne", plan.Lt: "Lt", plan.Le: "Le", plan.Select: "Select",
	plan.ToFloat: "ToFloat", plan.FloatAdd: "FloatAdd", plan.FloatMul: "FloatMul", plan.FloatAbs: "FloatAbs", plan.FloatLt: "FloatLt",
	plan.FloatLe: "FloatLe", plan.Jump: "Jump", plan.JumpUnless: "JumpUnless", plan.Poll: "Poll", plan.Alloc: "Alloc",
	plan.Release: "Release", plan.Run: "Run", plan.Fetch: "Fetch", plan.TooLarge: "TooLarge", plan.Callback: "Callback",
	plan.Record: "Record", plan.Recorded: "Recorded", plan.Replay: "Replay", plan.Forget: "Forget", plan.Print: "Print",
	plan.Processors: "Processors", plan.Mailbox: "Mailbox", plan.Place: "Place", plan.Announce: "Announce",
}

// gpuFields returns the fields of a cuda.Program, but for its Interface.
func gpuFields(e *export.Export, p *cuda.Program) string {
	var t text
	t.line("PTX: %s,", private(e, "PTX"))
	if len(p.Cubins) > 0 {
		t.line("Cubins: %s,", private(e, "Cubins"))
	}
	t.line("Plan: plan.Plan{\nRegisters: %d,\nGlobals: %d,", p.Plan.Registers, p.Plan.Globals)
	t.WriteString(field("Kernels", "plan.Kernel", p.Plan.Kernels, func(k plan.Kernel) string {
		return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%#v", k), "plan.Kernel{"), "}")
	}))
	t.WriteString(field("Steps", "plan.Step", p.Plan.Steps, stepFields))
	t.line("},")
	return t.String()
}

func stepFields(s plan.Step) string {
	fields := "Op: plan." + stepNames[s.Op]
	if s.To != 0 {
		fields += fmt.Sprint(", To: ", s.To)
	}
	if s.N != 0 {
		fields += fmt.Sprint(", N: ", s.N)
	}
	if len(s.Args) > 0 {
		fields += ", Args: []int32{" + commas(ir.Map(s.Args, func(r int32) string { return strconv.Itoa(int(r)) })) + "}"
	}
	return fields
}

// images writes each export's PTX and cubins.
func (p *Package) images() []byte {
	var t text
	t.line("%s\npackage %s", Header, p.Name)
	if len(p.GPU[0].Cubins) > 0 {
		t.line("\nimport %q", runtimePath+"cuda")
	}
	for i, e := range p.Exports {
		t.line("\nconst %s = `%s`", private(e, "PTX"), p.GPU[i].PTX)
		if len(p.GPU[i].Cubins) == 0 {
			continue
		}
		t.line("\nvar %s = []cuda.Cubin{", private(e, "Cubins"))
		for _, cubin := range p.GPU[i].Cubins {
			t.line("{SM: %d, Image: %+q},", cubin.SM, cubin.Image)
		}
		t.line("}")
	}
	return t.bytes()
}

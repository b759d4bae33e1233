// Package jaxfile reads what JAX's Exported.serialize writes: a function's signature, its StableHLO module, and
// those of its derivatives. It is part of the compiler and is not offered to programs.
package jaxfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// A Function is one that JAX has exported.
type Function struct {
	Name string
	// Params has the positional parameters, and then those given by keyword.
	Params []*Tree
	Result *Tree
	// In and Out are the leaves of Params and of Result, in order.
	In, Out []Leaf

	// Module's function main takes the leaves of In that Kept lists, since JAX may drop those that are unused.
	Module *mlir.Module
	Kept   []int
	// Platform is what main takes before those, to choose the CPU's code. It is -1 if there is no other.
	Platform int

	// VJP, if the file has it, takes In and a cotangent for each of Out, and gives one for each of In.
	VJP *Function
}

// Limits on a file. Package mlir has those on each module in it.
const (
	// MaxBytes is the most that a flatbuffer can hold.
	MaxBytes       = 1<<31 - 1
	maxDescription = 16 << 20 // bytes of the lists and names in its signatures: enough for 100,000 leaves
	maxTreeDepth   = 64
	maxOrder       = 8 // of derivatives. Each is some times the size of the last
)

// oldest is the StableHLO that JAX 0.9.0 writes.
var oldest = mlir.Version{Major: 1, Minor: 13}

// What JAX 0.9 to 0.10 write, or can be told to.
const (
	newestSchema                       = 11
	oldestConvention, newestConvention = 9, 10
)

const (
	exportAgain = "export the function again, and write the bytes of jax.export.export(jax.jit(f))(*specs).serialize() to a file opened with \"wb\""
	copyAgain   = "copy the file again, as binary, or export the function again"
	newerAotc   = "use a newer aotc, or export with JAX 0.9 or 0.10"
)

func refuse(remedy, format string, args ...any) {
	panic(&ir.Error{Message: fmt.Sprintf(format, args...), Remedy: remedy})
}

// The fields of the table Exported.
const (
	schemaField      field = 0
	nameField        field = 1
	inTreeField      field = 2
	inTypesField     field = 3
	outTreeField     field = 4
	outTypesField    field = 5
	platformsField   field = 9
	effectsField     field = 10
	moduleField      field = 13
	conventionField  field = 14
	keptField        field = 15
	vjpField         field = 17
	devicesField     field = 18
	sharedTypesField field = 19
	inIndicesField   field = 22
	outIndicesField  field = 23
)

// Read parses a file. The result refers to the bytes, so they must not change. An error
// is an *ir.Error, whose message calls the file "it".
func Read(file []byte) (f *Function, err error) {
	defer ir.Catch(&err)
	refuseOtherKinds(file)
	b := &buffer{file, maxDescription}
	f = readFunction(table{b, b.follow(0)}, 0)
	f.nameTrees()
	return f, nil
}

func readFunction(t table, order int) *Function {
	if order > maxOrder {
		refuse("export with a lower vjp_order", "it has derivatives beyond order %d", maxOrder)
	}
	f := &Function{Module: readModule(t), Name: t.text(nameField), Kept: t.numbers(keptField, 2), Platform: platform(t)}
	if devices := t.number(devicesField, 4); devices > 1 {
		refuse("export the function without shardings", "it was exported for %d devices", devices)
	}
	if len(t.tables(effectsField)) > 0 {
		refuse("take out jax.debug.print and the like; for a callback, use jax.ffi.ffi_call(\"aotc.NAME\", ...)", "it has ordered effects")
	}
	f.In, f.Out = readLeaves(t, inTypesField, inIndicesField), readLeaves(t, outTypesField, outIndicesField)
	f.Params, f.Result = parameters(readTree(t.table(inTreeField), f.In)), readTree(t.table(outTreeField), f.Out)
	if t.has(vjpField) {
		f.VJP = readFunction(t.table(vjpField), order+1)
	}
	f.check()
	return f
}

// readModule checks the versions first, since whatever else is wrong with such a file follows from them.
func readModule(t table) *mlir.Module {
	schema, convention, bytecode := t.number(schemaField, 2), t.number(conventionField, 2), t.blob(moduleField)
	if len(bytecode) == 0 {
		refuse(exportAgain, "it is damaged, or is not a function that JAX has exported: it has no module")
	}
	version, err := mlir.VersionOf(bytecode)
	switch {
	case err != nil:
		refuse(copyAgain, "%v", err)
	case mlir.Newest.Before(version):
		refuse(newerAotc, "it is from a newer JAX than this aotc knows: its StableHLO is %s, and the last known is %s", version, mlir.Newest)
	case schema > newestSchema || convention > newestConvention:
		refuse(newerAotc, "it is from a newer JAX than this aotc knows: its format has version %d, and its calling convention %d", schema, convention)
	case version.Before(oldest) || convention < oldestConvention:
		refuse("export it again with JAX 0.9 or later", "it is from a JAX older than 0.9: its StableHLO is %s, and its calling convention %d", version, convention)
	}
	module, err := mlir.Read(bytecode)
	if errors.Is(err, mlir.ErrTooLarge) {
		refuse("a Python loop is unrolled: use lax.scan or lax.fori_loop", "%v", err)
	} else if err != nil {
		refuse(copyAgain, "%v", err)
	}
	return module
}

func platform(t table) int {
	platforms := t.texts(platformsField)
	cpu := slices.Index(platforms, "cpu")
	switch {
	case cpu < 0:
		refuse(`give jax.export.export the argument platforms=["cpu"]; aotc makes code for a GPU from that too`,
			"it was exported for %.100q, and not for the CPU", strings.Join(platforms, ", "))
	case len(platforms) == 1:
		return -1
	}
	return cpu
}

// check makes sure that the parts of f agree in their numbers.
func (f *Function) check() {
	main, params := f.Module.Funcs["main"].Regions[0], len(f.Kept)
	if f.Platform >= 0 {
		params++
	}
	if len(main.Params) != params || len(main.Results) != len(f.Out) || slices.ContainsFunc(f.Kept, func(i int) bool { return i >= len(f.In) }) {
		refuse(copyAgain, "it is damaged: its module does not have the arguments and results that it lists")
	}
	if f.VJP != nil && (len(f.VJP.In) != len(f.In)+len(f.Out) || len(f.VJP.Out) != len(f.In)) {
		refuse(copyAgain, "it is damaged: its VJP does not have the arguments and results of one")
	}
}

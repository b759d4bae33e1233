package command

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/ptx/launches"
)

func typed(trees ...export.Tree) string {
	return strings.Join(ir.Map(export.Leaves(trees...), func(leaf export.Tree) string {
		if leaf.Form == export.Dim {
			return leaf.Name + ":size"
		}
		return leaf.Name + ":" + leaf.Type.String()
	}), ", ")
}

// summary is what aotc show prints when it is given no stage.
func (s Show) summary(e *export.Export) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "%s(%s) -> (%s)\n", e.Name, typed(e.Params...), typed(e.Results...))
	noteComputed := func(indent string, trees ...export.Tree) {
		if names := e.ComputedNames(trees...); len(names) > 0 {
			fmt.Fprintf(&text, "%scomputed by the call: %s\n", indent, strings.Join(names, ", "))
		}
	}
	noteComputed("  ", e.Results...)
	for _, c := range e.Callbacks {
		fmt.Fprintf(&text, "  callback %s(%s) -> (%s)\n", c.Name, typed(c.In), typed(c.Out))
		noteComputed("    ", c.In, c.Out)
	}
	for _, c := range e.Constants {
		fmt.Fprintf(&text, "  constant %s%s: %d bytes of data, hash %x\n", c.Type, at(c.Pos), len(c.Bytes), c.Digest[:8])
	}
	for _, r := range e.Requires {
		fmt.Fprintf(&text, "  checked on entry: %s\n", r.Message)
	}
	funcs, err := e.Funcs()
	if err == nil && s.forProcessor() {
		err = writeProcessor(&text, funcs)
	}
	if err == nil && s.forGPU() {
		err = writeGPU(&text, e, funcs)
	}
	return text.String(), err
}

func writeGPU(text *strings.Builder, e *export.Export, funcs []*ir.Func) error {
	fused, err := passes.GPU.Fuse(funcs)
	if err != nil {
		return err
	}
	program, err := fused.LowerForGPU()
	if err != nil {
		return err
	}
	report, err := launches.Describe(e, program)
	text.WriteString(" on a GPU, with SMs multiprocessors:\n" + report)
	return err
}

func writeProcessor(text *strings.Builder, traced []*ir.Func) error {
	funcs, err := passes.CPU.Fuse(traced)
	if err != nil {
		return err
	}
	for _, f := range funcs {
		program, err := passes.Fused{f}.Lower(shownVariant().Registers)
		if err != nil {
			return err
		}
		if len(funcs) > 1 {
			fmt.Fprintf(text, " for %s:\n", cmp.Or(f.Case.String(), "other sizes"))
		}
		writePlan(text, program)
	}
	return nil
}

func at(pos ir.Pos) string {
	if pos.File == "" {
		return ""
	}
	return fmt.Sprintf(" at %s:%d", filepath.Base(pos.File), pos.Line)
}

func writePlan(text *strings.Builder, p *loop.Program) {
	// The formula for a number of runs is long, so it is given once and named.
	var names []string
	for _, t := range p.Tiles {
		fmt.Fprintf(text, "  tiles%s along %s: max%s = %s", at(t.Pos), t.Axis, t.Length, t.Width)
		if _, static := t.Runs.Static(); !static {
			names = append(names, t.Runs.String(), "runs"+t.Length)
			fmt.Fprintf(text, ", and runs%s = %s", t.Length, strings.ReplaceAll(t.Runs.String(), t.Width.String(), "max"+t.Length))
		}
		text.WriteString("\n")
	}
	short := strings.NewReplacer(names...).Replace
	if len(p.Scratch) == 0 {
		text.WriteString("  scratch: none\n")
	}
	said := map[string]bool{} // many kernels need the same
	for _, s := range p.Scratch {
		if line := fmt.Sprintf("  scratch for %s: %s bytes\n", s.For, short(s.Bytes.String())); !said[line] {
			said[line] = true
			text.WriteString(line)
		}
	}
	for _, k := range p.Kernels {
		how := fmt.Sprintf("%d lanes", k.Lanes)
		if k.Lanes == 1 {
			how = "not vectorised"
		}
		if k.Parallel {
			how += ", threads if large"
		}
		if k.Slow != "" {
			how += ": " + k.Slow
		}
		fmt.Fprintf(text, "  kernel%s over %s (%s): %s\n", at(k.Pos), short(k.Shape.String()), k.What, how)
	}
}

package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes"
)

// Show is the command aotc show.
type Show struct {
	Streams
	Package, Func string
	Stage         string // empty for a summary
}

// Stages returns the stages that Show can print, in order.
func Stages() []string {
	return append(ir.Map(passes.Stages(), func(s passes.Stage) string { return string(s) }), "kernel", "loop", "llvm", "go", "ptx")
}

// Run describes the exports. It needs no LLVM.
func (s Show) Run(ctx context.Context) error {
	if s.Stage != "" {
		if err := oneOf("stage", s.Stage, Stages()...); err != nil {
			return err
		}
	}
	_, exports, err := s.traceOne(ctx, s.Package, s.Func)
	if err != nil {
		return err
	}
	var texts []string
	for _, e := range exports {
		text, err := s.describe(e)
		if err != nil {
			return compile.Blame(e, err)
		}
		if s.Stage != "" && len(exports) > 1 {
			text = s.commentMark() + e.Name + "\n" + text
		}
		texts = append(texts, text)
	}
	_, err = io.WriteString(s.Out, strings.Join(texts, "\n"))
	return err
}

func (s Show) commentMark() string {
	if s.Stage == "ptx" || s.Stage == "go" {
		return "// "
	}
	return "; "
}

func (s Show) describe(e *export.Export) (string, error) {
	if s.Stage == "ptx" {
		module, err := compile.PTX(e)
		if err != nil {
			return "", err
		}
		return module.Text, nil
	}
	stage, early := passes.Scheduled, slices.Contains(passes.Stages(), passes.Stage(s.Stage))
	if early {
		stage = passes.Stage(s.Stage)
	}
	funcs, err := e.Funcs()
	if err == nil {
		funcs, err = passes.CPU.RunAll(funcs, stage)
	}
	switch {
	case err != nil:
		return "", err
	case early:
		return strings.Join(ir.Map(funcs, (*ir.Func).String), ""), nil
	}
	fused, err := passes.Fuse(funcs)
	if err != nil {
		return "", err
	}
	return s.describeFused(e, fused)
}

func (s Show) describeFused(e *export.Export, fused passes.Fused) (string, error) {
	switch s.Stage {
	case "":
		return summary(e, fused)
	case "kernel":
		return strings.Join(ir.Map(fused, (*kernel.Func).String), ""), nil
	case "go":
		return printed(compile.Go(fused))
	}
	program, err := fused.Lower(shownVariant().Registers)
	if err != nil || s.Stage == "loop" {
		return printed(program, err)
	}
	return printed(shownVariant().IR(program, nil))
}

func printed(x fmt.Stringer, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return x.String(), nil
}

// shownVariant is the instruction set whose code is shown: AVX-512, where a vector is one register.
func shownVariant() codegen.Variant { return codegen.Variants(codegen.AMD64)[1] }

func typed(trees ...export.Tree) string {
	return strings.Join(ir.Map(export.Leaves(trees...), func(leaf export.Tree) string {
		if leaf.Form == export.Dim {
			return leaf.Name + ":size"
		}
		return leaf.Name + ":" + leaf.Type.String()
	}), ", ")
}

func summary(e *export.Export, funcs passes.Fused) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "%s(%s) -> (%s)\n", e.Name, typed(e.Params...), typed(e.Results...))
	for _, c := range e.Callbacks {
		fmt.Fprintf(&text, "  callback %s(%s) -> (%s)\n", c.Name, typed(c.In), typed(c.Out))
	}
	for _, c := range e.Constants {
		fmt.Fprintf(&text, "  constant %s%s: %d bytes of data, hash %x\n", c.Type, at(c.Pos), len(c.Bytes), c.Digest[:8])
	}
	for _, r := range e.Requires {
		fmt.Fprintf(&text, "  checked on entry: %s\n", r.Message)
	}
	for _, f := range funcs {
		program, err := passes.Fused{f}.Lower(shownVariant().Registers)
		if err != nil {
			return "", err
		}
		if len(funcs) > 1 {
			fmt.Fprintf(&text, " for %s:\n", cmp.Or(f.Case.String(), "other sizes"))
		}
		writePlan(&text, program)
	}
	return text.String(), nil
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

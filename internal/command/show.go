package command

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes"
)

// Show is the command aotc show.
type Show struct {
	Streams
	Package, Func string
	Stage         string   // empty for a summary
	Targets       []string // if there are none, a summary is for those of the settings, and a stage for a processor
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
	if err := s.checkTargets(); err != nil {
		return err
	}
	p, exports, err := s.traceOne(ctx, s.Package, s.Func)
	if err != nil {
		return err
	}
	if s.Stage == "" && len(s.Targets) == 0 {
		c, err := config.Load(p.Dir)
		if err != nil {
			return err
		}
		s.Targets = c.Targets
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

func (s Show) forGPU() bool { return slices.Contains(s.Targets, config.CUDA) }

func (s Show) forProcessor() bool {
	return slices.ContainsFunc(s.Targets, func(target string) bool { return target != config.CUDA })
}

func (s Show) checkTargets() error {
	for _, target := range s.Targets {
		if err := oneOf("target", target, BuildTargets()...); err != nil {
			return err
		}
	}
	switch {
	case s.Stage != "" && s.forGPU() && s.forProcessor():
		return UsageError("a GPU and a processor have different stages; give --stage one target")
	case s.forGPU() && (s.Stage == "llvm" || s.Stage == "go"), s.forProcessor() && s.Stage == "ptx":
		return UsageError(fmt.Sprintf("the target %s has no stage %s", s.Targets[0], s.Stage))
	}
	return nil
}

func (s Show) commentMark() string {
	if s.Stage == "ptx" || s.Stage == "go" {
		return "// "
	}
	return "; "
}

func (s Show) describe(e *export.Export) (string, error) {
	switch s.Stage {
	case "":
		return s.summary(e)
	case "ptx":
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
	target := passes.CPU
	if s.forGPU() {
		target = passes.GPU
	}
	funcs, err := e.Funcs()
	if err == nil {
		funcs, err = target.RunAll(funcs, stage)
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
	return s.describeFused(fused)
}

func (s Show) describeFused(fused passes.Fused) (string, error) {
	switch s.Stage {
	case "kernel":
		return strings.Join(ir.Map(fused, (*kernel.Func).String), ""), nil
	case "go":
		return printed(compile.Go(fused))
	}
	if s.forGPU() {
		return printed(fused.LowerForGPU())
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

package gpucheck

import (
	"context"
	"fmt"
	"strings"

	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

// A program is one to check.
type program struct {
	name  string
	trace func() (*export.Export, error)
	args  func(sizes ...int) []gpufit.Array
	host  runner.Host
	// small are the sizes at which it is compared with the interpreter.
	small [][]int
	// real, if set, are those at which it is compared with native code, and timed.
	real      []int
	twinError func(sizes []int) float64
}

// programs returns them all, with those first whose times matter most.
func (s Settings) programs() (all []program) {
	for _, w := range gpuwork.All(s.Pack.Workloads) {
		p := program{name: w.Name, trace: w.Trace, args: w.Args, small: [][]int{w.Tiny}, real: w.Real, twinError: w.TwinError}
		switch {
		case s.Sizes != nil:
			p.small, p.real = nil, s.Sizes
		case s.Tiny:
			p.small, p.real = nil, w.Tiny
		}
		all = append(all, p)
	}
	for _, p := range samples(s.Random, s.Tiny) {
		if s.Sizes != nil {
			p.small = [][]int{s.Sizes}
		}
		all = append(all, p)
	}
	return all
}

// A reference is another way to run a program.
type reference struct {
	name string
	run  func(args []interp.Array) ([]interp.Array, error)
}

// compareProgram takes the small sizes first, at which a fault is the easiest to follow.
func (w *Worker) compareProgram(ctx context.Context, p *loaded) (outcome, error) {
	expanded, err := passes.CPU.Run(p.export.Func, passes.Expanded)
	if err != nil {
		return outcome{}, err
	}
	interpreter := reference{"the interpreter", func(args []interp.Array) ([]interp.Array, error) {
		return runner.Interpret(ctx, &interp.Machine{Host: p.host}, p.export, expanded, args)
	}}
	var found []string
	compareAt := func(r reference, each ...[]int) error {
		worst := 0.0
		for _, sizes := range each {
			off, err := w.compareCall(ctx, p, sizes, r)
			if err != nil {
				return err
			}
			worst = max(worst, off)
		}
		if len(each) > 0 {
			found = append(found, fmt.Sprintf("within %.0e of %s at %v", worst, r.name, strings.Join(ir.Map(each, func(s []int) string { return fmt.Sprint(s) }), " ")))
		}
		return nil
	}
	if err := compareAt(interpreter, p.small...); err != nil || p.real == nil {
		return outcome{Detail: strings.Join(found, "")}, err
	}
	quick, err := w.native(ctx, p)
	if err != nil {
		return outcome{}, err
	}
	if quick == nil && w.Tiny {
		quick = &interpreter
	}
	if quick == nil {
		return outcome{}, fmt.Errorf("native code is needed at real sizes, but %w: this processor is too old, or not of the pack's kind", errAbsent)
	}
	err = compareAt(*quick, p.real)
	return outcome{Detail: strings.Join(found, ", and ")}, err
}

// native returns nil if there is no such code that this processor can run. The code stays mapped.
func (w *Worker) native(ctx context.Context, p *loaded) (*reference, error) {
	artifact, variants := w.Pack.Native[p.name], runner.Variants()
	if len(artifact) == 0 || len(variants) == 0 || artifact[0].Arch != variants[0].Arch {
		return nil, nil
	}
	code, err := runner.Load(p.export, artifact)
	return &reference{"native code", func(args []interp.Array) ([]interp.Array, error) { return code.Run(ctx, nil, args) }}, err
}

// compareCall runs a program twice on the card, and returns how far it is from a reference.
func (w *Worker) compareCall(ctx context.Context, p *loaded, sizes []int, r reference) (off float64, err error) {
	w.tell(note{Sizes: sizes})
	w.stage("running " + r.name)
	args := gpufit.Values(p.export, p.args(sizes...))
	want, wantErr := r.run(args)
	var first []interp.Array
	err = w.card.oneByOne(sizes, func() (err error) {
		first, err = p.Run(ctx, p.host, args)
		return err
	})
	if err != nil || wantErr != nil {
		return 0, sameError(err, wantErr, r.name)
	}
	w.stage("comparing with " + r.name)
	// Random programs have gradients that should be 0, and are what is left after cancellation.
	if off, err = compare(first, want, allowance{absolute: p.real == nil}); err != nil {
		return 0, err
	}
	w.stage("running again, without waiting for each launch")
	second, err := p.Run(ctx, p.host, args)
	if err != nil {
		return 0, err
	}
	if err := sameBits(second, first); err != nil {
		return 0, fmt.Errorf("a second run differs from the first: %w", err)
	}
	return off, nil
}

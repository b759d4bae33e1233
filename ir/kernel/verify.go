package kernel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
)

// Verify reports the first way in which f could read a value that is not there: one that
// is not yet computed, whose memory has been freed, or which has been overwritten.
func (f *Func) Verify() error { return verifier{}.function(f) }

// A verifier holds the functions that it has seen.
type verifier map[*Func]bool

func (seen verifier) function(f *Func) error {
	if seen[f] {
		return nil
	}
	seen[f] = true
	return seen.block(f.Body)
}

func (seen verifier) block(b *Block) error {
	defined := map[*ir.Value]int{} // the step of each stored value
	for _, v := range b.Params {
		defined[v] = -1
	}
	for now, s := range b.Steps {
		if len(s.Ops) == 0 || len(s.Ops) > 1 && s.Kind != Nest {
			return fmt.Errorf("a %s has %d ops", s.Kind, len(s.Ops))
		}
		for _, op := range s.Ops {
			if err := errors.Join(s.verifyOp(op), b.verifyReads(op, now, defined)); err != nil {
				return fmt.Errorf("%s from %s: %w", op.Kind, op.Pos, err)
			}
			for _, v := range op.Results {
				defined[v] = now
			}
		}
		if err := errors.Join(b.verifyInPlace(now), seen.inside(s)); err != nil {
			return fmt.Errorf("%s from %s: %w", s.Op().Kind, s.Op().Pos, err)
		}
	}
	for i, v := range b.Results {
		_, stored := defined[v]
		home, resident := b.Resident[v]
		atHome := resident && home == i
		switch {
		case !stored || b.Fused[v] || b.LastUse[v] != len(b.Steps):
			return fmt.Errorf("result %d is not kept until the end of its block", i)
		case v.Rank() > 0 && !atHome && (v.Op == nil || slices.Index(b.Results, v) < i):
			return fmt.Errorf("result %d has no memory of its own", i)
		}
	}
	return nil
}

// KindOf returns the kind of step that an op makes, or joins, if it is not fused.
func KindOf(op *ir.Op) Kind {
	switch {
	case op.Kind.Has(ir.Fusible) && op.Results[0].Rank() == 0:
		return Scalar
	case op.Kind.Has(ir.Fusible), op.Kind == ir.Reduce:
		return Nest
	case op.Kind == ir.Concat:
		return Concat
	case op.Kind == ir.Scatter:
		return Scatter
	case op.Kind.Has(ir.OneArray), op.Kind == ir.AddDot, op.Kind == ir.Builtin:
		return Library
	case op.Kind == ir.Call:
		return Call
	case len(op.Regions) > 0:
		return Control
	}
	return Request
}

func (s *Step) verifyOp(op *ir.Op) error {
	switch {
	case op.Kind.Has(ir.ForDerivatives) || KindOf(op) != s.Kind:
		return fmt.Errorf("it cannot be in a %s", s.Kind)
	case s.Kind == Nest && !DomainOf(op).Equal(s.Domain()):
		return fmt.Errorf("it runs over %s, and its nest over %s", DomainOf(op), s.Domain())
	case op.Kind == ir.Reduce && !slices.Equal(op.Axes, s.Reduced()):
		return errors.New("its nest reduces other axes")
	case len(s.Blocks) != len(op.Regions) || (s.Callee != nil) != (s.Kind == Call) || s.Kind == Concat && len(s.Parts) != len(op.Args):
		return errors.New("its step lacks a block, a callee or a part")
	}
	return nil
}

func (b *Block) verifyReads(op *ir.Op, now int, defined map[*ir.Value]int) error {
	reads, fused := b.ReadsOf(op)
	if slices.ContainsFunc(fused, func(op *ir.Op) bool { return !op.Kind.Has(ir.Fusible) }) {
		return errors.New("it reads a fused array that cannot be computed an element at a time")
	}
	listed := b.Steps[now].Reads
	for _, r := range reads {
		at, stored := defined[r.Value]
		switch i := listed.Index(r.Value); {
		case !stored:
			return errors.New("it reads a value that no earlier step defines")
		case at == now && !r.IsReadyInItsNest():
			return errors.New("it reads elements that its own nest has yet to compute")
		case i < 0 || listed[i].Aligned && !r.Aligned:
			return errors.New("its step does not list all that it reads")
		case b.LastUse[r.Value] < now:
			return errors.New("it reads a value after its last use")
		}
	}
	return nil
}

// IsReadyInItsNest reports whether the nest that computes r's value can also make the read.
// Only the element that has just been computed is there.
func (r Read) IsReadyInItsNest() bool {
	return r.Aligned && r.Value.Rank() > 0 && r.Value.Op.Kind != ir.Reduce
}

// MayOverwrite reports whether step number now may take over the memory of its argument i.
func (b *Block) MayOverwrite(now, i int) bool {
	op := b.Steps[now].Op()
	v := op.Args[i]
	_, resident := b.Resident[v]
	_, part := b.Parts[v]
	owned := resident || v.Op != nil && !b.Fused[v] && !part
	return v.Rank() > 0 && owned && b.LastUse[v] == now && !b.ReadsBesides(op, i)
}

func (b *Block) verifyInPlace(now int) error {
	s, taken := b.Steps[now], map[int]bool{}
	for result, arg := range s.InPlace {
		if taken[arg] || !b.MayOverwrite(now, arg) || !s.Op().Args[arg].Equal(s.Op().Results[result].Type) {
			return fmt.Errorf("it overwrites its argument %d, which is still needed", arg)
		}
		taken[arg] = true
	}
	return nil
}

// inside verifies a step's blocks or its callee, and that each writes only to parameters that it has been given.
func (seen verifier) inside(s *Step) error {
	blocks := s.Blocks
	if s.Callee != nil {
		blocks = []*Block{s.Callee.Body}
	}
	for _, inner := range blocks {
		given := s.Residents(inner.Params)
		for v, result := range inner.Resident {
			if home, ok := given[v]; !ok || home != result {
				return errors.New("a parameter is not in the memory that its block takes it to be in")
			}
		}
	}
	if s.Callee != nil {
		return seen.function(s.Callee)
	}
	return errors.Join(ir.Map(s.Blocks, seen.block)...)
}

// Residents returns the Resident of a block of s, or of its callee, that has the given parameters.
func (s *Step) Residents(params []*ir.Value) map[*ir.Value]int {
	op, resident := s.Op(), map[*ir.Value]int{}
	switch {
	case op.Kind.IsLoop(), op.Kind == ir.Tile:
		carries := params[len(params)-len(op.Args):] // a loop's first parameter is its step
		for i, v := range carries[:op.Carries] {
			if v.Rank() > 0 {
				resident[v] = i
			}
		}
	default:
		for result, arg := range s.InPlace {
			resident[params[arg-(len(op.Args)-len(params))]] = result
		}
	}
	return resident
}

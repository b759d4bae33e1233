package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
)

// A propagation is one axis, followed from op to op through a region as far as it goes.
type propagation struct {
	cuts   map[*ir.Op]cut
	phases map[*ir.Op]int   // of the ops from the first that it reaches to the last
	tiled  map[int][]*ir.Op // the ops of each phase that can run on tiles
	last   int              // the place in the region of the last op that it reaches
}

// propagate returns the propagation that reaches seed. Each is found once, so that a long program takes no more than its share of time.
func (s search) propagate(seed axes.Place) *propagation {
	if f := s.propagations[seed]; f != nil {
		return f
	}
	f := &propagation{cuts: map[*ir.Op]cut{}, phases: map[*ir.Op]int{}, tiled: map[int][]*ir.Op{}}
	first := len(s.region.Ops)
	for work := []axes.Place{seed}; len(work) > 0; work = work[1:] {
		// Large arrays go first. A vector may be spread along both axes of a matrix, which would then be cut both ways.
		if i := slices.IndexFunc(work, func(p axes.Place) bool { return p.Value.Rank() > 1 }); i > 0 {
			work[0], work[i] = work[i], work[0]
		}
		p := work[0]
		if s.propagations[p] == f {
			continue
		}
		s.propagations[p] = f
		for _, op := range s.around[p.Value] {
			if _, tried := f.cuts[op]; tried {
				continue
			}
			f.cuts[op], first, f.last = s.cutThrough(op, p), min(first, s.place[op]), max(f.last, s.place[op])
			for _, v := range slices.Concat(op.Args, op.Results) {
				if axis, ok := f.cuts[op][v]; ok {
					work = append(work, axes.Place{Value: v, Axis: axis})
				}
			}
		}
	}
	s.keepCrossedWhole(f, s.region.Ops[first:f.last+1])
	s.assignPhases(f, s.region.Ops[first:f.last+1])
	return f
}

// keepCrossedWhole leaves uncut the vectors that a matrix reads along its other axis. In tiles, they
// would make that wait for a phase of their own, and what it had computed so far would be stored.
//
//	exp(x[i] - x[j]) * w[j], along i, where w = f(x)
func (s search) keepCrossedWhole(f *propagation, ops []*ir.Op) {
	whole := map[*ir.Op]bool{}
	for _, op := range slices.Backward(ops) {
		if f.cuts[op] == nil || !op.Kind.Has(ir.Fusible) || op.Results[0].Rank() != 1 {
			continue
		}
		v := op.Results[0]
		crosses := func(user *ir.Op) bool {
			return whole[user] || user.Kind == ir.Broadcast && f.cuts[user] != nil && !f.cuts[user].has(v)
		}
		if slices.ContainsFunc(s.around[v], crosses) {
			whole[op], f.cuts[op] = true, nil
		}
	}
}

// cutThrough returns op's cut through p, or nil if it has none or is better left whole.
func (s search) cutThrough(op *ir.Op, p axes.Place) cut {
	switch {
	case op.Contains((*ir.Op).Acts):
		return nil
	case op.Contains(ir.Is(ir.Replay)):
		return nil // the log of callbacks is the caller's, and no task or kernel can read it
	case op.IsCopy():
		return nil // a dense copy is there to be read by every tile
	case op.Kind == ir.Concat && slices.ContainsFunc(op.Args, comesFromCall):
		return nil // a callee writes straight into its place there, and a tile would have to copy it
	case s.HasWarps() && op.Contains(ir.Is(ir.Dot, ir.Builtin)):
		return nil // it needs more than a warp
	case s.inLoop && op.Contains(ir.Is(ir.Scatter)):
		return nil // an update must stay in place, or each step would cost a whole array
	}
	t := tiesOf(op, s.long).through(p)
	if op.Kind == ir.Dot && !s.long && !t.has(op.Results[0]) && mayOutweigh(op) {
		return nil
	}
	if s.HasWarps() && op.Contains(func(inner *ir.Op) bool { return s.needsManyWarps(inner, t, inner == op) }) {
		return nil
	}
	if op.Kind == ir.Scatter && !s.HasWarps() && !t.has(op.Results[0]) && op.Results[0].Rank() > op.Args[1].Rank() && typical(op.Results[0].Shape) > typical(op.Args[1].Shape) {
		return nil // each run of tiles would clear and add a whole matrix for the sake of a line of it
	}
	return t
}

// needsManyWarps reports whether op is a Scatter whose updates a tile's warp would make one at a time, where a GPU's own kernels
// would share them out. That is worth it only to make one kernel of a loop, and only if the cut leaves each warp few indices.
func (s search) needsManyWarps(op *ir.Op, along cut, outsideLoop bool) bool {
	if op.Kind != ir.Scatter || axes.Within(op.Args[2].Shape.Elements(), int64(s.Warp)) {
		return false
	}
	return outsideLoop || !along.has(op.Args[2])
}

func comesFromCall(v *ir.Value) bool {
	return v.Op != nil && (v.Op.Kind == ir.Call || v.Op.Kind.Has(ir.Layout) && comesFromCall(v.Op.Args[0]))
}

// assignPhases has the rule for what may share a tile. An op is in the phase of its latest operand
// if it needs only the same tile of each operand from that phase: one that is cut along the axis that it cuts.
// If it needs the whole of one, it must wait until all tiles are done, and so is in the next phase.
// Ops that can fail or call back keep their order, so none is in an earlier phase than the one before it.
//
// Along n, this refuses to tile a softmax as one group, because every tile of y needs all of s:
//
//	e = exp x[n]     phase 0
//	s = sum e        phase 0: a partial sum, which lacks the axis
//	y = div e, s     phase 1
func (s search) assignPhases(f *propagation, ops []*ir.Op) {
	tiled, lastEffect := map[*ir.Op]bool{}, 0
	for _, op := range ops {
		own, acts := f.cuts[op], op.Contains((*ir.Op).Acts)
		phase, lastTiledOperand := 0, -1
		if acts {
			phase = lastEffect
		}
		for _, v := range op.Args {
			phase = max(phase, f.phases[v.Op])
			if !tiled[v.Op] {
				continue
			}
			lastTiledOperand = max(lastTiledOperand, f.phases[v.Op])
			made, madeInTiles := f.cuts[v.Op][v]
			if read, readInTiles := own[v]; !madeInTiles || !readInTiles || made != read {
				phase = max(phase, f.phases[v.Op]+1)
			}
		}
		// What is cheap is computed wherever it is read, unless it continues the work of its own phase.
		if f.phases[op] = phase; own != nil && (lastTiledOperand == phase || !s.remakes(op)) {
			tiled[op], f.tiled[phase] = true, append(f.tiled[phase], op)
		}
		if acts {
			lastEffect = phase
		}
	}
}

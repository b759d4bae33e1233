package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/inplace"
)

// logReads runs each outermost active loop that has reads to log in up to three passes. The
// first counts the runs of each region that reads, if sizes do not bound them. The second
// writes each read to a log of its own. The third takes them from the logs, and is the
// one that is differentiated: its values need no array, so its tape holds none.
//
//	scan(c) { switch { v = gather c, i; ... } }
//	=>  log = scan(c, log, at) { switch { v = gather c, i; scatter log, v, at; ... } }
//	    scan(c, at) { switch { v = logged (gather log, at), (gather c, i); ... } }
func logReads(b *ir.Builder, r *ir.Region, active flow.Set) *ir.Region {
	if !r.Contains(ir.Is(ir.Gather, ir.Scatter)) {
		return r
	}
	vs := inplace.VersionsIn(r)
	readsOf := map[*ir.Op]reads{}
	r.Walk(func(op *ir.Op) {
		if op.Kind.IsLoop() && active.Any(op.Results) {
			readsOf[op] = findReads(op, vs)
		}
	})
	needsLogs := func(op *ir.Op) bool { return len(readsOf[op].regions) > 0 }
	return rewritten(b, r, needsLogs, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		found := readsOf[op]
		if len(found.runs) == len(found.regions) {
			return found.logAndReplay(b, op, args, ir.Copy)
		}
		_, counts := logPass{reads: found, copy: ir.Copy}.run(b, op, args, nil)
		return found.withCounts(b, counts.places, func(b *ir.Builder) []*ir.Value { return found.logAndReplay(b, op, args, again) })
	})
}

// again is quiet that keeps Logged ops, for a region that is yet to be differentiated.
func again(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch op.Kind {
	case ir.Scan, ir.While, ir.Switch, ir.Sized:
		return repeat(b, op, args, again)
	case ir.Logged:
		return ir.Copy(b, op, args)
	default:
		return quiet(b, op, args)
	}
}

// withCounts gives a size to each region that has no bound, around what build emits. Each size
// nests the code once more, so regions whose sites are of like sizes share the greatest of their counts.
func (rd reads) withCounts(b *ir.Builder, counts []*ir.Value, build func(*ir.Builder) []*ir.Value) []*ir.Value {
	var sharing []*ir.Region
	var most *ir.Value
	for i, r := range rd.regions {
		if _, bounded := rd.runs[r]; !bounded && (sharing == nil || rd.alike(r, sharing[0])) {
			sharing, most = append(sharing, r), combined(b, ir.Max, most, counts[i])
		}
	}
	if sharing == nil {
		return build(b)
	}
	return b.Sized(most, func(b *ir.Builder, n ir.Size) []*ir.Value {
		for _, r := range sharing {
			rd.runs[r] = n
		}
		return rd.withCounts(b, counts, build)
	})
}

// alike reports whether the entries in the logs of two regions are of like sizes.
func (rd reads) alike(r, other *ir.Region) bool {
	if rd.ragged[r] || rd.ragged[other] {
		return rd.ragged[r] == rd.ragged[other]
	}
	return rd.covers(r, other) && rd.covers(other, r)
}

// covers reports whether each site of other has one in r that is not far smaller.
func (rd reads) covers(r, other *ir.Region) bool {
	return !slices.ContainsFunc(rd.sites[other], func(large *ir.Value) bool {
		return !slices.ContainsFunc(rd.sites[r], func(v *ir.Value) bool { return !axes.Fewer(v.Shape, large.Shape) })
	})
}

func (rd reads) logAndReplay(b *ir.Builder, loop *ir.Op, args []*ir.Value, copyOp ir.Rule) []*ir.Value {
	var empty []*ir.Value
	for _, r := range rd.regions {
		for _, site := range rd.sites[r] {
			entry := site.Type
			if rd.ragged[r] {
				entry.Shape = nil
			}
			empty = append(empty, b.Zeros(entry.Stacked(rd.runs[r])))
		}
	}
	results, written := logPass{reads: rd, copy: copyOp}.run(b, loop, args, empty)
	replayed, _ := logPass{reads: rd, copy: again, replay: written.logs}.run(b, loop, args, nil)
	return ir.Map(ir.Range(0, len(results)), func(i int) *ir.Value { return logged(b, results[i], replayed[i]) })
}

func logged(b *ir.Builder, value, computed *ir.Value) *ir.Value {
	return b.Emit(ir.Attrs{Kind: ir.Logged}, []*ir.Value{value, computed}, []ir.Type{value.Type})[0]
}

// A logPass copies a loop, and threads a logState through it.
type logPass struct {
	reads
	copy   ir.Rule     // for the ops that hold no site
	replay []*ir.Value // the logs to read, if this is the third pass
}

// logState is what a pass carries beside the loop's own carries.
type logState struct {
	places []*ir.Value // for each region, how often it has run
	logs   []*ir.Value // for each site, in the second pass
}

func (st logState) values() []*ir.Value { return slices.Concat(st.places, st.logs) }

func (st logState) with(values []*ir.Value) logState {
	n := len(st.places)
	return logState{slices.Clone(values[:n]), slices.Clone(values[n : n+len(st.logs)])}
}

func (p logPass) run(b *ir.Builder, loop *ir.Op, args, logs []*ir.Value) ([]*ir.Value, logState) {
	return p.control(b, loop, args, logState{slices.Repeat([]*ir.Value{b.Int(0)}, len(p.regions)), logs})
}

func (p logPass) holdsSite(op *ir.Op) bool {
	return op.Contains(func(op *ir.Op) bool {
		return slices.ContainsFunc(op.Regions, func(r *ir.Region) bool { return p.sites[r] != nil })
	})
}

// control copies a loop or a branch.
func (p logPass) control(b *ir.Builder, op *ir.Op, args []*ir.Value, st logState) ([]*ir.Value, logState) {
	operands, captures := op.Split(args)
	attrs, n := op.Attrs, op.Carries
	if p.replay != nil {
		attrs = ended(op)
	}
	if !op.Kind.IsLoop() {
		out := b.Branch(attrs, operands, ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
			return b.Block(func(b *ir.Builder) []*ir.Value {
				results, after := p.region(b, r, captures, st)
				return slices.Concat(results, after.values())
			})
		})...)
		after := st.with(out[len(op.Results):])
		if op.Args[0].From(ir.Undecided) != nil {
			p.reserve(b, op, ir.Int(1), st, after)
		}
		return out[:len(op.Results)], after
	}
	out := b.Loop(attrs, slices.Concat(operands[:n], st.values()), operands[n:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		results, after := p.region(b, op.Regions[0], slices.Concat([]*ir.Value{step}, carries[:n], rows, captures), st.with(carries[n:]))
		return slices.Concat(results[:n], after.values(), results[n:])
	})
	return slices.Concat(out[:n], out[n+len(st.values()):]), st.with(out[n:])
}

// reserve moves on the places of the regions in op as if each had run, which op does so many times. It is for a search
// for a pattern: were the places to depend on which branches are taken, each read could give what any other logged.
func (p logPass) reserve(b *ir.Builder, op *ir.Op, times ir.Size, before, after logState) {
	switch op.Kind {
	case ir.Switch:
	case ir.Scan:
		times = times.Mul(op.Sizes[0])
	default:
		return
	}
	for _, r := range op.Regions {
		large := slices.ContainsFunc(p.sites[r], func(site *ir.Value) bool { return axes.Large(site.Shape) })
		if number := slices.Index(p.regions, r); number >= 0 && !large {
			after.places[number] = b.Apply(ir.Add, before.places[number], b.DimValue(times.Mul(p.stride(r))))
		}
		for _, inner := range r.Ops {
			p.reserve(b, inner, times, before, after)
		}
	}
}

func (p logPass) region(b *ir.Builder, r *ir.Region, params []*ir.Value, st logState) ([]*ir.Value, logState) {
	st = st.with(st.values())
	number, first := slices.Index(p.regions, r), 0
	for _, before := range p.regions[:max(number, 0)] {
		first += len(p.sites[before])
	}
	// visit logs the values that are sites, or puts what was logged in their place.
	visit := func(b *ir.Builder, originals, values []*ir.Value) []*ir.Value {
		values = slices.Clone(values)
		for i, v := range originals {
			switch site := slices.Index(p.sites[r], v); {
			case site < 0:
			case p.replay != nil:
				values[i] = logged(b, b.Gather(p.replay[first+site], p.entry(b, r, st.places[number], v)), values[i])
			case len(st.logs) > 0:
				st.logs[first+site] = b.Scatter(ir.NoFn, st.logs[first+site], values[i], p.entry(b, r, st.places[number], v))
			}
		}
		return values
	}
	results := b.InlineWith(r, visit(b, r.Params, params), func(b *ir.Builder, op *ir.Op, args []*ir.Value) (results []*ir.Value) {
		if p.holdsSite(op) {
			results, st = p.control(b, op, args, st)
		} else {
			results = p.copy(b, op, args)
		}
		return visit(b, op.Results, results)
	})
	if number >= 0 {
		st.places[number] = b.Apply(ir.Add, st.places[number], b.DimValue(p.stride(r)))
	}
	return results, st
}

// stride returns how much of its logs one run of r takes.
func (rd reads) stride(r *ir.Region) (n ir.Size) {
	if !rd.ragged[r] {
		return ir.Int(1)
	}
	for _, site := range rd.sites[r] {
		n = n.Max(site.Shape.Elements())
	}
	return n
}

// entry returns the index in its log of a site of r, for the run that starts at a place.
func (rd reads) entry(b *ir.Builder, r *ir.Region, place, site *ir.Value) *ir.Value {
	if !rd.ragged[r] || site.Rank() == 0 {
		return place
	}
	return b.Reshape(b.Apply(ir.Add, place, b.Iota(site.Shape.Elements())), site.Shape)
}

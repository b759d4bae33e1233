package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/inplace"
)

// The backward run of a loop recomputes each step. If a branch or an inner loop of the step
// reads an array that the loop updates, that would take a copy of the array for each step.
// This file finds those reads, and readlog.go logs what they give, to be used in their place.

// reads lists what a loop's steps take from the arrays that it indexes.
type reads struct {
	// sites has the values to log in each region. Most are results of a Gather. In a branch that
	// works on a whole array, the array itself is one.
	sites map[*ir.Region][]*ir.Value
	// regions are the keys of sites, in the program's order.
	regions []*ir.Region
	// runs bounds how often each runs, where sizes alone give a bound that is close enough.
	runs map[*ir.Region]ir.Size
	// ragged has the regions with a site whose size differs from run to run. Their logs are flat, and runs counts their elements.
	ragged map[*ir.Region]bool
}

// A path is the way from a loop to one of the regions in it.
type path struct {
	steps     ir.Shape // of the inner Scans
	branches  bool     // there is a Switch
	unbounded bool     // the steps are data, or a Switch may skip a loop
	bound     []string // the sizes that mean nothing outside the loop
}

func (p path) into(op *ir.Op) path {
	p.unbounded = p.unbounded || op.Kind == ir.While || op.Kind == ir.Sized || p.branches && op.Kind == ir.Scan
	p.branches, p.bound = p.branches || op.Kind == ir.Switch, slices.Concat(p.bound, op.Names)
	if op.Kind == ir.Scan {
		p.steps = slices.Concat(p.steps, op.Sizes)
	}
	return p
}

// varies reports whether the shape of a value at the end of p is not the same in each run.
func (p path) varies(v *ir.Value) bool {
	return slices.ContainsFunc(v.Shape, func(n ir.Size) bool { return slices.ContainsFunc(p.bound, n.Mentions) })
}

// A readFinder looks for the reads of one carry.
type readFinder struct {
	array    *ir.Value
	versions flow.Set
	logged   flow.Set // the reads that an outer loop has logged already
	sites    []*ir.Value
	regions  []*ir.Region // of each site
	paths    []path
	// whole says that every step does as much work as there are elements, and so may as well keep them.
	whole bool
}

// findReads returns the reads of a loop that should be logged, which may be none.
func findReads(loop *ir.Op, vs *inplace.Versions) reads {
	found := reads{sites: map[*ir.Region][]*ir.Value{}, runs: map[*ir.Region]ir.Size{}, ragged: map[*ir.Region]bool{}}
	counted := map[*ir.Region]bool{}
	for i := range loop.Carries {
		f := readsOfCarry(loop, i, vs)
		for j, site := range f.sites {
			r, p := f.regions[j], f.paths[j]
			if found.sites[r] == nil {
				found.regions = append(found.regions, r)
			}
			if !slices.Contains(found.sites[r], site) {
				found.sites[r] = append(found.sites[r], site)
			}
			found.ragged[r] = found.ragged[r] || p.varies(site)
			if counted[r] = counted[r] || loop.Kind == ir.While || p.unbounded || p.branches && axes.Large(site.Shape); counted[r] {
				delete(found.runs, r)
			} else {
				found.runs[r] = slices.Concat(loop.Sizes, p.steps).Elements()
			}
		}
	}
	return found
}

// readsOfCarry has no sites unless they would spare the tape carry i of the loop.
func readsOfCarry(loop *ir.Op, i int, vs *inplace.Versions) readFinder {
	// A carry that is never indexed may still be left alone by most steps. But in a loop that multiplies
	// matrices, such as a recurrent net with a mask, the extra passes would cost more than its tape does.
	if loop.Blocks || !inplace.Keeps(loop, i) || !vs.Indexed(loop, i) && loop.Contains(ir.Is(ir.Dot)) {
		return readFinder{}
	}
	body := loop.Regions[0]
	f := readFinder{array: body.Params[1+i], versions: vs.Later(body.Params[1+i]), logged: flow.Set{}}
	body.Walk(func(op *ir.Op) {
		if op.Kind == ir.Logged {
			f.logged[op.Args[1]] = true
		}
	})
	f.search(body, path{})
	// The loop's own tape serves the reads that are not nested.
	if f.whole || !slices.ContainsFunc(f.regions, func(r *ir.Region) bool { return r != body }) {
		return readFinder{}
	}
	return f
}

func (f *readFinder) search(r *ir.Region, p path) {
	for _, op := range r.Ops {
		switch {
		case !f.versions.Any(op.Args), op.Kind == ir.Logged:
		case op.Kind == ir.Gather && f.versions[op.Args[0]], op.Kind == ir.Reduce && op.Fn == ir.Add:
			f.add(op.Results[0], r, p)
		case f.passesOn(op):
			for _, inner := range op.Regions {
				f.search(inner, p.into(op))
			}
		default:
			f.whole = f.whole || !p.branches
			for _, i := range f.versions.Indices(op.Args) {
				f.add(op.Args[i], r, p)
			}
		}
	}
}

// passesOn reports whether op does no more with the array than make its next version, or hand it to regions that may.
func (f *readFinder) passesOn(op *ir.Op) bool {
	switch op.Kind {
	case ir.Scatter:
		return !f.versions.Any(op.Args[1:])
	case ir.Scan, ir.While:
		return !slices.ContainsFunc(f.versions.Indices(op.Operands()), func(i int) bool { return i >= op.Carries || !f.versions[op.Results[i]] })
	default:
		return op.Kind == ir.Switch || op.Kind == ir.Sized
	}
}

func (f *readFinder) add(site *ir.Value, r *ir.Region, p path) {
	if f.logged[site] {
		return
	}
	always := !p.branches && !p.unbounded
	if always && !axes.Fewer(slices.Concat(p.steps, site.Shape), f.array.Shape) {
		f.whole = true
	}
	f.sites, f.regions, f.paths = append(f.sites, site), append(f.regions, r), append(f.paths, p)
}

package launches

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/loop"
)

// A formula with min, max and branches does not show by its form whether it grows. So the
// warnings come from working the formulas out at a few sets of sizes, each of which is a probe.
const (
	// A large size is as large as keeps each argument and result within mostElements, up to largest. The others are small.
	mostElements, largest, small = 1 << 26, 1 << 24, 8
	// probedProcessors is an H100's number.
	probedProcessors = 132
	// mostScratch, in bytes, also bounds a large size.
	mostScratch = 1 << 34
	// mostSteps bounds the steps of a loop, with those of the loops in it, that are worked through. One that has more is taken to have largest.
	mostSteps = 1024
)

// A probe gives a value to each size.
type probe struct {
	sizes  map[string]int64
	values map[*term]sample
	// carries holds those of the steps that are being worked through, and budget the number of steps that still may be.
	carries map[*term]sample
	budget  *int
}

func newProbe(sizes map[string]int64) *probe {
	return &probe{sizes: sizes, values: map[*term]sample{}, carries: map[*term]sample{}}
}

// A sample is a term's value, unless that depends on data.
type sample struct {
	value ir.Scalar
	known bool
}

// probes returns one in which all the sizes are large, and one for each size in which only it is.
func probes(e *export.Export, scratch []loop.Scratch) (all []*probe) {
	groups := [][]string{e.Func.Sizes}
	if len(e.Func.Sizes) > 1 {
		groups = append(groups, slices.Collect(slices.Chunk(e.Func.Sizes, 1))...)
	}
	for _, large := range groups {
		for n := int64(largest); n >= small; n /= 2 {
			sizes := map[string]int64{}
			for _, name := range e.Func.Sizes {
				if sizes[name] = small; slices.Contains(large, name) {
					sizes[name] = n
				}
			}
			if suits(e, scratch, sizes) {
				all = append(all, newProbe(sizes))
				break
			}
		}
	}
	return all
}

// suits reports whether a call could have these sizes, and none of its arrays is too large because of them.
func suits(e *export.Export, scratch []loop.Scratch, sizes map[string]int64) bool {
	value := func(s ir.Size) float64 { return magnitude(s, sizes) }
	for _, array := range export.Leaves(slices.Concat(e.Params, e.Results)...) {
		elements, least := 1.0, 1.0
		for _, axis := range array.Type.Shape {
			elements *= value(axis)
			n, _ := axis.Static()
			least *= float64(max(n, small))
		}
		if elements > max(mostElements, least) {
			return false
		}
	}
	for _, s := range scratch {
		if _, static := s.Bytes.Static(); !static && value(s.Bytes) > mostScratch {
			return false
		}
	}
	return !slices.ContainsFunc(e.Requires, func(r export.Requirement) bool { return value(r.Size) < 0 })
}

// magnitude works out a size in floats, which cannot overflow. A name that has no value, such as a tile's length, counts as 0.
func magnitude(s ir.Size, sizes map[string]int64) (sum float64) {
	for _, t := range s.Terms() {
		product := float64(t.Coef)
		for _, a := range t.Atoms {
			switch x, y := magnitude(a.X, sizes), magnitude(a.Y, sizes); a.Fn {
			case ir.Min:
				product *= min(x, y)
			case ir.Max:
				product *= max(x, y)
			case ir.Div:
				product *= math.Floor(x / max(y, 1))
			default:
				product *= float64(sizes[a.Name])
			}
		}
		sum += product
	}
	return sum
}

// String returns a phrase such as " at d = 8, n = 1024".
func (p *probe) String() string {
	if len(p.sizes) == 0 {
		return ""
	}
	names := slices.Sorted(maps.Keys(p.sizes))
	return " at " + strings.Join(ir.Map(names, func(name string) string { return fmt.Sprint(name, " = ", p.sizes[name]) }), ", ")
}

// integer returns the value of a count, or 1 if it is not known.
func (p *probe) integer(t *term) (n int64, known bool) {
	if s := p.sample(t); s.known {
		return int64(s.value), true
	}
	return 1, false
}

// allows reports whether a condition may hold.
func (p *probe) allows(t *term) bool {
	n, _ := p.integer(t)
	return n != 0
}

// sample works out t in a typical task, and a typical step of each loop.
func (p *probe) sample(t *term) sample {
	s, done := p.values[t]
	if !done {
		s = p.compute(t)
		p.values[t] = s
	}
	return s
}

func (p *probe) compute(t *term) sample {
	if t.kind == variable {
		return p.leaf(t.leaf)
	}
	samples := ir.Map(t.operands(), p.sample)
	if slices.Contains(samples, sample{}) {
		return sample{}
	}
	switch args := ir.Map(samples, func(s sample) ir.Scalar { return s.value }); t.kind {
	case number:
		return sample{t.value, true}
	case ceiling:
		return sample{ir.Div.Eval(ir.I64, ir.I64, args[0]+args[1]-1, args[1]), true}
	case logarithm:
		return sample{ir.Scalar(int64(args[0])>>fractionBits - bias), true}
	default:
		return sample{t.fn.Eval(t.from, t.to, args...), true}
	}
}

func (p *probe) leaf(l *leaf) sample {
	switch l.role {
	case size:
		return sample{ir.Scalar(p.sizes[l.name]), true}
	case processors:
		return sample{probedProcessors, true}
	case address:
		return sample{0, true}
	case index:
		return p.sample(l.typical)
	case carry:
		return p.sample(l.start)
	case steps:
		n, _ := p.repeat(l)
		return n
	case outcome:
		if _, last := p.repeat(l.steps.leaf); last != nil {
			return last.sample(l.of)
		}
	default:
	}
	return sample{}
}

// repeat counts the steps of a loop by going through them. It also returns the one that ends it, if it gets there.
func (p *probe) repeat(l *leaf) (n sample, last *probe) {
	budget := cmp.Or(p.budget, new(mostSteps))
	carries := ir.Map(l.carries, func(t *term) sample { return p.sample(t.leaf.start) })
	for n := 0; *budget > 0; n++ {
		*budget--
		step := &probe{sizes: p.sizes, carries: maps.Clone(p.carries), budget: budget}
		for i, t := range l.carries {
			step.carries[t] = carries[i]
		}
		step.values = maps.Clone(step.carries)
		for _, exit := range l.exits {
			if s := step.sample(exit); !s.known {
				return sample{}, nil
			} else if s.value != 0 {
				return sample{ir.Scalar(n), true}, step
			}
		}
		carries = ir.Map(l.carries, func(t *term) sample { return step.sample(t.leaf.next) })
	}
	return sample{largest, true}, nil
}

// work estimates the instructions that a warp runs in a block. A loop whose length is data counts once.
func (p *probe) work(r *reading, b *loop.Block) (total float64) {
	for _, in := range b.Instrs {
		longest := 0.0
		for i, inner := range in.Blocks {
			if in.Kind != loop.Switch || p.allows(r.chooses(in, i)) {
				longest = max(longest, p.work(r, inner))
			}
		}
		if trips := r.trips[in]; trips != nil {
			n, _ := p.integer(trips)
			longest *= float64(n)
		}
		total += 1 + longest
	}
	return total
}

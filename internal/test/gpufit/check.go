package gpufit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/ptx/sim"
)

// A Rule is one thing that a fit program does.
type Rule string

const (
	// Wide says that launches with at least 32,768 busy threads run 90% of the instructions. A blocked factorisation
	// works on less and less, so there the kernels whose widest launch has so many must run 75%.
	Wide Rule = "wide"
	// Parallel says that no launch on a few warps has a long one that grows with the input. See fewWarps.
	Parallel Rule = "parallel"
	// FewLaunches says that their number grows no faster than the case's Growth allows.
	FewLaunches Rule = "few launches"
	// NoSpills says that ptxas spills no register of a kernel that was launched. Only the long tests ask it.
	NoSpills Rule = "no spills"
	// Coalesced says that a call moves at most 1.5 times the 32-byte sectors that its accesses need.
	Coalesced Rule = "coalesced"
)

const (
	leastThreads                  = 32_768
	wideShare, wideShareIfBlocked = 0.9, 0.75
	mostSectors                   = 1.5

	// A launch is on a few warps if its instructions come to no more than fewWarps times those of its longest. That one
	// is long above longWarp, which lets it add up a few thousand partial sums. It grows if it is longer, by a
	// factor of warpGrowth, than at the smaller size; that lets it search or climb a tree.
	fewWarps   = 256
	longWarp   = 20_000
	warpGrowth = 1.4

	// spareLaunches allows for a schedule that the smaller size does not take.
	spareLaunches = 4
)

// A Growth says how a program's launches may grow with its size.
type Growth uint8

const (
	// Logarithmic allows as many more for each doubling as the earlier ones took.
	Logarithmic Growth = iota
	// PerBlock is for a blocked factorisation whose order is the size: in proportion, and fewer than one for each column.
	PerBlock
	// PerStep is for a sequential loop whose length is the size: in proportion.
	PerStep
)

// A Case is a call at a real size, and at a larger one.
type Case struct {
	Size int
	// Larger is at least twice Size. If 0, it is four times, or twice unless the growth is Logarithmic.
	Larger int
	Args   func(size int) []Array
	// Static says that the program takes only one size. Growth cannot be seen then, so a warp must be very long to break a rule.
	Static bool

	Growth Growth
	// Whole says to run every block, as RecordWhole does.
	Whole bool
	// Scattered, if set, counts the loads and stores of one element whose addresses are random data. Each needs a sector of its own.
	Scattered func(size int) int
	// Waive gives the reason for each rule that the program cannot keep.
	Waive map[Rule]string
}

// A Fault is a broken rule.
type Fault struct {
	Rule   Rule
	Detail string
}

func (f Fault) String() string { return fmt.Sprintf("not %q: %s", f.Rule, f.Detail) }

// A Verdict is the launches at a case's two sizes, and the rules that they break.
type Verdict struct {
	Sizes    [2]int
	Launches [2]Launches
	Faults   []Fault
}

func (v Verdict) String() string {
	var text strings.Builder
	for i, size := range slices.Compact(v.Sizes[:]) {
		fmt.Fprintf(&text, "at size %d:%v", size, v.Launches[i])
	}
	for _, f := range v.Faults {
		fmt.Fprintln(&text, f)
	}
	return text.String()
}

// Check fails a test if a program breaks a rule, and logs its launches. It returns those at the case's Size.
func Check(t testing.TB, p *testkit.Program, c Case) Launches {
	t.Helper()
	v := Judge(t, p, c)
	if len(v.Faults) > 0 {
		t.Error(v)
	} else {
		t.Log(v)
	}
	return v.Launches[0]
}

// Judge is Check that leaves it to the caller to fail.
func Judge(t testkit.T, p *testkit.Program, c Case) Verdict {
	t.Helper()
	v, mode := Verdict{Sizes: c.sizes()}, sim.Sampled
	if c.Size < 1 || v.Sizes[1] < 2*c.Size && !c.Static {
		t.Fatalf("the sizes are %v; the first must be positive, and the second at least twice as large", v.Sizes)
	}
	if c.Whole {
		mode = sim.Unchecked
	}
	for i, size := range v.Sizes {
		if i > 0 && c.Static {
			v.Launches[i] = v.Launches[0]
		} else {
			v.Launches[i] = mustRecord(t, p, mode, c.Args(size))
		}
	}
	v.Faults = c.faults(v.Launches, p.Archs, p.Assemblies())
	return v
}

func (c Case) sizes() [2]int {
	switch {
	case c.Static:
		return [2]int{c.Size, c.Size}
	case c.Growth == Logarithmic:
		return [2]int{c.Size, cmp.Or(c.Larger, 4*c.Size)}
	}
	return [2]int{c.Size, cmp.Or(c.Larger, 2*c.Size)}
}

func (c Case) faults(launches [2]Launches, archs []ptxas.Arch, assemblies []*ptxas.Assembly) (faults []Fault) {
	note := func(rule Rule, detail string) {
		if detail != "" && c.Waive[rule] == "" {
			faults = append(faults, Fault{rule, detail})
		}
	}
	sizes := c.sizes()
	for i, size := range slices.Compact(sizes[:]) {
		note(Wide, c.narrowness(size, launches[i]))
		note(Coalesced, c.waste(size, launches[i]))
	}
	for _, group := range launches[1].Where(onFewWarps).ByKernel() {
		note(Parallel, serialGrowth(launches[0], group))
	}
	note(FewLaunches, c.launchGrowth(len(launches[0]), len(launches[1])))
	for i, assembly := range assemblies {
		note(NoSpills, spills(archs[i], assembly, slices.Concat(launches[:]...)))
	}
	return faults
}

func (c Case) narrowness(size int, ls Launches) string {
	wide, want := ls.Where(func(l Launch) bool { return l.Busy() >= leastThreads }), wideShare
	if c.Growth == PerBlock {
		wide, want = nil, wideShareIfBlocked
		for _, group := range ls.ByKernel() {
			if group.Total().Widest.Busy() >= leastThreads {
				wide = append(wide, group...)
			}
		}
	}
	if share := ratio(wide.Total().Instructions, ls.Total().Instructions); share < want {
		return fmt.Sprintf("at size %d, %.0f%% of the instructions run on %d threads or more; want %.0f%%", size, 100*share, leastThreads, 100*want)
	}
	return ""
}

func (c Case) waste(size int, ls Launches) string {
	all := ls.Total()
	if c.Scattered != nil {
		all.NeededSectors += int64(c.Scattered(size))
	}
	if times := ratio(all.Sectors, all.NeededSectors); times > mostSectors {
		return fmt.Sprintf("at size %d, it moves %.2f times the sectors needed; want at most %v", size, times, mostSectors)
	}
	return ""
}

func onFewWarps(l Launch) bool { return l.Instructions <= fewWarps*l.Longest }

// serialGrowth compares one kernel's narrow launches at the larger size with the launches at the smaller.
func serialGrowth(smaller, narrow Launches) string {
	kernel, now := narrow[0].Kernel, narrow.Total()
	before := smaller.Where(func(l Launch) bool { return l.Kernel == kernel })
	if len(before) == 0 { // the sizes take different schedules
		before = smaller.Where(onFewWarps)
	}
	switch was := before.Total().Longest; {
	case now.Cut:
		return fmt.Sprintf("%s runs on a few warps, one of which was stopped after %d instructions", kernel, now.Longest)
	case now.Longest > longWarp && ratio(now.Longest, was) > warpGrowth:
		return fmt.Sprintf("%s runs on a few warps, the longest of which grows from %d instructions to %d", kernel, was, now.Longest)
	}
	return ""
}

func (c Case) launchGrowth(before, now int) string {
	// A block deals with about 2¹¹ elements at once, so only the doublings beyond that take launches.
	const freeDoublings, leastDoublings = 11, 4
	sizes := c.sizes()
	factor := float64(sizes[1]) / float64(sizes[0])
	if c.Growth == Logarithmic {
		factor = 1 + math.Log2(factor)/max(leastDoublings, math.Log2(float64(sizes[0]))-freeDoublings)
	} else {
		factor *= 1.25 // the last blocks or steps may take fewer, and an iteration may need another sweep
	}
	switch most := int(factor*float64(before)) + spareLaunches; {
	case now > most:
		return fmt.Sprintf("they grow from %d to %d; want at most %d", before, now, most)
	case c.Growth == PerBlock && now >= sizes[1]:
		return fmt.Sprintf("there are %d for %d columns", now, sizes[1])
	}
	return ""
}

func spills(arch ptxas.Arch, assembly *ptxas.Assembly, ls Launches) string {
	bytes := map[string]int{}
	for _, l := range ls {
		if n := assembly.Kernels[l.Kernel].SpillBytes; n > 0 {
			bytes[l.Kernel] = n
		}
	}
	var parts []string
	for _, kernel := range slices.Sorted(maps.Keys(bytes)) {
		parts = append(parts, fmt.Sprintf("%s spills %d bytes on %s", kernel, bytes[kernel], arch))
	}
	return strings.Join(parts, ", ")
}

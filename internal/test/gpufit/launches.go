package gpufit

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/aotc/aotc/ptx/sim"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// A Launch is one run of a kernel.
type Launch struct {
	sim.Counts
	Tasks   int64
	Awaited bool // the host waited for the card before its next launch, or at the end
}

// Busy returns the number of threads in the warps that had something to do.
func (l Launch) Busy() int64 { return l.Warps * plan.WarpSize }

// These describe an H100, roughly.
const (
	multiprocessors = 132
	cardBytes       = 80 << 30

	launchSeconds = 4e-6
	waitSeconds   = 10e-6
	// A multiprocessor starts four instructions in each cycle, of which there are 1.7e9 in a second.
	instructionsPerSecond = multiprocessors * 4 * 1.7e9
	// A warp on its own takes about ten cycles for an instruction, its waits for memory included.
	warpInstructionsPerSecond = 1.7e9 / 10
	sectorsPerSecond          = 3e12 / 32
)

// Estimate guesses the launch's time on an H100, to show what to tune. It has never been compared with
// one, and knows nothing of caches, of slow instructions, or of what ptxas leaves out.
func (l Launch) Estimate() time.Duration {
	seconds := launchSeconds + max(
		float64(l.Instructions)/instructionsPerSecond, float64(l.Longest)/warpInstructionsPerSecond, float64(l.Sectors)/sectorsPerSecond)
	if l.Awaited {
		seconds += waitSeconds
	}
	return time.Duration(seconds * float64(time.Second))
}

// Launches are those of one call, in order.
type Launches []Launch

// A Total sums some launches.
type Total struct {
	Launches, Waits                      int
	Instructions, Sectors, NeededSectors int64
	Estimate                             time.Duration

	Widest  Launch // the one with the most busy threads
	Longest int64  // the instructions of the longest warp in any
	Cut     bool
}

// Total sums them.
func (ls Launches) Total() (t Total) {
	for _, l := range ls {
		if t.Launches++; l.Awaited {
			t.Waits++
		}
		t.Instructions += l.Instructions
		t.Sectors += l.Sectors
		t.NeededSectors += l.NeededSectors
		t.Estimate += l.Estimate()
		t.Longest, t.Cut = max(t.Longest, l.Longest), t.Cut || l.Cut
		if t.Launches == 1 || l.Warps > t.Widest.Warps {
			t.Widest = l
		}
	}
	return t
}

// Where returns those that pass a test.
func (ls Launches) Where(keep func(Launch) bool) Launches {
	return slices.DeleteFunc(slices.Clone(ls), func(l Launch) bool { return !keep(l) })
}

// ByKernel returns the launches of each kernel, in the order of their first.
func (ls Launches) ByKernel() (groups []Launches) {
	places := map[string]int{}
	for _, l := range ls {
		if _, seen := places[l.Kernel]; !seen {
			places[l.Kernel], groups = len(groups), append(groups, nil)
		}
		groups[places[l.Kernel]] = append(groups[places[l.Kernel]], l)
	}
	return groups
}

// String is a table with a row for each kernel. Its grid, tasks and busy threads are those of its
// widest launch. A plus marks counts that are too low, because a sample stopped a long warp.
func (ls Launches) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, "kernel\tlaunches\tgrid\ttasks\tbusy threads\tinstructions\tshare\tlongest warp\tsectors\tover needed\twaits\tguess\t")
	all := ls.Total()
	row := func(name string, t Total) {
		cut := ""
		if t.Cut {
			cut = "+"
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d×%d\t%d\t%d\t%s%s\t%.0f%%\t%d%s\t%s\t%.2f\t%d\t%v\t\n",
			name, t.Launches, t.Widest.Blocks, t.Widest.Threads, t.Widest.Tasks, t.Widest.Busy(),
			rounded(t.Instructions), cut, 100*ratio(t.Instructions, all.Instructions), t.Longest, cut,
			rounded(t.Sectors), ratio(t.Sectors, t.NeededSectors), t.Waits, t.Estimate.Round(time.Microsecond))
	}
	for _, group := range ls.ByKernel() {
		row(group[0].Kernel, group.Total())
	}
	row("all", all)
	_ = table.Flush() // a strings.Builder cannot fail
	return "\n" + text.String()
}

func rounded(n int64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")
}

func ratio(a, b int64) float64 { return float64(a) / float64(max(b, 1)) }

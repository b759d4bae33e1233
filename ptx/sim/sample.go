package sim

import (
	"math"
	"slices"
)

// A Mode says how much of a launch is run and checked.
type Mode uint8

const (
	// Checked runs every block, and reports every fault.
	Checked Mode = iota
	// Unchecked runs every block, but looks for neither races nor reads of unwritten memory, which give zeros.
	Unchecked
	// Sampled is Unchecked on a few of the blocks, and stops a warp that runs for very long. So results are
	// wrong, and Counts are estimates, but a launch of any size takes little time.
	Sampled
)

// Counts says what one launch did.
type Counts struct {
	Kernel          string
	Blocks, Threads int // the second is for each block
	// Warps counts those that had something to do: they touched memory, other than with a volatile load.
	Warps int64
	// Instructions adds up those that each warp ran, and Longest is the most that one did.
	Instructions, Longest int64
	// Sectors and NeededSectors are as in Stats.
	Sectors, NeededSectors int64
	// Cut says that a warp was stopped early, so that the counts are too low.
	Cut bool
}

const (
	// A sample has the first block, the last, and between fewestInner and mostInner of the rest. It takes
	// more than the fewest while they have run less than sampleInstructions, which is a few milliseconds' work.
	fewestInner, mostInner = 2, 14
	sampleInstructions     = 10_000
	// shortStreak is the number of equal samples that might be chance.
	shortStreak = 4
	// sampledWarpLimit is the instructions after which a sampled warp is stopped. On a card they take a millisecond or more.
	sampledWarpLimit = 1 << 19
)

// runBlocks runs all the blocks, or a sample.
func (l *launch) runBlocks(warps []*warp) Counts {
	total := Counts{Kernel: l.kernel.name, Blocks: l.blocks, Threads: l.threads}
	if l.limit = math.MaxInt64; l.device.Mode == Sampled {
		l.limit = sampledWarpLimit
	}
	if l.device.Mode != Sampled || l.blocks <= 2+fewestInner {
		for block := range l.blocks {
			total.add(l.countBlock(block, warps), 1)
		}
		return total
	}
	key := grid{l.kernel, l.blocks}
	last := l.device.streaks[key]
	if last.skips > 0 {
		last.skips--
	} else if total = l.sample(total, warps); total.resembles(last.counts) {
		last.length++
		last.skips = max(0, last.length-shortStreak)
	} else {
		last = streak{counts: total}
	}
	l.device.streaks[key] = last
	return last.counts
}

type grid struct {
	kernel *kernel
	blocks int
}

// A streak is the samples of one grid that have given about the same counts, as a loop's launches do.
// The longer it is, the more launches are taken to be the same again, and are not run.
type streak struct {
	counts        Counts
	length, skips int
}

// sample adds an estimate to total. The first and last blocks are often unlike the rest, so they stand only for themselves.
func (l *launch) sample(total Counts, warps []*warp) Counts {
	l.gaps = &gaps{map[*instr]span{}, map[*page]bool{}}
	defer l.gaps.clear(l.device)
	total.add(l.countBlock(0, warps), 1)
	var inner Counts
	var taken []int
	for others := l.blocks - 2; len(taken) < min(others, mostInner) && (len(taken) < fewestInner || inner.Instructions < sampleInstructions); {
		// Steps of the golden ratio spread evenly, and fall in step with no grid's rows.
		_, place := math.Modf(0.5 + float64(len(taken))*math.Phi)
		block := int(place * float64(others))
		for slices.Contains(taken, block) {
			block = (block + 1) % others
		}
		taken = append(taken, block)
		inner.add(l.countBlock(1+block, warps), 1)
	}
	total.add(inner, float64(l.blocks-2)/float64(len(taken)))
	total.add(l.countBlock(l.blocks-1, warps), 1)
	return total
}

func (l *launch) countBlock(block int, warps []*warp) Counts {
	before := l.device.Stats
	l.block = block
	l.runBlock(warps)
	after := l.device.Stats
	c := Counts{Sectors: after.Sectors - before.Sectors, NeededSectors: after.NeededSectors - before.NeededSectors, Cut: l.cut}
	for _, w := range warps {
		c.Warps += int64(flag(w.busy))
		c.Instructions += w.instructions
		c.Longest = max(c.Longest, w.instructions)
	}
	return c
}

// add takes in some blocks, each of which stands for a number of them.
func (c *Counts) add(part Counts, weight float64) {
	scaled := func(n int64) int64 { return int64(math.Round(float64(n) * weight)) }
	c.Warps += scaled(part.Warps)
	c.Instructions += scaled(part.Instructions)
	c.Sectors += scaled(part.Sectors)
	c.NeededSectors += scaled(part.NeededSectors)
	c.Longest, c.Cut = max(c.Longest, part.Longest), c.Cut || part.Cut
}

func (c Counts) resembles(other Counts) bool {
	near := func(a, b int64) bool { return 20*max(a-b, b-a) <= b }
	return c.Threads == other.Threads && c.Warps == other.Warps && c.Cut == other.Cut &&
		near(c.Instructions, other.Instructions) && near(c.Longest, other.Longest) && near(c.Sectors, other.Sectors)
}

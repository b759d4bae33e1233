package launches

import (
	"fmt"

	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

const (
	// fewWarps is a quarter of the 32,768 threads that the schedules aim for.
	fewWarps = 256
	// longWork is the instructions that take a lone warp a few hundred microseconds. Adding up a full card's partial sums takes fewer.
	longWork = 200_000
	// manySteps is the number of a host's loop in which launches alone come to a millisecond or more.
	manySteps = 256
)

// warps returns their number in a launch, unless that depends on data.
func (d *describer) warps(s ptx.Step, p *probe) (n int64, known bool) {
	n, known = p.integer(d.tasks(s))
	if n = min(n, plan.MaxWarps); s.Kernel.Together {
		n *= int64(s.Kernel.Warps)
	}
	return n, known
}

// warnOfLaunch looks for sizes at which a few warps do long work. That is a warning if no other sizes bring many warps, and otherwise a note.
func (d *describer) warnOfLaunch(s ptx.Step, at place) {
	var narrow *probe
	wide := false
	for _, p := range at.probes {
		switch n, known := d.warps(s, p); {
		case !known || n >= fewWarps:
			wide = true
		case narrow == nil && n > 0 && p.work(d.reading, s.Instr.Blocks[0]) > longWork:
			narrow = p
		}
	}
	if narrow == nil {
		return
	}
	n, _ := d.warps(s, narrow)
	idle := fmt.Sprintf("%d warps do all of its long work%s", n, narrow)
	if n == 1 {
		idle = fmt.Sprint("1 warp does all of its long work", narrow)
	}
	if wide {
		d.say(at, "note: it fills the card only at some sizes: "+idle)
	} else {
		d.say(at, "warning: it cannot fill the card: "+idle)
	}
}

// warnOfLoop looks for sizes at which a host's loop has many steps. That is a warning if each has only a few warps, and otherwise a note.
func (d *describer) warnOfLoop(s ptx.Step, at place) {
	note := ""
	for _, p := range at.probes {
		n, known := p.integer(d.trips[s.Instr])
		switch widest := d.widest(s.Blocks[0], p); {
		case known && n < manySteps, widest == 0:
		case widest < fewWarps:
			d.say(at, fmt.Sprintf("warning: each step has launches of its own, and%s none has more than %d threads", p, widest*plan.WarpSize))
			return
		default:
			note = "note: each step has launches of its own, so the card is busy only if the steps are large"
		}
	}
	if note != "" {
		d.say(at, note)
	}
}

// widest returns the most warps in any launch among some steps.
func (d *describer) widest(steps []ptx.Step, p *probe) (most int64) {
	for _, s := range steps {
		if s.Kernel != nil {
			n, known := d.warps(s, p)
			if most = max(most, n); !known {
				return plan.MaxWarps
			}
		}
		for i, inner := range s.Blocks {
			if s.Instr.Kind != loop.Switch || p.allows(d.chooses(s.Instr, i)) {
				most = max(most, d.widest(inner, p))
			}
		}
	}
	return most
}

package sim

import (
	"cmp"
	"fmt"
	"math"
)

// The limits of every architecture that aotc targets.
const (
	maxThreads     = 1024
	maxSharedBytes = 49152
	maxParams      = 4096 / 8
)

// A launch is a kernel being run.
type launch struct {
	device          *Device
	kernel          *kernel
	blocks, threads int
	params, tables  []uint64

	limit int64 // of a warp's instructions
	cut   bool  // a warp of this block has reached it
	gaps  *gaps // is nil unless only some blocks are run

	block   int
	shared  []buffer
	warp    *warp
	waiting *instr // the barrier that earlier warps have reached in this phase
	ballot  bool   // one of them has voted yes there

	lastWindow uint64 // caches a look-up in device.buffers
	lastBuffer *buffer
}

// Launch runs a kernel to its end, or to its first mistake, which is a *[Fault].
func (d *Device) Launch(m *Module, kernel string, blocks, threads int, params []uint64) (err error) {
	k := m.kernels[kernel]
	if k == nil {
		return &Fault{Kind: BadLaunch, Kernel: kernel, Detail: "the module has no such kernel"}
	}
	l := &launch{device: d, kernel: k, blocks: blocks, threads: threads, params: params}
	if problem := l.refusal(); problem != "" {
		return &Fault{Kind: BadLaunch, Kernel: kernel, Line: k.line, Detail: problem}
	}
	defer catch[*Fault](&err)
	d.Stats.Launches++
	l.tables, l.shared = d.load(m), make([]buffer, len(k.shared))
	warps := (threads + warpSize - 1) / warpSize
	for len(d.warps) < warps {
		d.warps = append(d.warps, &warp{number: len(d.warps)})
	}
	d.clock.launch = d.clock.tick()
	counts := l.runBlocks(d.warps[:warps])
	if d.Observe != nil {
		d.Observe(counts)
	}
	return nil
}

// refusal says why a driver would refuse the launch, if it would.
func (l *launch) refusal() string {
	k, shared := l.kernel, 0
	for _, bytes := range k.shared {
		shared = (shared+alignment-1)/alignment*alignment + bytes
	}
	switch {
	case l.blocks < 1 || l.blocks > math.MaxInt32 || l.threads < 1 || l.threads > maxThreads:
		return fmt.Sprintf("there cannot be %d blocks of %d threads", l.blocks, l.threads)
	case k.threads != 0 && k.threads != l.threads:
		return fmt.Sprintf("%d threads to a block, but .reqntid is %d", l.threads, k.threads)
	case len(l.params) != k.params:
		return fmt.Sprintf("%d parameters, but the kernel takes %d", len(l.params), k.params)
	case k.params > maxParams:
		return fmt.Sprintf("%d parameters, but the limit is %d", k.params, maxParams)
	case shared > maxSharedBytes:
		return fmt.Sprintf("%d bytes of shared memory, but the limit is %d", shared, maxSharedBytes)
	}
	return ""
}

func (l *launch) runBlock(warps []*warp) {
	for i, bytes := range l.kernel.shared {
		l.shared[i] = buffer{size: bytes}
	}
	for _, w := range warps {
		l.start(w)
	}
	c := &l.device.clock
	c.block, l.cut = c.tick(), false
	for {
		c.phase, l.waiting, l.ballot = c.tick(), nil, false
		for _, w := range warps {
			c.turn, l.warp = c.tick(), w
			reached := l.run()
			if w.number > 0 && reached != l.waiting && !l.cut {
				panic(l.fault(cmp.Or(reached, l.waiting), 0, Divergent, fmt.Sprintf("warp %d %s, but warp 0 %s", w.number, fate(reached), fate(l.waiting))))
			}
			l.waiting = reached
		}
		if l.waiting == nil || l.cut {
			return
		}
		if l.waiting.action == blockVote {
			for _, w := range warps {
				w.setAll(l.waiting.operands[0], flag(l.ballot))
			}
		}
	}
}

func fate(barrier *instr) string {
	if barrier == nil {
		return "has ended"
	}
	return fmt.Sprint("waits at line ", barrier.line)
}

// start gives a warp the values that its instructions name but do not compute.
func (l *launch) start(w *warp) {
	w.reset(len(l.kernel.names), l.threads)
	for _, g := range l.kernel.givens {
		switch g.source {
		case fromLiteral:
			w.setAll(g.slot, g.n)
		case fromParam:
			w.setAll(g.slot, l.params[g.n])
		case fromTable:
			w.setAll(g.slot, l.tables[g.n])
		case fromShared:
			w.setAll(g.slot, (sharedWindow+g.n)<<windowBits)
		case fromBlock:
			w.setAll(g.slot, uint64(l.block))
		case fromBlocks:
			w.setAll(g.slot, uint64(l.blocks))
		case fromThread:
			for lane := range warpSize {
				w.spread[g.slot][lane] = uint64(w.number*warpSize + lane)
			}
			w.changed(g.slot, w.present)
		}
	}
}

func (l *launch) fault(in *instr, lane int, kind Kind, detail string) *Fault {
	return &Fault{Kind: kind, Kernel: l.kernel.name, Line: in.line, Block: l.block, Thread: l.warp.number*warpSize + lane, Detail: detail}
}

package sim

import "fmt"

// run executes the present warp until it ends, or reaches a barrier of the block, which it returns.
func (l *launch) run() *instr {
	w, code := l.warp, l.kernel.code
	for len(w.paths) > 0 {
		for p := w.resume(); p.lanes != 0; {
			in := &code[p.next]
			p.next++
			if w.instructions++; w.instructions > l.limit {
				l.cut = true
				return nil
			}
			switch active := l.enabled(in, p.lanes); {
			case active == 0:
			case in.action == compute:
				l.compute(in, active)
			case in.action == access && (in.use == polling || in.use == flagging) && l.accessHost(in, active):
			case in.action == access:
				// A cancellation waits while a barrier does, so that faults do not depend on its timing.
				if in.use == polling && l.waiting == nil {
					l.device.deliver()
				}
				l.access(in, active)
			case in.action == branch && active == p.lanes:
				p.next = in.target
			case in.action == branch:
				w.park(path{in.target, active})
				p.lanes &^= active
			case in.action == exit:
				p.lanes &^= active
			default:
				l.collective(in, active)
				if in.action == blockBarrier || in.action == blockVote {
					w.park(p)
					return in
				}
			}
			if len(w.paths) > 0 && w.paths[len(w.paths)-1].next <= p.next {
				w.park(p)
				break
			}
		}
	}
	return nil
}

// enabled returns those of some lanes that pass an instruction's guard, and checks that they have set what it reads.
func (l *launch) enabled(in *instr, active mask) mask {
	if in.guard != noSlot {
		l.need(in, in.guard, active)
		active &= l.warp.truth(in.guard) ^ in.negate
	}
	if l.device.Mode == Checked {
		for _, r := range in.operands[in.firstRead:in.endRead] {
			l.need(in, r, active)
		}
	}
	return active
}

func (l *launch) need(in *instr, r slot, active mask) {
	if active&^l.warp.registers[r].set != 0 {
		l.unset(in, r, active)
	}
}

func (l *launch) unset(in *instr, r slot, active mask) {
	panic(l.fault(in, (active &^ l.warp.registers[r].set).first(), Uninitialised, "register "+l.kernel.names[r]))
}

func (l *launch) compute(in *instr, active mask) {
	w, eval, to := l.warp, in.eval, in.operands[0]
	if in.specified != nil {
		l.checkDivision(in, active)
	}
	x, y, z := &w.registers[in.operands[1]], &w.registers[in.operands[2]], &w.registers[in.operands[3]]
	if active == w.present && !x.varies && !y.varies && !z.varies {
		w.setAll(to, eval(x.value, y.value, z.value))
		return
	}
	a, b, c := w.lanes(in.operands[1]), w.lanes(in.operands[2]), w.lanes(in.operands[3])
	switch {
	case active == allLanes && in.wide != nil:
		in.wide(&w.spread[to], a, b, c)
	case active == allLanes:
		d := &w.spread[to]
		for lane := range d {
			d[lane] = eval(a[lane], b[lane], c[lane])
		}
	default:
		d := w.lanes(to)
		for lane := range active.each {
			d[lane] = eval(a[lane], b[lane], c[lane])
		}
	}
	w.changed(to, active)
}

func (l *launch) checkDivision(in *instr, active mask) {
	a, b := l.warp.lanes(in.operands[1]), l.warp.lanes(in.operands[2])
	for lane := range active.each {
		if b[lane] == 0 {
			panic(l.fault(in, lane, BadDivision, "division by zero"))
		} else if !in.specified(a[lane], b[lane]) {
			panic(l.fault(in, lane, BadDivision, "the quotient overflows"))
		}
	}
}

// collective runs an instruction that needs the whole warp.
func (l *launch) collective(in *instr, active mask) {
	w := l.warp
	if active != w.present {
		panic(l.fault(in, active.first(), Divergent, fmt.Sprintf("only lanes %#08x of the warp take part", uint32(active))))
	}
	switch in.action {
	case warpBarrier:
		l.device.clock.tick()
	case vote:
		w.setAll(in.operands[0], flag(w.truth(in.operands[1])&active != 0))
	case blockVote:
		l.ballot = l.ballot || w.truth(in.operands[1])&active != 0
	case shuffle:
		l.shuffle(in)
	}
}

// shuffle's third source packs the last lane of a segment, and above it the bits of a lane that number its segment.
func (l *launch) shuffle(in *instr) {
	w := l.warp
	values, wanted, packed := *w.lanes(in.operands[1]), w.lanes(in.operands[2]), w.lanes(in.operands[3])
	for lane := range w.present.each {
		segment := int((packed[lane] >> 8) % warpSize)
		first := lane & segment
		last := first | int(packed[lane]%warpSize)&^segment
		from := first | int(wanted[lane]%warpSize)&^segment
		if from > last {
			from = lane
		}
		if w.present>>from&1 == 0 {
			panic(l.fault(in, lane, Divergent, fmt.Sprintf("the warp has no lane %d", from)))
		}
		w.spread[in.operands[0]][lane] = values[from]
	}
	w.changed(in.operands[0], w.present)
}

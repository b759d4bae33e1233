package sim_test

import (
	"sync/atomic"
	"testing"

	"github.com/aotc/aotc/ptx/sim"
)

func TestMappedWords(t *testing.T) {
	r, mapped := newRig(t), make([]atomic.Uint64, 2)
	r.in = r.Map(mapped)
	go mapped[0].Store(7)
	check(t, r.run(t, "L0: ld.volatile.global.u64 %d7, [%d0]; setp.eq.s64 %p0, %d7, 0; @%p0 bra L0; st.volatile.global.u64 [%d0+8], %d7;", 1, 64))
	if got := mapped[1].Load(); got != 7 || r.Stats.HostAccesses < 4 {
		t.Errorf("got %d after %d accesses, want 7 after at least 4", got, r.Stats.HostAccesses)
	}
	wantFault(t, r.run(t, "ld.volatile.global.u64 %d7, [%d0+16];", 1, 1), sim.Overrun, "offset 16 of 2 mapped words")
	wantFault(t, r.run(t, "ld.volatile.global.u64 %d7, [%d0+4];", 1, 1), sim.Misaligned, "offset 4")
	wantFault(t, r.run(t, "ld.global.b64 %d7, [%d0];", 1, 1), sim.Overrun, "8 bytes")
	r.Unmap(r.in)
	wantFault(t, r.run(t, "ld.volatile.global.u64 %d7, [%d0];", 1, 1), sim.Overrun, "has been freed")
}

func TestVolatileStoresRaceOnlyWithPlainAccesses(t *testing.T) {
	r := newRig(t)
	check(t, r.run(t, "st.volatile.global.u64 [%d1], %d3;", 2, 64))
	wantFault(t, r.run(t, "st.volatile.global.u64 [%d1], %d3; ld.global.b64 %d7, [%d1];", 2, 64), sim.Race, "volatile store")
}

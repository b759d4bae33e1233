package cache

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// Time is simulated here, so the figures are exact.
func TestPatience(t *testing.T) {
	const limit, refund = 10 * time.Second, 25 * time.Millisecond
	for name, c := range map[string]struct {
		latency, pause time.Duration // of each round of requests, and between rounds
		answers        int           // in a round
		rounds         int           // that it lasts, of 1000
	}{
		"silent":                      {time.Hour, 0, 1, 0},
		"just within the limit":       {limit - time.Second, time.Hour, 1, 1},
		"slower than compiling":       {time.Second + refund, 0, 1, 9},
		"as quick as compiling":       {refund, 0, 1, 1000},
		"distant, but many at a time": {inFlight * refund, 0, inFlight, 1000},
	} {
		synctest.Test(t, func(t *testing.T) {
			var gaveUp atomic.Bool
			p := patience{limit: limit, giveUp: func() { gaveUp.Store(true) }}
			// No credit is saved up for later.
			for range 10_000 {
				p.refund(refund)
			}
			rounds := 0
			for ; rounds < 1000; rounds++ {
				first, second := p.wait(), p.wait() // two who wait lose no more time than one
				time.Sleep(c.latency)
				first()
				if second(); gaveUp.Load() {
					break
				}
				for range c.answers {
					p.refund(refund)
				}
				time.Sleep(c.pause)
			}
			if rounds != c.rounds {
				t.Errorf("%s: it lasted %d rounds, want %d", name, rounds, c.rounds)
			}
			for range 10_000 {
				p.refund(refund)
			}
			if p.strained() != (rounds < 1000) {
				t.Errorf("%s: strained is %t", name, p.strained())
			}
			if want := time.Duration(min(rounds+1, 1000)) * c.latency; p.total() != want {
				t.Errorf("%s: it waited for %v, want %v", name, p.total(), want)
			}
		})
	}
}

package sim

import (
	"fmt"
	"math/bits"
)

// A use is a way of touching memory.
type use uint8

const (
	reading use = iota
	writing
	polling  // ld.volatile or ld.relaxed
	reducing // red
	flagging // st.volatile
	uses
)

var useNames = [uses]string{"load", "store", "volatile load", "reduction", "volatile store"}

// rivals lists, for each use, those that it races with.
var rivals = [uses][]use{
	reading:  {writing, reducing, flagging},
	writing:  {reading, writing, polling, reducing, flagging},
	polling:  {writing},
	reducing: {reading, writing},
	flagging: {reading, writing},
}

// A clock ticks whenever a warp starts to run or passes a barrier. Since warps take turns, the
// time of an access says whose it was: each field is when the present one of its kind began.
// A phase is the part of a block between two bar.syncs, and each warp has one turn in it.
type clock struct{ launch, block, phase, turn, now uint64 }

func (c *clock) tick() uint64 {
	c.now++
	return c.now
}

// A stamp records an access: its time, its line (or 0 if that does not fit) and its lane.
type stamp uint64

const (
	laneBits  = 6
	lineBits  = 20
	manyLanes = warpSize // stands for more than one
)

func (c *clock) stamp(line, lane int) stamp {
	if line >= 1<<lineBits {
		line = 0
	}
	return stamp(c.now<<(lineBits+laneBits)) | stamp(line<<laneBits|lane)
}

func (s stamp) time() uint64 { return uint64(s >> (lineBits + laneBits)) }
func (s stamp) line() int    { return int(s >> laneBits % (1 << lineBits)) }
func (s stamp) lane() int    { return int(s % (1 << laneBits)) }

// A stranger is the maker of an earlier access that no barrier has ordered before the present one.
type stranger uint8

const (
	nobody stranger = iota
	otherLane
	otherWarp
	otherBlock
)

var strangerNames = [...]string{
	otherLane:  "another lane, with no bar.warp.sync between them",
	otherWarp:  "another warp, with no bar.sync between them",
	otherBlock: "another block",
}

func (c *clock) stranger(earlier stamp, lane int) stranger {
	switch t := earlier.time(); {
	case t < c.launch:
		return nobody
	case t < c.block:
		return otherBlock
	case c.phase <= t && t < c.turn:
		return otherWarp
	case t == c.now && (earlier.lane() != lane || lane == manyLanes):
		return otherLane
	}
	return nobody
}

// A history holds one stamp for each use of each cell of a page. One is enough, because
// whatever would race with a later access would also race with a stranger's earlier one.
// Cells are as wide as the narrowest access so far.
type history struct {
	bytes  int
	shift  uint8 // log₂ of a cell's bytes
	stamps [uses][]stamp
}

func newHistory(bytes int) history { return history{bytes: bytes, shift: 4} }

func (h *history) cells() int { return (h.bytes-1)>>h.shift + 1 }

func (h *history) narrow(bytes int) {
	before := h.shift
	h.shift = uint8(bits.TrailingZeros(uint(bytes)))
	for u, wide := range h.stamps {
		if wide != nil {
			h.stamps[u] = make([]stamp, h.cells())
			for i := range h.stamps[u] {
				h.stamps[u][i] = wide[i>>(before-h.shift)]
			}
		}
	}
}

// record notes an aligned access. If that races with an earlier one, it describes the race.
func (h *history) record(c *clock, u use, at, bytes int, s stamp) (race string) {
	if bytes < 1<<h.shift {
		h.narrow(bytes)
	}
	if h.stamps[u] == nil {
		h.stamps[u] = make([]stamp, h.cells())
	}
	for cell := at >> h.shift; cell < (at+bytes)>>h.shift; cell++ {
		for _, rival := range rivals[u] {
			if earlier := h.stamps[rival]; earlier != nil {
				if who := c.stranger(earlier[cell], s.lane()); who != nobody {
					return fmt.Sprintf("this %s meets the %s at line %d by %s", useNames[u], useNames[rival], earlier[cell].line(), strangerNames[who])
				}
			}
		}
		switch kept := &h.stamps[u][cell]; c.stranger(*kept, s.lane()) {
		case nobody:
			*kept = s
		case otherLane:
			*kept = c.stamp(s.line(), manyLanes)
		}
	}
	return ""
}

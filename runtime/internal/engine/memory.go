package engine

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A budget keeps a Call within its memory limit. Go cannot recover from an
// allocation that fails, so one that might is refused beforehand.
type budget struct {
	limit int64
	held  atomic.Int64
}

// smallLimit is a limit that even a small container can meet, so small calls never ask how much memory there is.
// Asking reads a dozen files, which takes less time than first touching this many bytes.
const smallLimit = 8 << 20

// addressable is all the room that a 32-bit process can be sure of finding.
const addressable = math.MaxInt / 2

var defaultLimit = sync.OnceValue(func() int64 { return max(machineMemory()/2, smallLimit) })

// FitsProcess reports whether the process could hold this many bytes if it held nothing else. If not, it returns how many it could.
func FitsProcess(bytes int64) (limit int64, ok bool) {
	if bytes <= smallLimit {
		return 0, true
	}
	limit = min(2*defaultLimit(), addressable)
	return limit, bytes <= limit
}

// exchange accounts for giving up old bytes and taking new ones.
func (b *budget) exchange(old, size int64) error {
	held, limit := b.held.Add(size-old), b.limit
	if limit == 0 {
		if limit = smallLimit; held > smallLimit {
			limit = defaultLimit()
		}
	}
	if limit = min(limit, addressable); held > limit {
		b.held.Add(old - size)
		return overLimit(held, limit)
	}
	return nil
}

// ErrMemoryLimit is wrapped by the error of a call that needs more memory than its limit.
var ErrMemoryLimit = errors.New("more than its limit")

func overLimit(need, limit int64) error {
	return fmt.Errorf("the call needs %d bytes of memory, %w of %d", need, ErrMemoryLimit, limit)
}

// replace returns a block of the given size to use in place of old.
func (b *budget) replace(old []uint64, bytes int64) ([]uint64, error) {
	words := (bytes + 7) / 8
	if err := b.exchange(8*int64(len(old)), 8*words); err != nil {
		return old, err
	}
	return NewBlock(words), nil
}

// release gives up all the memory that counts toward the limit. Whoever holds the last results keeps their block alive.
func (s *State) release() {
	s.results, s.log, s.main.arena = results{}, callbackLog{}, arena{}
	clear(s.computed)
	if s.crew != nil {
		for _, seat := range s.crew.seats {
			seat.arena = arena{}
		}
	}
	s.budget.held.Store(0)
}

// NewBlock is a variable so that tests can put guard pages around each block.
var NewBlock = func(words int64) []uint64 { return make([]uint64, words) }

func addressOf(block []uint64) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(block))) }

// results holds two blocks. A call writes the spare one, so the last results can be
// its arguments, and survive if it fails.
type results struct{ current, spare []uint64 }

// next returns the block for a call to write.
func (r *results) next(s *State) (_ []uint64, err error) {
	bytes := s.layout.bytes
	if s.once {
		// These results will be the caller's, and so no longer count.
		r.spare, err = s.budget.replace(nil, bytes)
		s.budget.held.Add(-8 * int64(len(r.spare)))
		return r.spare, err
	}
	err = r.ready(s, bytes)
	return r.spare, err
}

// ready gives the spare block this much room, where no argument lies.
func (r *results) ready(s *State, bytes int64) (err error) {
	if 8*int64(len(r.spare)) < bytes || s.reads(r.spare) {
		r.spare, err = s.budget.replace(r.spare, max(bytes, 8*int64(len(r.spare))))
	}
	if err == nil && 8*int64(len(r.current)) < bytes {
		// The next call will need as much. Whoever holds the last results keeps their block alive.
		r.current, err = s.budget.replace(r.current, bytes)
	}
	return err
}

func (r *results) keep() { r.current, r.spare = r.spare, r.current }

// reads reports whether an argument lies in block.
func (s *State) reads(block []uint64) bool {
	for i := range s.args {
		if a := &s.args[i]; a.bytes > 0 && uintptr(a.data)-addressOf(block) < 8*uintptr(len(block)) {
			return true
		}
	}
	return false
}

// An arena is a thread's scratch memory: a stack of blocks that never move. Native
// code takes memory from the current block by itself, and asks only for the next.
type arena struct {
	blocks [][]uint64
	grew   bool // in this call or, for a seat, in this loop
	passed bool // it has passed over a block, at any time
}

const alignment = 64

func bounds(block []uint64) (start, end uintptr) {
	if len(block) == 0 {
		return 0, 0
	}
	return (addressOf(block) + alignment - 1) &^ (alignment - 1), addressOf(block) + 8*uintptr(len(block))
}

// current returns the number of the block that t takes memory from, or -1.
func (t *thread) current() int {
	for i, block := range t.blocks {
		if _, end := bounds(block); end == t.end && end != 0 {
			return i
		}
	}
	return -1
}

// firstFree returns the number of t's first block that holds nothing live.
func (t *thread) firstFree() int {
	i := t.current()
	if i >= 0 {
		if start, _ := bounds(t.blocks[i]); start == t.top {
			return i
		}
	}
	return i + 1
}

// grow moves t on to a block with room for bytes.
func (t *thread) grow(b *budget, bytes int64) error {
	need := bytes + alignment
	i := t.choose(t.firstFree(), need)
	if !t.fits(i, need) && (i < len(t.blocks) || t.passed) {
		// A tape that has outgrown its block is likely to grow again. The extra, which the limit
		// may refuse, also keeps one that grows slowly from leaving a trail of blocks that it passes over.
		_ = t.reserve(b, i, need+need/4)
	}
	if err := t.reserve(b, i, need); err != nil {
		return err
	}
	t.top, t.end = bounds(t.blocks[i])
	return nil
}

func (a *arena) fits(i int, bytes int64) bool {
	return i < len(a.blocks) && 8*int64(len(a.blocks[i])) >= bytes
}

// choose returns the block for a frame, given the first that is free. Frames that have shrunk may share a
// block, and the next then meets one that was made for another frame. It goes on to the first that fits, so
// that a call of no larger size allocates nothing. One that has grown enlarges the blocks where they are.
func (a *arena) choose(free int, bytes int64) int {
	for i := free; free > 0 && !a.grew && i < len(a.blocks); i++ {
		if a.fits(i, bytes) {
			a.passed = a.passed || i > free
			return i
		}
	}
	return free
}

// reserve makes block i, which holds nothing live, at least this large.
func (a *arena) reserve(b *budget, i int, bytes int64) (err error) {
	for len(a.blocks) <= i {
		a.blocks = append(a.blocks, nil)
	}
	if !a.fits(i, bytes) {
		a.blocks[i], err = b.replace(a.blocks[i], bytes)
		a.grew = true
	}
	return err
}

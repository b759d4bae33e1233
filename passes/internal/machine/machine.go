// Package machine describes what the machines that aotc compiles for can do. The passes
// ask for a capability, and never for the sort of machine, so a new one is a new value here.
package machine

// VectorBytes is the width of a vector on every CPU. Narrower machines use
// several registers for one, so that sums are made in the same order everywhere.
const VectorBytes = 64

// These are the same on every GPU.
const (
	// WarpBits is the logarithm of the number of lanes in a warp.
	WarpBits = 5
	// SectorBytes is the least that is moved to or from the card's memory. Sectors are aligned.
	SectorBytes = 32
)

// Machine is what a program is scheduled and lowered for.
type Machine struct {
	// Warp is the number of lanes in every vector, on a machine where a task is one vector of threads. There,
	// a task is not worth cutting finer than a vector, and tasks share memory only within a block. It is 0 on a CPU.
	Warp int
	// VectorBytes is the size of a vector on a CPU that has them.
	VectorBytes int
	// Registers is the number of vectors that a CPU's registers hold. It does not affect the results.
	Registers int
	// LaneBytes is how much one lane can move at once, if that is more than an element.
	LaneBytes int
	Grain     Grain

	// Calls says that code can call a function. Otherwise every callee is inlined.
	Calls bool
	// FMA says that a multiplication and an addition can be one quick instruction.
	FMA bool
	// Prefetches says that loading early, by a hint, helps.
	Prefetches bool
	// FreeMasks says that a masked or scattered access costs no more than a plain one.
	FreeMasks bool
	// Overreads says that the lanes of scratch memory which hold nothing may be read and written.
	Overreads bool
	// Profiled says that each instruction needs its own position, so work at two positions does not share a function.
	Profiled bool
}

// A Grain says how finely work is shared out. Work is counted in operations on single elements.
type Grain struct {
	// Least is the work below which waking a thread or launching a kernel costs more than it gains.
	Least float64
	// A thread's task has at least 2^WorkBits of work, and there are at most 2^TaskBits.
	WorkBits, TaskBits int
}

// threads is the grain of every CPU, so that all cut a sum alike. Waking a thread takes some tens
// of microseconds, in which one core gets through about two million operations on vectors' elements.
var threads = Grain{Least: 1 << 21, WorkBits: 19, TaskBits: 8}

// CPU returns a processor whose registers hold the given number of vectors.
func CPU(registers int) Machine {
	return Machine{VectorBytes: VectorBytes, Registers: registers, Grain: threads, Calls: true, FMA: true, Prefetches: true, Overreads: true}
}

// PlainGo returns any processor, as Go's compiler sees it: with no vectors, and perhaps no FMA.
func PlainGo() Machine {
	return Machine{Registers: 16, Grain: threads, Calls: true, Prefetches: true, Overreads: true}
}

// GPU returns an NVIDIA card.
func GPU() Machine {
	return Machine{Warp: 1 << WarpBits, LaneBytes: 16, Grain: Grain{Least: 1 << 11}, FMA: true, FreeMasks: true}
}

// HasWarps reports whether a task is a warp.
func (m Machine) HasWarps() bool { return m.Warp > 0 }

// HasVectors reports whether an instruction can work on several elements.
func (m Machine) HasVectors() bool { return m.Lanes(1) > 1 }

// Lanes returns the number in a vector of elements of the given size.
func (m Machine) Lanes(bytes int) int { return max(m.Warp, m.VectorBytes/bytes, 1) }

// RegisterLanes is Lanes for work whose results do not depend on the width, and which moves elements between lanes.
// That is slow across registers, so a machine with few whole vectors gets half of one.
func (m Machine) RegisterLanes(bytes int) int {
	if m.IsWide() {
		return m.Lanes(bytes)
	}
	return max(m.Lanes(bytes)/2, 1)
}

// IsWide reports whether each of the machine's registers holds a whole vector.
func (m Machine) IsWide() bool { return m.Registers >= wideRegisters }

// wideRegisters is the number that AVX-512 has.
const wideRegisters = 32

// Package driver says what package cuda needs of a GPU. NVIDIA's driver is one
// implementation, and aotc's simulator is another; cuda.OpenDriver takes any. Most programs
// need nothing here but [ErrNoMemory].
//
// [Driver] and [Stream] never gain methods. As in database/sql/driver, a new ability comes as a
// separate, optional interface: package cuda asks for it with a type assertion, and does without
// it if it is not there. So an implementation keeps working with every later release.
package driver

import (
	"errors"
	"sync/atomic"
)

// ErrNoMemory is matched, with errors.Is, by the error of an Alloc that the card has no room
// for, and so by that of a call or an upload that fails for this reason.
var ErrNoMemory = errors.New("the GPU is out of memory")

// Card describes a GPU. It may gain fields, whose zero values will mean that nothing is known.
type Card struct {
	// Name is for people, such as "NVIDIA H100".
	Name string
	// SM is the compute capability: 86 for 8.6. It chooses among cubins, and 0 fits none.
	SM int
	// Memory is the card's size in bytes, which bounds a call that has no limit of its own.
	Memory int64
	// Multiprocessors is their number, by which work is cut into enough parts to fill the card.
	Multiprocessors int
}

// Module is the handle of loaded code.
type Module uintptr

// Kernel is the handle of one of a Module's entries.
type Kernel uintptr

// Driver is one open card. It is safe for concurrent use.
type Driver interface {
	// Card describes the card.
	Card() Card
	// Enter lets the calling goroutine use the card until it calls Leave. The two go around every
	// use of a Stream, and of the methods from Load to NewStream. Pairs may be nested.
	Enter() error
	// Leave ends an Enter that succeeded.
	Leave()

	// Load puts PTX or a cubin on the card.
	Load(image string) (Module, error)
	// Unload frees a module, and with it its kernels.
	Unload(m Module) error
	// Kernel finds an entry of a module.
	Kernel(m Module, name string) (Kernel, error)
	// Alloc returns memory that need not be cleared, at an address that is a multiple of 256. The size is positive.
	Alloc(bytes int64) (address uint64, err error)
	// Free takes an address that Alloc returned, and that no launch still uses.
	Free(address uint64) error
	// NewStream returns a stream that never waits for another.
	NewStream() (Stream, error)

	// Close gives up the card. Nothing is called after it.
	Close() error
}

// Mapper is an optional interface of a [Driver]. With it, a call is cancelled without any use of the
// driver, which may be blocked behind the very kernel that is to stop. Without it, or if Map fails, a
// call that can be cancelled waits by asking [Stream.Idle], and uses [Stream.Interrupt].
type Mapper interface {
	// Map returns n words of the host's memory, and the address at which kernels find them. A running kernel's
	// volatile loads see what the host stores there, and the host sees a kernel's stores after [Stream.Wait].
	// Like Unmap, it is called between Enter and Leave.
	Map(n int) (words []atomic.Uint64, address uint64, err error)
	// Unmap frees words that Map returned, and that no launch still uses.
	Unmap(words []atomic.Uint64) error
}

// Stream runs launches in order, some time after they are made. One goroutine uses it at a time.
// No method keeps a slice that it is given.
type Stream interface {
	// Launch queues a kernel, with so many blocks of so many threads. Each parameter is 64 bits.
	Launch(k Kernel, blocks, threads int, params []uint64) error
	// Discard says that later launches will write this memory before they read it. It is a hint,
	// with which a simulator can report stale reads, and may be ignored.
	Discard(address uint64, bytes int64)
	// Wait returns when the launches and writes so far have ended, with the error of any that failed.
	Wait() error
	// Idle reports, without waiting, whether the launches have ended, or the error of one that failed.
	Idle() (bool, error)
	// Write copies at least one byte to the card, and does not wait for launches. This stream's
	// later launches and reads see it, and other streams do after the next Wait.
	Write(address uint64, data []byte) error
	// Read copies at least one byte from the card, and does not wait for launches.
	Read(address uint64, into []byte) error
	// Interrupt zeroes an aligned 64-bit word while launches run, so that they see it.
	Interrupt(address uint64) error
	// Close frees the stream, whose launches have ended.
	Close() error
}

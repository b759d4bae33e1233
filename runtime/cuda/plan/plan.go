// Package plan describes what the host does to run a program on a GPU: which kernels it
// launches, with what, and in which order. Programs have no use for it. Committed code
// depends on these numbers and rules, so they never change. New ops go at the end of the list,
// and the structs may gain fields whose zero values mean what is said here.
//
// # Kernels
//
// A kernel runs some number of tasks. Each takes a warp, or a whole block if the kernel
// says so, and a warp that has done one goes on to the task that is as many further on
// as there are warps. So a launch has either a warp for each task, or a power of two of
// them; and it never has more than [MaxWarps]. Grids and blocks have one dimension.
//
// Every parameter is 64 bits. The first [FixedParams] are the runtime's, and the rest are the step's.
//
// # Stopping
//
// A kernel never traps. A task that cannot go on writes a request, in package abi's form,
// to record number task%MaxWarps, and lowers the status word to its own key: the Launch
// parameter plus the task's number. The request is a Fail, a TooLarge, or a Grow that
// gives the private bytes that a warp needs. A task stops, without a request, once it
// sees a status below its own key. So later launches do nothing, the lowest key is the
// first fault, and the host cancels a call by writing 0.
//
// A kernel with private memory may be launched again after a Grow, and gives the same results.
//
// # The mailbox
//
// A copy to or from the status goes through the driver, which is slow and may be blocked. So a plan that
// has a [Mailbox] step gives that address to each of its kernels. It is that of two words, which are in the
// host's own memory if the driver allows. Now and then a task of a kernel lowers the status to the
// first word, so the host can also cancel a call by writing 0 there. A task that makes a request sets the
// second, so while that is 0 the host need not read the status.
package plan

const (
	// WarpSize is the number of threads in a warp.
	WarpSize = 32
	// MaxWarps is the most warps in a launch, and the number of records.
	MaxWarps = 8192
	// TaskBits is the part of a key that holds the task. Launches are numbered from 1 in the bits above.
	TaskBits = 40
	// RecordWords is the length of a record, in 64-bit words.
	RecordWords = 8
)

// Running is the status while no task has stopped.
const Running = 1<<64 - 1

// The words of a mailbox.
const (
	Cancel  = iota // Running, or 0 once the host has cancelled the call
	Stopped        // 0, until a task makes a request

	MailboxWords // the number of these
)

// The parameters that every kernel starts with.
const (
	Globals      = iota // the address of Plan.Globals words, of which the first is the status
	Records             // the address of MaxWarps records
	Launch              // the launch's number, shifted left by TaskBits
	Tasks               // their number, which is positive
	Private             // the address of the warps' private memory, one after another
	PrivateBytes        // for each warp, a multiple of 256

	FixedParams // the number of these
)

// Plan is the host's part of a program.
type Plan struct {
	Kernels []Kernel // which Run steps number
	Steps   []Step   // run in order, until the last is passed
	// Registers counts the host's words, and Globals the device's, in which kernels leave scalars for each other.
	Registers, Globals int
}

// Kernel describes one entry of the module.
type Kernel struct {
	// Name is the entry's. Several kernels may have the same one.
	Name string
	// Warps is the number in a block, unless one block has all there are.
	Warps int
	// Together says that a block's warps share each task, so a launch counts blocks where it would count warps.
	Together bool
	// Private says that the kernel uses private memory, and may ask for more.
	Private bool
}

// Step is one instruction for the host.
type Step struct {
	Op   Op      // what it does
	To   int32   // the register for the result, if the op has one
	N    int64   // a constant, for the ops that mention it
	Args []int32 // the registers that hold the operands
}

// Op says what a Step does. A bool is 0 or 1, and integers are signed and wrap.
type Op uint8

// The ops, with their operands.
const (
	Const Op = iota // N
	// Word is word N of the call: the value of each size name, then each parameter (a scalar's
	// bits, an array's address on the device), then the address on the device of each large constant, and of each result.
	Word
	Move // x

	Add    // x, y: their sum. The ops down to Le have the same operands.
	Sub    // x - y
	Mul    // x * y
	Div    // x / y, rounded toward zero; x/0 is 0
	Rem    // x % y, which has the sign of x; x%0 is 0
	Min    // the lesser
	Max    // the greater
	And    // x & y
	Or     // x | y
	Xor    // x ^ y
	Shl    // x << y, with y taken modulo 64
	Shr    // x >> y, likewise; it keeps the sign
	Eq     // x == y
	Ne     // x != y
	Lt     // x < y
	Le     // x <= y
	Select // p, x, y: x if p is not 0, and otherwise y

	ToFloat  // x: as the bits of an f64, which the next five take
	FloatAdd // x, y: x + y
	FloatMul // x, y: x * y
	FloatAbs // x: its magnitude
	FloatLt  // x, y: x < y
	FloatLe  // x, y: x <= y

	Jump       // goes on at step N
	JumpUnless // p: goes on at step N if p is 0
	Poll       // ends each turn of a loop: the call may be cancelled here, or found to have failed

	Alloc   // bytes: the address of scratch memory on the device, aligned to 256 bytes
	Release // address: frees that Alloc, which is the last one not yet freed
	Run     // tasks, parameters...: launches kernel N, unless there are no tasks
	Fetch   // global word N, once the launches so far have ended

	// These are package abi's requests. N numbers the callback or the line, and addresses are on the device.
	// A fault in an earlier launch comes before any of them.

	TooLarge // stops the call because its sizes overflow
	Callback // addresses of inputs and outputs...
	Record   // starts logging callbacks, and gives the place in the log
	Recorded // ends a Record
	Replay   // place, addresses of outputs...: gives the next place
	Forget   // place: drops the log from there on
	Print    // the shape and the address of each array...

	Processors // the number of the card's multiprocessors, which is positive
	Mailbox    // the address of the call's mailbox

	// These are package abi's too, but do not wait for earlier launches.

	Place    // sizes...: the address on the device for result N, whose word is not used
	Announce // sizes...: those of the next Callback or Replay, which has the number N
)

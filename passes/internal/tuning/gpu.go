package tuning

// Filling a GPU. No card has been measured, so these come from NVIDIA's published figures.
const (
	// WarpsPerProcessor is the number that hide the wait for memory: half of the 64 that most multiprocessors can hold. (order)
	WarpsPerProcessor = 32
	// LeastFullCard is the least number of warps that work is cut for: 32,768 threads. (order)
	LeastFullCard = 1024
)

// A GPU's nests.
const (
	// LightSteps is the number of loads from each array that a thread has under way. A full card then has about
	// 2 MB on the way, which is what memory delivers while it answers one. (order)
	LightSteps = 4
	// CrossingBits bounds the lanes along one axis of a transposition to 8, which is a sector of f32. The other axis has 4, a sector of f64.
	CrossingBits = 3
	// SquareWarps share a square of a larger transposition, so that each has LightSteps rows of it.
	SquareWarps = 8
	// CrossingLoads is the most operands that are copied to shared memory for that. In f64 they take 33 of the 48 KiB there are.
	CrossingLoads = 4
	// WideRowSteps is the length of a row, in vectors of 128 bits a lane, from which its uneven end matters little.
	WideRowSteps = 4
	// SumWarps is the most that share the terms of a reduction through shared memory. Eight such blocks fill a multiprocessor. (order)
	SumWarps = 8
	// MaxParts is the most teams that share them: enough for 256 multiprocessors. (order)
	MaxParts = 1024
	// StepsForALaunch is the number of steps, each of which waits for memory, that take as long as one more launch.
	// StepsForMoreWarps replaces it if there are LeastFullCard warps already, so that more would save only part of the time. (order)
	StepsForALaunch   = 4
	StepsForMoreWarps = 64
)

// A GPU's loops and tiles.
const (
	// OneWarpElements is the most that an op in a loop may have, for the loop to be run by one warp. That takes 32 steps
	// of about a fifth of a microsecond, which is as long as the launch or two that the host would need.
	OneWarpElements = 1024
	// WarpMatrix is the most elements of a matrix that is left to one warp in a Vmap of loops. A larger one could fill a block.
	WarpMatrix = 1024
	// MaxWarpRuns and WarpSumBytes bound the runs of tiles that have sums, as MaxRuns does on a CPU. Each run has
	// a warp, and an H100 needs about so many. Each also has its own copy of the sums, for which there must be memory. (order)
	MaxWarpRuns  = 4096
	WarpSumBytes = 64 << 20
	// ShortTotal is the length up to which running totals stay a loop, which is as quick as passing them between lanes. (order)
	ShortTotal = 8
	// HugeBytes is how much must pass between the ops of a group with no loop, for a GPU to tile it. A tile is
	// slower than a launch for each op, as its warp waits for memory between them, so it is there only to spare memory.
	HugeBytes = 1 << 30
	// Balloon is how many times as large as the group's operands and results that must be. Otherwise they would fill the card themselves.
	Balloon = 16
)

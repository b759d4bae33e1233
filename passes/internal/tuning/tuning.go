// Package tuning holds the numbers that trade speed, memory and build time against each other, each with
// its reason. None of them decides whether a result is right. Those marked "order" set the order
// of a sum, and so its last bits. A row of make bench that a number bears on is named in brackets.
//
// What differs from one machine to another is in package machine.
package tuning

// Calls, and other work that is compiled once.
const (
	// HeavyOp is the weight of an op that becomes a long formula or a loop nest of its own, where an addition
	// weighs 1. LLVM takes about that much longer over one; docs/limits.md has figures.
	HeavyOp = 20
	// InlineBudget is the weight that copying a callee to all its calls may add to a program: seven more dense layers,
	// or a few tenths of a second.
	InlineBudget = 300
	// HotInlineBudget is for a callee in a Vmap, and for a small one in a loop. It
	// covers the thirty copies that the gradient of an ODE makes of its right side.
	HotInlineBudget = 3000
	// SmallCallee is the weight up to which the few nanoseconds of a call would be more than a tenth of its time.
	SmallCallee = 100
	// SharedWeight is the least weight of a loop, tile or branch that becomes a callee if it occurs twice:
	// a loop and two nests. A call costs a few nanoseconds, which less work than that would notice.
	SharedWeight = 3 * HeavyOp
	// ScalarShare multiplies that for one that works only on scalars. Those are quick to compile, and as
	// callees they lose what LLVM does with their constants: up to 15% on AVX2. [particle]
	ScalarShare = 10
	// LongRegion is the number of nests beyond which each is a function, even if it is small. LLVM's
	// time grows faster than a function's length, and in so long a region many nests are equal. [compile/long]
	LongRegion = 32
)

// Searches that are cut short, to keep the build time in proportion to the program. A miss costs only speed.
const (
	// SimplifyRounds bounds the rounds of simplification. Each prunes one more level of nested loops.
	SimplifyRounds = 6
	// InPlaceRounds bounds the rewriting of updates. Each round takes one row or transpose off a chain of them.
	InPlaceRounds = 8
	// IndexDepth is how many ops deep an index is traced, to read through a view. That arithmetic is done again for each read.
	IndexDepth = 8
	// SearchDepth is how far back a value is traced, to see that it is a constant, comes from sizes
	// alone, or can be read by its offset. A choice between two forms of a checkpointed loop is the deepest.
	SearchDepth = 6
	// LookAhead is the number of groups that are compared with the first that is worth tiling.
	LookAhead = 24
	// LookBack is the number of steps that are searched for a nest to join.
	LookBack = 16
)

// Small arrays.
const (
	// SmallArray is the most elements of an array that is about as quick to copy as to index: 16 vectors of f64.
	SmallArray = 128
	// IndexedCost is how many times as long an indexed access takes as one that follows another.
	IndexedCost = 4
	// SmallAxis is the longest axis that is always better unrolled: it would fill at most half a vector of f64. [ba]
	SmallAxis = 4
	// JoinedAxis is the longest axis that is unrolled because it is put together from small parts: a 4×4 transform. [ht]
	JoinedAxis = 16
	// MaxPieces bounds the pieces into which one value is unrolled, and so the growth of the program.
	MaxPieces = 64
	// MaxFolded is the most elements of a constant that is copied to be sliced. Copies of a longer one would swell the code.
	MaxFolded = 256
	// MaxRotation is the longest cycle of carries that is unrolled so that each stays where it is. The step
	// is compiled once for each, and a wave equation has 3.
	MaxRotation = 3
	// LaneArray is the most elements that a step of a mapped loop may work on at once, and still be better
	// in one lane than with vectors of its own. It also bounds the captured values whose cotangents are stacked
	// for each step, which is what keeps the steps independent going backward. [particle, saddle]
	LaneArray = 32
	// SmallSlot is the most bytes of scratch that are not worth a frame of their own: a page.
	SmallSlot = 4096
)

// Fusion.
const (
	// CheapOps bounds the quick ops behind an array that is computed again at each use. About
	// that many fit in the time of a load that misses the level 1 cache.
	CheapOps = 8
	// PositionalDepth is how many steps from its index an array may be, and still be copied into each loop that uses it.
	// A mask such as i < n needs 2. Deeper ones are worth computing once, outside the loop.
	PositionalDepth = 2
	// ShallowOps bounds the quick ops by which an array is recomputed from a stored one, to spare a store and a load.
	ShallowOps = 3
	// InlineOps bounds one fused expression, so that its values fit in the registers.
	InlineOps = 150
	// NestOps bounds all the expressions of one nest. LLVM's time grows faster than a loop's length.
	NestOps = 1200
	// RowCopies is the most rows that one nest copies out of arrays, as it does each layer's weights out of a stack. A processor
	// prefetches only so many streams. [compile/calls]
	RowCopies = 4
	// EdgeParts is the most operands of a Concat that is fused and not copied: an array, and an edge at each
	// end, as boundary conditions give. Each further operand costs a select for every element. [ode]
	EdgeParts = 3
)

// Vectors. Costs are for one element, and an addition costs 1.
const (
	// ElementaryCost and DivisionCost are the rough costs of those functions.
	ElementaryCost = 20
	DivisionCost   = 8
	// LightNest is the cost below which a sum waits for its last addition, unless it has several vectors under way.
	LightNest = 64
	// HeavyNest is the cost above which masking every iteration costs less than compiling the body twice.
	HeavyNest = 100
	// LongChain is the cost of a chain of dependent operations from which a nest is interleaved: two elementary functions.
	// One alone gains about a tenth, which is not worth five times the code. [greeks]
	LongChain = 40
	// LongChainInStep replaces it in a loop, if the length is not a constant. Choosing between two forms costs a short
	// axis about 5 ns each time, which would be a tenth of a recurrent cell's step. A random number's chain is longer. [lstm]
	LongChainInStep = 60
	// InterleavedVectors is the number that such a nest takes at once. Two gain half as much, and more would not fit in the registers.
	InterleavedVectors = 4
	// A nest of at most ShortNestCost, in a solver's inner loop, has a second form for up to ShortNest elements. Getting ready for threads
	// takes some 7 ns, which is more than those do. A heavier nest hardly notices. ShortNest is within one block of a sum.
	ShortNest     = 128
	ShortNestCost = 100
	// ManyChoices is the number of selects by one condition from which a test of the whole vector, and a second body, cost less than
	// they do. The inverse error function that JAX's normal random numbers use has 9 in f32 and 40 in f64. [imported/go/greeks]
	ManyChoices = 8
	// RecurrenceParts bounds the parts into which a loop of scalars is split: two loops, and whole arrays around each. That
	// is enough for a recurrence, its density and their sum. [plain/garch]
	RecurrenceParts = 5
	// RecurrenceOps bounds the step of such a loop: twice that of a GARCH model's gradient with Student's t. A longer one would take many nests to compile.
	RecurrenceOps = 250
	// PassedCost is that of storing a value in one such part and loading it in another, from a level 2 cache.
	PassedCost = 4
	// StridedCost is the cost of each lane of an access that is neither consecutive nor constant.
	StridedCost = 2
	// ResultShare scales that for the result of a reduction, which is written once for many terms.
	ResultShare = 0.1
	// SumBlock is the number of terms that a lane adds up before it passes them on to a second sum, in
	// f64. It keeps a long sum's error from growing with its length. (order)
	SumBlock = 32
	// A sum down the columns of a large matrix reads ColumnRows at a time, as a processor follows only so many streams, and
	// ColumnBytes of each: a page, within which it looks ahead. That is done for at most ColumnSums at once. (order) [dot]
	ColumnRows  = 8
	ColumnBytes = 4096
	ColumnSums  = 2
	// ShortRowVectors is the length of a row up to which a processor starts on the next one's sum by itself, before this one's is done. [dot]
	ShortRowVectors = 8
	// PrefetchRows is how far ahead a loop asks for rows that do not follow each other in memory.
	PrefetchRows = 4
	// StreamBytes is how far ahead a light sum along rows asks for them. A processor stops looking ahead at the end of each page.
	StreamBytes = 4096
	// PrefetchIndices is the same for rows that are picked by indices. Those are often short, and anywhere in memory.
	PrefetchIndices = 8
)

// Estimates of work, by which it is shared among threads.
const (
	// OpOverhead is the cost of starting an op, or of one on scalars. (order)
	OpOverhead = 32
	// PassesCost is the cost for each element of sorting or transforming a vector, which takes ten or twenty passes.
	PassesCost = 64
	// ShortWindow is the most windows that a gradient looks in for each element, without asking whether there are so many. (order)
	ShortWindow = 16
	// TypicalTrips is a guess at the length of a loop that is not known in advance. (order)
	TypicalTrips = 16
)

// Matrix products. [dot]
const (
	// SmallDot is the most multiplications in a product that is not worth packing: 8×8×8.
	SmallDot = 512
	// BlockRows is the height of a block of results. With 4 vectors across, that is 24 of AVX-512's 32 registers.
	BlockRows = 6
	// TallRows is the height of a block that is at most TallBlockVectors wide, or one register on a narrow machine.
	// Two units that each take 4 cycles need 8 sums under way.
	TallRows         = 8
	TallBlockVectors = 2
	// ShortRows is the height of the block that takes the last few rows.
	ShortRows = 4
	// MaxPanelVectors is the widest block. A wider one leaves no registers for the operands.
	MaxPanelVectors = 4
	// PanelDepth is the number of terms that a block adds up at once, and of rows of the right operand that are packed
	// together. With half as many, starting and ending a block takes a tenth of the time on AVX2. (order)
	PanelDepth = 256
	// LongPanels is the number of those that are added up in f32. A longer sum goes on in f64. (order)
	LongPanels = 16
	// ChunkRows is the number of rows that go past one panel before the next. It is a multiple of each height of block.
	ChunkRows = 48
	// WidePackBytes is what is packed at once with AVX-512: most of its level 2 cache. Narrower registers read a panel slowly
	// enough for the level 3 cache to keep up, so they pack more, and read the left operand less often.
	WidePackBytes   = 768 << 10
	NarrowPackBytes = 1 << 20
	// StackBytes is the most scratch that a kernel takes on the stack. Getting other memory would show in the time of so little work.
	StackBytes = 32 << 10
	// FarBytes is the distance between the columns of a transposed left operand at which they would crowd into a few sets of the cache.
	// It is then packed, if it will be multiplied by at least LeastPackedColumns.
	FarBytes           = 1024
	LeastPackedColumns = 65
	// CrowdingBytes is the same for the rows of one that is not transposed, if they are a multiple of it apart.
	CrowdingBytes = 4096
	// TinySide is the most rows and terms of a product, one vector wide, that is computed with no blocks at all.
	TinySide = 8
	// BandRows and LeastBandRows bound the rows of results that share one packing, which costs about as much as 12 of them.
	BandRows      = 1056
	LeastBandRows = 96
	// LeastPieces is how many pieces a large product should have for threads, and LeastPiecePanels how narrow that may make them.
	LeastPieces      = 4
	LeastPiecePanels = 2
	// MultiplyCost is that of one term of a product, where an addition in a nest costs 1.
	MultiplyCost = 0.5
	// A product with at most FewResults is shared among threads along its sum, in runs of at least RunDepth terms. (order)
	FewResults = 1 << 14
	RunDepth   = 1024
	// TransposeBlock is the number of rows that a transposing copy writes side by side. Their pages fit the first level of the TLB.
	TransposeBlock = 32
	// MoveCost is that of copying an element that is not in the cache.
	MoveCost = 8
)

// Factorisations. (order) [linalg]
const (
	// LaneSide is the largest matrix of a batch that is put in a lane. A vector's worth of them then fills the level 1 cache.
	LaneSide = 32
	// PlainSide is the largest single matrix that is quicker with no blocks, if it has at most PlainColumns on its right side.
	PlainSide    = 4
	PlainColumns = 8
	// ColumnSide is the largest triangle that is solved in scalars if it has one right side. That is 1.6 times as quick at this size, and threads gain beyond it. (order)
	ColumnSide = 512
	// EquationsAtOnce is how many of its equations are taken at a time. With two multiply-adds a cycle, each of four cycles, none waits.
	EquationsAtOnce = 8
	// LeafColumns is the number that a factorisation does with no matrix product. It is two vectors of f64, the least that is worth one.
	LeafColumns = 16
	// LeafRows is the same for a triangular solve, which keeps a vector of each in the registers.
	LeafRows = 8
	// SolveStrip is the most columns of a right side that are solved for together, as one task.
	SolveStrip = 256
	// ReflectionBlock is the most reflections that are applied at once. With fewer, the products wait for memory.
	ReflectionBlock = 64
	// FewReflectedRows is the most that are reflected one by one. A block takes about as long to prepare as to apply to so many.
	FewReflectedRows = 32
	// LoggedSweeps of rotations are applied together, to RotationWindow pairs of rows at a time. The rows that those span
	// take 32 KiB, for the level 1 cache.
	LoggedSweeps   = 96
	RotationWindow = 32
	// IterationCost is how many times the work of a factorisation the eigenvectors take.
	IterationCost = 8
)

// Fourier transforms and sorts. [fft, sort]
const (
	// LargestRadix is the largest prime factor that is taken out by a pass. A larger one costs more than a convolution does. (order)
	LargestRadix = 61
	// LaneSignal is the longest signal of a batch that is put in a lane. A longer one fills the lanes by itself. (order)
	LaneSignal = 256
	// StripsInTask is the least number of strips of a long signal that one thread takes, as each prefetches the next.
	StripsInTask = 8
	// SortBytes is how much is sorted before going on to the next part. Twice that fits a level 2 cache.
	SortBytes = 128 << 10
)

// Tiles. (order)
const (
	// TypicalSize stands for a size that is not known, when groups of ops are compared. It need
	// only rank such an axis above the constant ones that programs have, such as 3 or 64.
	TypicalSize = 256
	// TileBytes is what one tile may keep, so that it fits a level 2 cache. [gmm, lstm]
	TileBytes = 512 << 10
	// MinCarry and MaxCarry bound the elements of a loop's carry in one tile: enough for
	// a few vectors, and few enough for a level 1 cache. [five]
	MinCarry = 64
	MaxCarry = 1024
	// TileStep is what a width is a multiple of, if vectors run along the axis: one vector of f32.
	TileStep = 16
	// DotTile is the least rows that make up for packing the other operand of a product in each tile.
	DotTile = 96
	// SharedBytes is the size beyond which an operand that every tile reads would not stay in the cache.
	SharedBytes = 1 << 20
	// SpillBytes and OpsPerSpillByte allow for the arrays that fusion will store because a nest has grown too long:
	// one f64 for each unit of the axis, and another for every 16 ops.
	SpillBytes      = 8
	OpsPerSpillByte = 2
	// WorkPerSum is how many times as many bytes a tile should work on as it adds to the partial sums. [gradbench/kmeans]
	WorkPerSum = 6
	// EscapingShare is the part of an array's traffic that tiling saves if the array must be written out anyway.
	EscapingShare = 0.25
	// ColumnShare scales the gain of a group with products whose tiles are columns. Those are short runs of memory, where rows are one long one.
	ColumnShare = 0.5
	// A long group is worth compiling a region twice for if it has LongShare of its work. A call takes it if it has at least
	// LeastLongTiles, and each keeps at most LongTileBytes, which a level 3 cache still holds.
	LongShare      = 0.5
	LeastLongTiles = 4
	LongTileBytes  = 16 << 20
	// LongWorkPerSum is WorkPerSum for such a tile, whose products add straight into their sums. Each thread has a tile, so more costs much memory. [memory/transformer]
	LongWorkPerSum = 3
	// TwiceWeight is the weight of such a region beyond which compiling it twice would add more than a second or so. [build/model]
	TwiceWeight = 1200
	// ManyOps is the number of ops beyond which a group takes several nests, whatever they are.
	ManyOps = 400
	// MaxRuns and MaxArrayRuns bound the runs of tiles, which go to threads. Each run has its own
	// copy of the sums, so there are fewer if one of those is an array.
	MaxRuns      = 256
	MaxArrayRuns = 16
)

// IndexOptions is the most places that a search for a pattern follows for an index that depends on the point, before it takes the
// index to reach them all. Each is a copy of the index's arithmetic. Four allow for two choices, as an upwind scheme in a plane makes.
const IndexOptions = 4

// SpeculatedSteps is how many steps a search for a pattern allows a While in a branch, beyond one for each element of the
// function's arrays. It is far more than an iteration on a few numbers takes, and is soon spent by a loop that would never end.
const SpeculatedSteps = 10_000

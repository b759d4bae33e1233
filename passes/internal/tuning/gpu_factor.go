package tuning

// Cholesky, LU and triangular solves on a GPU.
const (
	// GPULeaf is the largest matrix that a block takes by itself. The next power of two would not fit in 48 KiB of shared memory. (order)
	GPULeaf = 64
	// GPURoom is the elements of shared memory that such a block has: a leaf's triangle, a scale for each
	// of its rows, and 32 columns of a right side, padded. In f64, six blocks then fit on a multiprocessor of an H100.
	GPURoom = GPULeaf*(GPULeaf+1)/2 + GPULeaf + GPULeaf*33 + 1
	// WarpRoom is the same for a warp that has a task of its own: two matrices of 13×13. It is taken from the level 1 cache, where the task's other arrays are.
	WarpRoom = 384
	// TeamMatrix is the largest matrix for which Cholesky and its derivatives take at most a warp. A larger one has more rows than that has lanes. (order)
	TeamMatrix = 32
	// SheetSide is the threads each way of the block that takes a larger one. Each then has 16 elements of a leaf in its registers.
	SheetSide = 16
	// EagerElements is the most that are all updated after each leaf. In f64 they take 32 of the 50 MB of an H100's level 2 cache. (order)
	EagerElements = 1 << 22
	// FactorWarps is the size of a block that factorises. The room has a matrix of 5×5 for each of its threads, or of 32×32 for each warp.
	FactorWarps = 4
	// SolveWarps is that of one that solves. It can use more, since each column of a right side is a problem of its own.
	SolveWarps = 8
	// PanelWarps is that of one that searches a tall panel for pivots: the most that a block can have.
	PanelWarps = 32
	// PanelGroup is the columns of LU that are taken from the later ones together, if those do not fit the cache.
	// In f64 that is 16 operations for each byte moved, and an H100 needs about 10. (order)
	PanelGroup = 128
	// ManyPanels divides the warps of a full card, to give two panels for each multiprocessor. So many take
	// blocks of FactorWarps, since the largest have most of their threads idle, and run one at a time on each.
	ManyPanels = 16
	// FewColumns is the most of a right side for which a warp updates each row. The narrowest tile of a product would be half empty. (order)
	FewColumns = 8
	// PanelStrip is the number of a panel's columns that are brought up to date together. In f64 their sums take a quarter of the 64 registers that each thread then has.
	PanelStrip = 8
	// TileMapWarps is the size of a block that copies a tile of 32×32, so that each thread has LoadsInFlight elements.
	TileMapWarps = 8
	// RowMaximaWarps is that of one that finds the largest elements of some rows, which may be as few as one. Its threads then all share that row.
	RowMaximaWarps = 8
	// LoadsInFlight is the number that a thread starts before it waits for the first. It has the same reason as LightSteps.
	LoadsInFlight = 4
)

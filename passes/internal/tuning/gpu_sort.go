package tuning

// Sorting on a GPU.
const (
	// SortWarps is the size of a block. A larger tile spares a pass, and leaves the search for its ends a smaller part of the traffic.
	SortWarps = 16
	// SortShare is the most keys that a thread holds. A tile of 64-bit keys and their 32-bit places then takes 42 of the 48 KiB
	// that a block may share. It is odd, so that the threads' runs start in different banks.
	SortShare = 7
	// SortSearchBits is what one step of a search of device memory settles. Each step is a long wait, and each bit doubles its loads.
	SortSearchBits = 2
	// SortTiles is the most tiles that a block merges after one search, in which a lane finds one end of one of them.
	SortTiles = 16
	// SortRounds is how many times over the blocks must fill the card before each takes more than one tile, so that few are left running alone at the end.
	SortRounds = 2
)

// Scattering on a GPU.
const (
	// ScatterLoads is the number of vectors of updates that a warp asks for before it waits for the first. It has the same reason as LightSteps.
	ScatterLoads = 4
	// TableBytes is the largest array of which each block keeps a copy in shared memory. An H100 has room for five such blocks. (order)
	TableBytes = 40 << 10
	// TableWarps is the size of such a block. Its warps take turns at the copy, so more would mostly wait. (order)
	TableWarps = 8
	// TableWaste is the most cells that a block clears and writes for each of a few updates. That takes about as long as an update does. (order)
	TableWaste = 2
	// FoldWarps share the copies of 32 elements, so that each has only a few loads to wait for. (order)
	FoldWarps = 32
	// ChunkSteps is the most vectors of sorted updates that one warp goes through, in a few microseconds. (order)
	ChunkSteps = 64
	// ShortChunkSteps is the least, unless shorter chunks would just fill the card. Each chunk leaves work for the next launch. (order)
	ShortChunkSteps = 16
	// CarryEntries is the least length of a chunk in the later launches, which have few warps. Longer ones would spare
	// a launch only by waiting as long for their loads. (order)
	CarryEntries = 16
)

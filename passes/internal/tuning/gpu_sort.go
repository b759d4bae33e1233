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

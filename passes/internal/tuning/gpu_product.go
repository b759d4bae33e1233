package tuning

// A GPU's matrix products. No card has been measured, so these come from counting instructions, registers and passes of shared memory.
const (
	// LargeTile is the side of a tile with 8×8 results for each thread. Shared memory then keeps ahead of the
	// arithmetic, and in f32 two blocks fit the registers of a multiprocessor.
	LargeTile = 128
	// MediumTile is for products that would have too few large tiles. Shared memory only just keeps up with its 4×4 results.
	MediumTile = 64
	// NarrowTile is the most rows or columns of a narrow product. A product that is narrow both ways is left to single warps.
	NarrowTile = 32
	// TinyTile is for a product of 32-bit elements that would use at most a quarter of a warp's usual tile, of 16×16.
	TinyTile = 8
	// LargeTileGain is about how many times as quick a large tile is for each result.
	LargeTileGain = 1.3
	// LeastLargeTiles is the number that keep most of a large card's 130 multiprocessors busy, at two for each.
	// A long sum counts as one for each LargeTileDepth terms, since it can be cut into such parts at little cost.
	LeastLargeTiles = 200
	LargeTileDepth  = 1024

	// ProductRun is the number of f32 terms that are added up in a register, as PanelDepth is on a CPU. Adding
	// a run to its total in memory takes a block about 4% as many instructions. It is a power of two. (order)
	ProductRun = 256
	// ExactRun is the same for other types, whose accuracy does not need it. It bounds a table in shared memory. (order)
	ExactRun = 1024
	// ProductRuns is the most runs that are added up in f32, which adds a quarter to a run's error. A longer sum is cut into parts. (order)
	ProductRuns = 64

	// IdleCard divides the warps of a full card. The sums are cut into parts if the tiles have fewer than that,
	// which is about one block for each multiprocessor, so that some would have none. (order)
	IdleCard = 4
	// UncutDepth is the most terms of a sum that is never cut: its 4 steps take about as long as a second launch. (order)
	UncutDepth = 64
	// LeastPartDepth is the fewest terms in a part. With fewer, its results would be more to move than its operands. (order)
	LeastPartDepth = 32
	// PartsInFlight is the number of parts that a thread loads before it waits for the first. Only a result that has more is shared among threads. (order)
	PartsInFlight = 8
)

// A TileRoom says what fits a multiprocessor's registers: the width of a large tile, and so many blocks with each size of tile.
type TileRoom struct{ LargeColumns, Large, Medium, Narrow int }

// The usual product's kernels are always the same, and have the most with which ptxas 13.0 spills
// nothing. The others take more registers for their addresses, and have some to spare. A long element has 64 bits.
var (
	UsualRoom     = TileRoom{LargeTile, 2, 3, 3}
	OtherRoom     = TileRoom{MediumTile, 2, 2, 2}
	UsualLongRoom = TileRoom{MediumTile, 1, 2, 2}
	OtherLongRoom = TileRoom{MediumTile, 1, 2, 1}
)

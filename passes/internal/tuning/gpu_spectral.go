package tuning

// QR, Eigh and SVD on a GPU.
const (
	// TeamWarps is the size of a block that works on matrices in shared memory. A panel's 32 columns then have 8 lanes each. (order)
	TeamWarps = 8
	// TeamRoomBytes is that memory. It holds an f32 matrix of 64×64 with its vectors, and five such blocks fit an H100's multiprocessor. (order)
	TeamRoomBytes = 40 << 10
	// TeamDepth is how many steps of a team's loop have their loads in flight at once. More would be idle in a small matrix. (order)
	TeamDepth = 4

	// QRPanelBytes is the width of a panel of QR: one cache line. 256 of its rows then fit the room, so each level of the tree has an eighth as many or fewer. (order)
	QRPanelBytes = 128
	// QRLeafRows is the most rows in a leaf of a narrower panel, so that a million of them still fill the card. (order)
	QRLeafRows = 1024

	// JacobiTileWarps is the number that multiply a tile of 32×32. With 8 rows in each, shared memory keeps up with the card's.
	JacobiTileWarps = 4
	// JacobiGramParts is the most blocks that share the sums of one pair's Gram matrix. That fills the card from a size of 1000 on. (order)
	JacobiGramParts = 8

	// StackTileWidth and StackTileRoom shape the tiles in which a block copies or searches a matrix. Either side covers
	// several sectors, and each thread has eight elements.
	StackTileWidth = 64
	StackTileRoom  = 32 * (StackTileWidth + 1)
)

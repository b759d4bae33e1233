package tuning

// Filling a GPU. No card has been measured, so these come from NVIDIA's published figures.
const (
	// WarpsPerProcessor is the number that hide the wait for memory: half of the 64 that most multiprocessors can hold. (order)
	WarpsPerProcessor = 32
	// LeastFullCard is the least number of warps that work is cut for: 32,768 threads. (order)
	LeastFullCard = 1024
)

package tuning

// A GPU's Fourier transforms. No card has been measured. (order)
const (
	// FourierBytes is what a block transforms at once. It needs twice that, and a block may have 48 KiB of shared memory.
	FourierBytes = 16 << 10
	// FourierWarps is the size of a block. Each thread then has one butterfly of radix 16 in f32, or of radix 8 in f64.
	FourierWarps = 4
	// FourierLoads is the number of elements that a thread loads before it waits for the first. With twice as many it may spill.
	FourierLoads = 8
	// FourierBlocks is the number that share a multiprocessor's registers, so that some load while the others compute.
	FourierBlocks = 4
)

package native

// SetAllocator replaces the source of scratch and result blocks until restore is called.
func SetAllocator(allocate func(words int64) []uint64) (restore func()) {
	old := newBlock
	newBlock = allocate
	return func() { newBlock = old }
}

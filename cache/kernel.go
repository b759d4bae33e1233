package cache

// A kernel is the code of one function, which any export may use. There are many, and they are
// small, so they are stored together and have no labels. Trimming treats them as it does other entries.

// Kernel returns the kernel for k, or ErrMissing or ErrDamaged. It counts as a use.
func (c Cache) Kernel(k Key) ([]byte, error) { return c.use(k, kernelSuffix) }

// PutKernels stores data[i] under keys[i], and trims the cache if that is due.
func (c Cache) PutKernels(keys []Key, data [][]byte) error {
	added := 0
	for i, k := range keys {
		file := seal(k, Label{}, data[i])
		if err := c.write(k.String()+kernelSuffix, file); err != nil {
			return err
		}
		added += len(file)
	}
	return c.grew(added)
}

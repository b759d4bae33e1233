//go:build !linux

package suite

// pin does nothing here, so each side is held only by its number of threads.
func pin(int) (release func() error, err error) { return func() error { return nil }, nil }

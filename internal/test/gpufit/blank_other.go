//go:build !unix

package gpufit

func withBlank(bytes int, use func([]byte) error) error { return use(make([]byte, bytes)) }

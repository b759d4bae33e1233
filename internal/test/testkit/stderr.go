package testkit

import (
	"errors"
	"os"
)

// Stderr returns what run writes to os.Stderr. A test that calls it cannot be parallel.
func Stderr(t T, run func()) string {
	t.Helper()
	file, err := os.CreateTemp("", "stderr-")
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer func(outer *os.File) {
		os.Stderr = outer
		if err := errors.Join(file.Close(), os.Remove(file.Name())); err != nil {
			t.Fatalf("%v", err)
		}
	}(os.Stderr)
	os.Stderr = file
	run()
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

//go:build !(amd64 && (linux || darwin))

package native

import (
	"fmt"
	"runtime"
)

// Without an entry point, nothing is entered.
func enter(*thread, uintptr, uintptr, int64) {}

func reenter(*thread) {}

func chooseEntry(*Program) (uintptr, error) {
	return 0, fmt.Errorf("there is no compiled code for %s/%s; it runs on amd64 under Linux and macOS", runtime.GOOS, runtime.GOARCH)
}

//go:build !unix

package runner

import "errors"

var errNoMapping = errors.New("compiled code cannot run on this system\n\tuse --target interp")

func mapCode([]byte) ([]byte, error) { return nil, errNoMapping }

func unmapCode([]byte) error { return errNoMapping }

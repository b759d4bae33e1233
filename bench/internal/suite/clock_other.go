//go:build !unix

package suite

import (
	"errors"
	"time"
)

func ownProcessorTime() (time.Duration, error) { return 0, errors.ErrUnsupported }

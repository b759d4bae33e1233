//go:build !norunners

package main

// Any runner brings in some 400 packages, most of them Google Cloud's. The tag norunners spares a linter those.
import (
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/spark"
)

//go:build !constrained

package suite

// constrainedCalls is empty without the tag, so that this package builds before they have been compiled.
var constrainedCalls map[string]constrainedCode

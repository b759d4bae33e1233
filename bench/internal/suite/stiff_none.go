//go:build !stiff

package suite

// stiffCalls gives none without the tag, so that this package builds before they have been compiled.
func stiffCalls() map[string]stiffCall { return nil }

//go:build !imported

package suite

import "reflect"

// importedCalls is empty without the tag, so that this package builds where there is no JAX to export them.
var importedCalls map[string]reflect.Type

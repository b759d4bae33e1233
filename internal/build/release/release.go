// Package release says which aotc is running.
package release

import "runtime/debug"

// Module is the path of aotc's module.
const Module = "github.com/aotc/aotc"

// Version returns the module's version, and whether it was downloaded under that name.
// One that was built from a checkout may be known to no one else.
func Version() (version string, downloaded bool) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(devel)", false
	}
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == Module && m.Version != "" {
			return m.Version, m.Sum != "" && m.Replace == nil
		}
	}
	return "(devel)", false
}

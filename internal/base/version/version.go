// Package version says which build of planwatchd this is.
package version

import "runtime/debug"

// String returns the module version that Go recorded in the binary, or "devel".
func String() string {
	info, ok := debug.ReadBuildInfo()
	if ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

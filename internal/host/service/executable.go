package service

import (
	"path/filepath"
	"regexp"

	"planwatchd/internal/base/fault"
)

// goRunPath matches the two places where `go run` puts a binary: its work
// folder, and an entry of the build cache. Either can be moved by a variable,
// so only the shape of the path tells.
const goRunPath = `/(go-build\d+/b\d+/exe|[0-9a-f]{2}/[0-9a-f]{64}-d)/[^/]+$`

// CheckExecutable refuses a path that must not be written into a service file
// or an agent's settings, because it would not lead to the binary later.
func CheckExecutable(path string) error {
	if !filepath.IsAbs(path) {
		return fault.New(fault.Usage, "the path of the binary, %q, is not absolute", path).
			WithHint("run planwatchd by its full path")
	}
	if regexp.MustCompile(goRunPath).MatchString(path) {
		return fault.New(fault.Unsupported, "%s is a temporary binary that `go run` made, and Go will delete it", path).
			WithHint("run `go install ./cmd/planwatchd`, then repeat this with the installed planwatchd")
	}
	return nil
}

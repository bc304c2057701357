package output

import (
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
)

// refusals collects the paths that the output says could not be written.
type refusals struct {
	paths []string
	// before has the last two lines, since Rust's programs name the path ahead of the cause.
	before [2]string
}

var (
	refusalWords = lazyregexp.New(`(?i)permission denied|operation not permitted|read-only file system|AccessDenied`)
	// outsidePath is a path that may lead out of the working folder.
	outsidePath = lazyregexp.New("(?:^|[\\s'\"‘`(])((?:\\.\\.)?/[^'\"’`:()]+)")
)

func (r *refusals) add(line string) {
	const most = 20
	recent := []string{line, r.before[0], r.before[1]}
	r.before = [2]string{line, r.before[0]}
	if len(r.paths) == most || !containsAny(line, "enied", "not permitted", "ead-only") ||
		!refusalWords.MatchString(line) || strings.Contains(strings.ToLower(line), "warn") {
		return
	}
	if !strings.Contains(line, "(os error") {
		recent = recent[:1]
	}
	for _, near := range recent {
		if found := outsidePath.FindAllStringSubmatch(near, -1); found != nil {
			path := strings.TrimSpace(found[len(found)-1][1]) // the first may be the program's own
			if !slices.Contains(r.paths, path) {
				r.paths = append(r.paths, path)
			}
			return
		}
	}
}

// Refused returns the paths that the output says could not be written, for want of permission.
func (c *Command) Refused() []string { return c.refusals.paths }

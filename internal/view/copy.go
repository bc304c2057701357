package view

import (
	"github.com/docker/go-units"

	"planwatchd/internal/base/text"
)

// Copy says what an agent's copy would hold.
type Copy struct {
	// Of is the folder that is copied: the root, or the top of its repository.
	Of string `json:"of"`
	// Limit is copy_limit, in bytes.
	Limit int64 `json:"limit"`
	// OverLimit and Unreadable stay behind. Their paths are from Of.
	OverLimit  []SizedPath `json:"over_limit,omitempty"`
	Unreadable []string    `json:"unreadable,omitempty"`
}

// SizedPath is a file or folder, with the room that it takes on disk.
type SizedPath struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// LeftBehind names what the copy would lack.
func (c Copy) LeftBehind() (lines []string) {
	var large []string
	for _, left := range c.OverLimit {
		large = append(large, left.Path+" ("+units.BytesSize(float64(left.Bytes))+")")
	}
	if len(large) > 0 {
		lines = append(lines, "Left out of the copy, to stay within the config's copy_limit of "+
			units.BytesSize(float64(c.Limit))+": "+PathList(large)+".")
	}
	if len(c.Unreadable) > 0 {
		lines = append(lines, "Left out of the copy, since you may not read them: "+PathList(c.Unreadable)+".")
	}
	return lines
}

// Lines says where the agent of a run works, and what stays behind.
func (c Copy) Lines() []string {
	where := "It works in a copy of " + text.Escape(c.Of) + ", uncommitted and ignored files included. " +
		"A step's work lands only if the step passes."
	return append([]string{where}, c.LeftBehind()...)
}

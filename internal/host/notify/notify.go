// Package notify shows desktop notices: over D-Bus on Linux, and through
// osascript on macOS. It also gives them to the user's own command. Notices quote plan
// files, so their words are never trusted as markup or code, and no call outlasts its deadline.
package notify

import (
	"context"
	"runtime"
	"time"

	"planwatchd/internal/base/text"
)

const (
	timeout  = 3 * time.Second
	maxTitle = 120 // characters
	maxBody  = 600
)

// Notice is one message for a person. Its JSON is public.
type Notice struct {
	// Title and Body are plain text, and Body may hold newlines.
	Title string `json:"title"`
	Body  string `json:"body"`
	// Urgent asks for a notice that stays until it is dismissed, or on macOS
	// for one with a sound.
	Urgent bool `json:"urgent"`

	// The rest is for programs, and is as in the daemon's event of the same type.
	Event string    `json:"type"`
	Time  time.Time `json:"time"`
	Root  string    `json:"root,omitempty"`
	Path  string    `json:"path,omitempty"`
	Run   int       `json:"run,omitempty"`
	Node  string    `json:"node,omitempty"`
}

// Send shows n. It gives up after three seconds, or sooner if ctx ends.
func Send(ctx context.Context, n Notice) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if runtime.GOOS == "darwin" {
		return sendScript(ctx, n.printable())
	}
	return sendBus(ctx, n.printable())
}

// Probe reports why notices cannot be shown, or nil if they can. It shows nothing.
func Probe(ctx context.Context) error {
	if runtime.GOOS == "darwin" {
		return probeScript()
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return probeBus(ctx)
}

// printable returns n as short, valid UTF-8 with no control characters but the
// body's newlines and tabs. D-Bus and exec both reject a NUL.
func (n Notice) printable() Notice {
	n.Title = text.Line(n.Title, maxTitle)
	n.Body = text.Clip(text.EscapeLines(n.Body), maxBody)
	return n
}

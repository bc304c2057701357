package notify

import (
	"context"
	"os/exec"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
)

// sendScript hands the text to a fixed program as arguments, where AppleScript
// cannot take it for code.
func sendScript(ctx context.Context, n Notice) error {
	if err := probeScript(); err != nil {
		return err
	}
	display := "display notification (item 2 of argv) with title (item 1 of argv)"
	if n.Urgent {
		display += ` sound name "Basso"`
	}
	args := []string{"-e", "on run argv", "-e", display, "-e", "end run", "--", n.Title, n.Body}
	cmd := exec.CommandContext(ctx, "osascript", args...)
	cmd.WaitDelay = 100 * time.Millisecond
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fault.New(fault.Failed, "osascript did not finish in time").
			WithHint("look for a permission dialog that is waiting for an answer")
	}
	return fault.New(fault.Failed, "osascript: %v: %s", err, text.Line(string(out), 200)).
		WithHint("allow notifications from Script Editor in System Settings")
}

func probeScript() error {
	if _, err := exec.LookPath("osascript"); err != nil {
		return fault.New(fault.Unsupported, "osascript is not on PATH").WithHint("add /usr/bin to PATH")
	}
	return nil
}

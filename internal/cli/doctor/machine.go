package doctor

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
)

func (c *checker) checkGit(ctx context.Context) {
	const without = "plans count as untracked, reports list no changes, and snapshots may include ignored files"
	switch version, err := c.Deps.Files(c.Root).Git().Check(ctx); {
	case errors.Is(err, exec.ErrNotFound):
		c.add("git", Advice, "install git 2.18 or later", "git is not on the PATH, so %s", without)
	case err != nil:
		c.add("git", Advice, "`git status` in "+c.Root+" says more; git must be 2.18 or later",
			"git fails here: %v; so %s", err, without)
	default:
		c.add("git", OK, "", "%s", version)
	}
}

func (c *checker) checkLingering(ctx context.Context) {
	if c.Service.EndsAtLogout(ctx) {
		c.add("service", Advice, "`loginctl enable-linger`", "it stops, with its runs, when you log out")
	}
}

// hintAtScriptEditor says what osascript cannot: it succeeds even when macOS shows nothing.
func (c *checker) hintAtScriptEditor() {
	if runtime.GOOS == "darwin" {
		c.add("notifications", Advice, "if you see none, allow Script Editor in System Settings > Notifications",
			"macOS shows them only once Script Editor may notify, which cannot be checked from here")
	}
}

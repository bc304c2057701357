package run

import "planwatchd/internal/rules/landing"

// Work is what the work log knows of one action's changes.
type Work struct {
	// Attempted says that an agent has worked on it since it last landed, and Unlanded that this changed files.
	Attempted, Unlanded bool
	// Held is what that agent's last attempt changed that may not land.
	Held []landing.Held
	// Landed says that an agent's work for it is in the checkout, and TakenOut that the last such work no longer is.
	Landed, TakenOut bool
	// LastLanding is the id of that work.
	LastLanding string
	// Uncommitted says that some of its changes to the checkout are in no commit of the run's branch.
	Uncommitted bool
}

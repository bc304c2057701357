package ledger

import (
	"slices"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/proc/procid"
)

// Caller is what a process can tell about the agent session that started it.
type Caller struct {
	// Named are the sessions in its environment. There are several where one agent has started another.
	Named []Session
	// Ancestors are the processes above it, nearest first. A sandbox may hide them.
	Ancestors []procid.ID
	// Known are sessions that hooks have run for, in any root: the named ones, then the latest in each ancestor.
	Known []Session
	// LongLived marks a server, whose environment may name a session that has since been cleared.
	LongLived bool
}

// SessionOf returns the caller's session, or the zero one. It is that of the innermost agent.
func (l *Ledger) SessionOf(c Caller) Session {
	c.Known = slices.Concat(c.Known, l.Sessions, slices.DeleteFunc(slices.Clone(c.Known), c.isElsewhere))
	for _, process := range c.Ancestors {
		if session, found := c.sessionIn(process); found {
			return session
		}
	}
	for _, known := range slices.Backward(c.Known) { // an inner agent starts after the outer one
		for _, named := range c.Named {
			switch {
			case c.LongLived && known.Process.Is(named.Process):
				return known
			case named.ID == known.ID && named.Process.Known():
				return named
			case named.ID == known.ID:
				return known
			}
		}
	}
	if len(c.Named) == 0 {
		return Session{}
	}
	return c.Named[0]
}

func (c Caller) isElsewhere(s Session) bool { return !slices.ContainsFunc(c.Ancestors, s.Process.Is) }

// sessionIn returns the caller's session if a process is an agent that may have started it.
func (c Caller) sessionIn(process procid.ID) (Session, bool) {
	var latest Session
	for _, known := range c.Known {
		if known.Process.Is(process) {
			latest = known
		}
	}
	if latest.ID != "" && c.LongLived {
		return latest, true
	}
	profile, _ := agent.Find(latest.Agent)
	for _, named := range c.Named {
		hasHooks := slices.ContainsFunc(c.Known, func(s Session) bool { return s.ID == named.ID && s.Process.Is(process) })
		// In a process with one chat, an id that no hook has run for is a subagent's, which counts as its parent.
		isNewChat := profile.MultiSession && named.Agent == latest.Agent
		if named.Process.Is(process) || hasHooks || isNewChat {
			named.Process = process
			return named, true
		}
	}
	return latest, latest.ID != "" && !profile.AlwaysNamesSession && !slices.ContainsFunc(c.Named, c.isUnplaced)
}

// isUnplaced reports whether a named session is in none of the caller's ancestors, and so may be the innermost.
func (c Caller) isUnplaced(named Session) bool {
	isPlaced := func(known Session) bool { return known.ID == named.ID && !c.isElsewhere(known) }
	return !isPlaced(named) && !slices.ContainsFunc(c.Known, isPlaced)
}

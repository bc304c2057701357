package ledger

import (
	"slices"

	"planwatchd/internal/agent"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc/procid"
)

// Session is one conversation with an agent. The zero value is a person at a shell.
type Session struct {
	ID      string     `json:"id"`
	Agent   agent.Name `json:"agent,omitempty"`
	Process procid.ID  `json:"process,omitzero"`
}

// Caller is what a process can tell about the agent session that started it.
type Caller struct {
	// Session is the one that its environment names, if any.
	Session Session
	// Ancestors are the processes above it, nearest first.
	Ancestors []procid.ID
	// LongLived marks a server, whose environment may name a session that has since been cleared.
	LongLived bool
}

// SessionOf returns the caller's session, or the zero one. Where the environment
// does not say, it is the newest whose hooks ran under one of the caller's ancestors.
func (l *Ledger) SessionOf(c Caller) Session {
	named := c.Session
	for _, known := range slices.Backward(l.Sessions) {
		profile, _ := agent.Find(known.Agent)
		switch {
		case named.ID == known.ID && !named.Process.Known():
			return known
		case c.LongLived && known.Process.Known() && known.Process == named.Process:
			return known
		case named.ID == "" && !profile.AlwaysNamesSession && slices.Contains(c.Ancestors, known.Process):
			return known
		}
	}
	return named
}

// RememberSession keeps a session as the newest, so that its `mark` calls can be
// told from a person's. It returns the sessions that this pushed out.
func (l *Ledger) RememberSession(s Session) (forgotten []Session) {
	const remembered = 16
	if s.ID == "" {
		return nil
	}
	l.forgetSession(s)
	l.Sessions = append(l.Sessions, s)
	extra := max(0, len(l.Sessions)-remembered)
	forgotten = l.Sessions[:extra]
	l.Sessions = l.Sessions[extra:]
	return forgotten
}

func (l *Ledger) forgetSession(s Session) {
	if i := slices.IndexFunc(l.Sessions, func(known Session) bool { return known.ID == s.ID }); i >= 0 {
		l.Sessions = slices.Delete(l.Sessions, i, i+1)
	}
}

// EndSession forgets a session, and leaves its plans orphaned.
func (l *Ledger) EndSession(s Session) {
	l.forgetSession(s)
	for _, record := range l.Plans {
		if record.OwnedBy(s) {
			record.Owner = nil
			record.Orphaned = true
		}
	}
}

// OwnedBy reports whether the session owns the plan. r may be nil.
func (r *Record) OwnedBy(s Session) bool { return r != nil && r.Owner != nil && r.Owner.ID == s.ID }

// Own makes a session the plan's owner. A person at a shell takes nothing over.
func (r *Record) Own(s Session) {
	if s.ID != "" {
		r.Owner = &s
		r.Orphaned = false
	}
}

// StartSession does to a plan what the start of a session does. A session keeps
// its own plans, and one that continues another in the same process, as after a
// clear, takes over that one's. unattended says that the plan is in progress with no
// live run; with no owner either, it is orphaned.
func (r *Record) StartSession(s Session, continued, unattended bool) {
	inherits := continued && r.Owner != nil && s.Process.Known() && r.Owner.Process == s.Process
	switch {
	case inherits || r.OwnedBy(s):
		r.Own(s)
	case r.Owner == nil && unattended:
		r.Orphaned = true
	}
}

// News is what has befallen a plan that no starting session has been told of.
type News struct{ Failed, RunStopped bool }

// TakeNews returns the news for a starting session, and remembers it as told.
// stop names how the plan's latest run has stopped, or is "".
func (r *Record) TakeNews(stop string) News {
	failed := r.Last.Status == plan.StatusFailed
	news := News{Failed: failed && !r.FailureReported, RunStopped: stop != "" && stop != r.StopReported}
	r.FailureReported = failed
	r.StopReported = stop
	return news
}

// CountRecovery reports whether a recovery is to be counted, and remembers it.
// One counts for each session, and every one outside a session.
func (r *Record) CountRecovery(s Session) bool {
	const remembered = 32
	if s.ID == "" {
		return true
	}
	if slices.Contains(r.RecoveredBy, s.ID) {
		return false
	}
	r.RecoveredBy = slices.Concat(r.RecoveredBy[max(0, len(r.RecoveredBy)-remembered):], []string{s.ID})
	return true
}

// NoteMark makes a session that marks the plan its owner. It reports whether that
// counts as a recovery, which is so when the session takes over a stale plan.
func (r *Record) NoteMark(s Session, stale bool) (recovery bool) {
	recovery = s.ID != "" && stale && !r.OwnedBy(s) && r.CountRecovery(s)
	r.Own(s)
	return recovery
}

// Gate reports whether the stop hook is to send the owner back to a valid plan,
// and remembers it. That happens once for each state in which there is work that no run has taken.
func (r *Record) Gate(p *plan.Plan) bool {
	workable := []engine.Need{engine.Act, engine.Continue, engine.RollBack, engine.MoreSteps}
	if p.Status != plan.StatusInProgress || p.TakenBy != 0 || !slices.Contains(workable, engine.Next(p).Need) {
		return false
	}
	var states []byte
	for _, n := range p.Nodes {
		states = append(states, n.State...)
		states = append(states, n.RollbackState...)
	}
	first := r.GatedAt != Sum(states)
	r.GatedAt = Sum(states)
	return first
}

package ledger

import (
	"slices"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// Session is one conversation with an agent. The zero value is a person at a shell.
type Session struct {
	ID      string     `json:"id"`
	Agent   agent.Name `json:"agent,omitempty"`
	Process procid.ID  `json:"process,omitzero"`
}

// RememberSession keeps a session as the newest, so that its `mark` calls can be
// told from a person's.
func (l *Ledger) RememberSession(s Session) {
	const remembered = 16
	if s.ID == "" {
		return
	}
	l.forgetSession(s)
	l.Sessions = append(l.Sessions, s)
	l.Sessions = l.Sessions[max(0, len(l.Sessions)-remembered):]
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

// Predecessors says which sessions a starting one goes on from, as after a clear.
type Predecessors struct {
	// Process hosts one chat at a time, so any earlier session in it has become this one.
	Process procid.ID
	// ID is the session that this one replaces, in a process that hosts many.
	ID string
}

// Includes reports whether a session is one of those.
func (s Predecessors) Includes(earlier Session) bool {
	return earlier.Process.Is(s.Process) || earlier.ID != "" && earlier.ID == s.ID
}

// StartSession does to a plan what the start of a session does. A session keeps its own
// plans, and takes over those of the sessions that it succeeds. unattended says that the
// plan is in progress with no live run; with no owner either, it is orphaned.
func (r *Record) StartSession(s Session, succeeds Predecessors, unattended bool) {
	switch {
	case r.OwnedBy(s) || r.Owner != nil && succeeds.Includes(*r.Owner):
		r.Own(s)
	case r.Owner == nil && unattended:
		r.Orphaned = true
	}
}

// News is what has befallen a plan that no starting session has been told of.
type News struct{ Failed, RunStopped bool }

// PopNews returns the news for a starting session, and remembers it as told.
// stop names how the plan's latest run has stopped, or is "".
func (r *Record) PopNews(stop string) News {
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

// NoteGate reports whether the stop hook is to send the owner back to a valid plan,
// and remembers it. That happens once for each state in which there is work that no run has taken.
func (r *Record) NoteGate(p *plan.Plan) bool {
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

package ops

import (
	"slices"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/format"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	"planwatchd/internal/proc/procid"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/store"
	"planwatchd/internal/workspace"
)

// Caller is what a process can tell about the agent session that started it.
type Caller struct {
	// Session is the one that its environment names, if any.
	Session store.Session
	// Ancestors are the processes above it, nearest first.
	Ancestors []procid.ID
	// LongLived marks a server, whose environment may name a session that has since been cleared.
	LongLived bool
}

// CallerFrom describes this process.
func CallerFrom(getenv func(string) string) Caller {
	var c Caller
	host := agent.FromEnvironment(getenv)
	c.Session = store.Session{ID: host.SessionID, Agent: string(host.Agent)}
	if host.PID != 0 {
		c.Session.Process = proc.Identify(host.PID)
	}
	for p := range proc.Ancestors {
		c.Ancestors = append(c.Ancestors, p.ID)
	}
	return c
}

// session returns the caller's session, or the zero one. Where the environment
// does not say, it is the newest whose hooks ran under one of the caller's ancestors.
func (c Caller) session(ledger *store.Ledger) store.Session {
	named := c.Session
	for _, known := range slices.Backward(ledger.Sessions) {
		sameProcess := known.Process.Known() && known.Process == named.Process
		profile, _ := agent.Find(agent.Name(known.Agent))
		switch {
		case named.ID == known.ID && !named.Process.Known():
			return known
		case c.LongLived && sameProcess:
			return known
		case named.ID == "" && !profile.AlwaysNamesSession && slices.Contains(c.Ancestors, known.Process):
			return known
		}
	}
	return named
}

func owns(session store.Session, record *store.Record) bool {
	return record != nil && record.Owner != nil && record.Owner.ID == session.ID
}

func own(record *store.Record, session store.Session) {
	record.Owner, record.Orphaned = &session, false
}

// countsOnce reports whether this is the session's first recovery of the plan, and remembers it.
func countsOnce(record *store.Record, session store.Session) bool {
	const remembered = 32
	if session.ID == "" {
		return true
	}
	if slices.Contains(record.RecoveredBy, session.ID) {
		return false
	}
	record.RecoveredBy = append(record.RecoveredBy[max(0, len(record.RecoveredBy)-remembered):], session.ID)
	return true
}

// countRecovery stamps a crash-proof plan. An AND/OR plan has no place for it.
func (t *tx) countRecovery(next *plan.Plan) {
	if next.Format.Name == format.CrashProof {
		next.StepList.RecoveryCount++
		next.StepList.LastModified = t.now.UTC().Format(time.RFC3339)
	}
}

func presence(record *store.Record) recovery.Presence {
	switch {
	case record.Owner != nil && proc.Alive(record.Owner.Process):
		return recovery.Alive
	case record.Orphaned || record.Owner != nil && record.Owner.Process.Known():
		return recovery.Gone
	}
	return recovery.Unknown
}

// verdict judges a plan. record is nil for one that we have never noted.
func (o *Ops) verdict(root string, f *workspace.File, record *store.Record) recovery.Verdict {
	c := recovery.Custody{Status: settled(f), Idle: o.Now().Sub(f.ModTime)}
	if record != nil {
		if c.Owner = presence(record); record.Version == store.Sum(f.Data) {
			c.Idle = o.Now().Sub(record.ChangedAt)
		}
	}
	c.Running = c.Status == plan.StatusInProgress && o.liveRun(root, f.Path) != nil
	return recovery.Judge(c, o.Config.StaleAfter)
}

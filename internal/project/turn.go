package project

import (
	"planwatchd/internal/engine"
	"planwatchd/internal/evidence"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/run"
	"planwatchd/internal/workspace"
)

// TakenBy returns the run that is doing what a valid plan needs next, or is about to. It is 0 if none is.
func (p *Project) TakenBy(f *workspace.File) int { return p.takenBy(f, p.Facts(f)) }

func (p *Project) takenBy(f *workspace.File, facts evidence.Facts) int {
	r := p.attendingRun(f)
	if r == nil {
		if held := p.OwesCheck(f); held != nil {
			return held.ID // whoever releases it must not have been given its commands too
		}
		return 0
	}
	approved := r.Grant.Covers(p.Root, f.Plan) && p.approvals().StillPermits(f.Path, r.Permission)
	if !r.HasTurn(run.Situation{Plan: f.Plan, Approved: approved, Evidence: facts}) {
		return 0
	}
	return r.ID
}

// OwesCheck returns the run that has yet to check something that a valid plan says is done, or nil.
// Until it has, nobody else completes or archives the plan. It may be held, and then needs `enqueue`.
func (p *Project) OwesCheck(f *workspace.File) *run.Record { return p.owesCheck(f, f.Plan, nil) }

func (p *Project) owesCheck(f *workspace.File, as *plan.Plan, news evidence.Facts) *run.Record {
	r := p.attendingRun(f)
	if r == nil {
		r = p.queuedRun(f)
		if r == nil || !r.Resting() {
			return nil
		}
	}
	if r.UncheckedClaim(engine.Next(r.Reading(as)), p.Facts(f).With(news)) == nil {
		return nil
	}
	return r
}

// isForRunToComplete reports whether a run has the last word on changes that someone else makes:
// it has a check to make, or a command under way that may yet fail.
func (t *Tx) isForRunToComplete(f *workspace.File, changes plan.Changes) bool {
	after := f.Plan.With(changes)
	if t.By.Run != 0 || after.Status != plan.StatusCompleted {
		return false
	}
	if live := t.LiveRun(f.Path); live != nil && live.IsUnderWay(engine.Next(f.Plan)) {
		t.Warn("run %d still has a command under way, and completes the plan if that succeeds", live.ID)
		return true
	}
	return t.owesCheck(f, after, t.By.Evidence) != nil || t.Ledger.Plans[f.Path].DoubtsPlan(after)
}

// RunInAttempt returns the run whose agent is at work on a plan that has been seen, or 0.
func (v *View) RunInAttempt(f *workspace.File) int {
	if v.Ledger.Plans[f.Path].Effort.Unjudged() == nil {
		return 0
	}
	if r := v.LiveRun(f.Path); r != nil {
		return r.ID
	}
	return 0
}

// IsDoubted reports whether a valid plan was ticked during an agent's attempt, and no run has set that back.
// Until one has, nobody completes or archives the plan.
func (v *View) IsDoubted(f *workspace.File) bool { return v.Ledger.Plans[f.Path].DoubtsPlan(f.Plan) }

// attendingRun returns the run that is executing the plan, or that will go on with it unasked, or nil.
func (p *Project) attendingRun(f *workspace.File) *run.Record {
	if r := p.LiveRun(f.Path); r != nil && r.PlanID == f.Plan.ID {
		return r
	}
	if r := p.queuedRun(f); r != nil && r.Active() && r.State != run.Held {
		// It may have been claimed a moment ago, and not yet have said so.
		if p.store.IsExecuting(r) || r.Resting() && p.HasHolder(r) {
			return r
		}
	}
	return nil
}

// queuedRun returns the latest run to be queued for the plan, or nil.
func (p *Project) queuedRun(f *workspace.File) *run.Record {
	id := p.state.QueuedRun(f.Path)
	if id == 0 {
		return nil
	}
	r, err := p.store.Run(id)
	if err != nil || r.Root != p.Root || r.Plan != f.Path || r.PlanID != f.Plan.ID {
		return nil
	}
	return r
}

// TellNext is Tell for the action that the plan needs done or rolled back next. The plan may be invalid.
func (v *View) TellNext(f *workspace.File, s ledger.Session) {
	if s.ID == "" || !f.Plan.Valid() {
		return
	}
	position := engine.Next(f.Plan)
	if position.Need == engine.RollBack {
		position.Node = position.Rollbacks[0]
	}
	v.Tell(f, s, position.Node)
}

// Tell remembers which action of a plan that has been seen a session is being told of. It may be nil.
func (v *View) Tell(f *workspace.File, s ledger.Session, action *plan.Node) {
	v.noteFact(func(l *ledger.Ledger) {
		if record := l.Plans[f.Path]; record != nil {
			record.NoteTold(s, f.Plan, action)
		}
	})
}

package project

import (
	"maps"
	"slices"
	"strings"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

// TakenBy returns the run that is doing what a valid plan needs next, or is about to. It is 0 if none is.
func (p *Project) TakenBy(f *planfiles.File) int { return p.takenBy(f, p.Evidence(f)) }

func (p *Project) takenBy(f *planfiles.File, recorded evidence.Facts) int {
	r := p.attendingRun(f)
	if r == nil {
		if held := p.queuedRun(f); held != nil && held.IsIdle() && held.HasPendingCheck(f.Plan, recorded) {
			return held.ID // `enqueue` will resume it, so its commands must not be offered to an agent too
		}
		return 0
	}
	approved := p.PermitsIn(p.approvals(), f, r.Approval)
	if !r.HasTurn(run.Input{Plan: f.Plan, Approved: approved, Evidence: recorded}) {
		return 0
	}
	return r.ID
}

// RunWithPendingCheck returns the run that has yet to check something that a valid plan says is done, or nil.
// It may be held, and then needs `enqueue`.
func (p *Project) RunWithPendingCheck(f *planfiles.File) *run.Record {
	if r := p.activeRun(f); r != nil && r.HasPendingCheck(f.Plan, p.Evidence(f)) {
		return r
	}
	return nil
}

// Active is attendingRun, with a run that is held.
func (p *Project) activeRun(f *planfiles.File) *run.Record {
	if r := p.attendingRun(f); r != nil {
		return r
	}
	if r := p.queuedRun(f); r != nil && r.IsIdle() {
		return r
	}
	return nil
}

// MayComplete gathers what run.MayComplete needs to know of a valid plan that has been seen, and
// returns its answer with the plan's active run, if any. news is the evidence that comes with the changes.
func (tx *ReadTx) MayComplete(
	f *planfiles.File, by run.Completer, changes plan.Changes, news evidence.Facts,
) (run.Obstacle, *run.Record) {
	c := run.Completion{By: by, Plan: f.Plan, Changes: changes}
	if by == run.ByRun { // Decide has looked at the rest
		return run.MayComplete(c), nil
	}
	c.Run = tx.Project.activeRun(f)
	record := tx.Ledger.Plans[f.Path]
	if c.Run != nil || record.Attempts != nil {
		c.Evidence = tx.Project.Evidence(f).With(news)
	}
	if record.Attempts != nil {
		c.Attempts = record.Attempts
		own := tx.Project.OwnApproval(record)
		c.HasAgent = own.AgentName() != ""
		c.HasPlanCheck = c.HasAgent && own.Agent.PlanCheck != ""
	}
	return run.MayComplete(c), c.Run
}

// RunInAttempt returns the run whose agent is at work on a plan that has been seen, or nil.
func (tx *ReadTx) RunInAttempt(f *planfiles.File) *run.Record {
	if !tx.Ledger.Plans[f.Path].Attempts.IsUnderWay() {
		return nil
	}
	return tx.Project.LiveRun(f.Path)
}

// attendingRun returns the run that is executing the plan, or that will go on with it unasked, or nil.
func (p *Project) attendingRun(f *planfiles.File) *run.Record {
	p.Identify(f)
	if r := p.LiveRun(f.Path); r != nil && r.PlanKey == f.Plan.Key {
		return r
	}
	if r := p.queuedRun(f); r != nil && r.Active() && r.State != run.Held {
		// It may have been claimed a moment ago, and not yet have said so.
		if p.store.IsExecuting(r) || r.IsIdle() && p.HasDaemon(r) {
			return r
		}
	}
	return nil
}

// queuedRun returns the latest run to be queued for the plan, or nil.
func (p *Project) queuedRun(f *planfiles.File) *run.Record {
	id := p.StateOf(f).QueuedRun()
	if id == 0 {
		return nil
	}
	r, err := p.store.Run(id)
	if err != nil || r.Root != p.Files.Root || r.Plan != f.Path || r.PlanKey != f.Plan.Key {
		return nil
	}
	return r
}

// TellNext is Tell for the action that the plan needs done or rolled back next. The plan may be invalid.
func (tx *ReadTx) TellNext(f *planfiles.File, s ledger.Session) {
	if s.ID == "" || !f.Plan.Valid() {
		return
	}
	position := engine.Next(f.Plan)
	if position.Need == engine.RollBack {
		position.Node = position.Rollbacks[0]
	}
	tx.Tell(f, s, position.Node)
}

// Tell remembers which action of a plan that has been seen a session is being told of. It may be nil.
func (tx *ReadTx) Tell(f *planfiles.File, s ledger.Session, action *plan.Node) {
	tx.observe(func(l *ledger.Ledger) {
		if record := l.Plans[f.Path]; record != nil {
			record.NoteTold(s, action)
		}
	})
}

// outdated is run.Outdated for a plan's record, which may be nil.
func (p *Project) outdated(f *planfiles.File, record *ledger.Record) evidence.Facts {
	if record == nil || record.Attempts == nil {
		return nil
	}
	return run.Outdated(f.Plan, record.Attempts, p.Evidence(f))
}

// noteOutdated takes "verified" from the steps that a finished plan has not checked on its final files.
func (tx *Tx) noteOutdated(f *planfiles.File) {
	outdated := tx.Project.outdated(f, tx.Ledger.Plans[f.Path])
	if len(outdated) == 0 {
		return
	}
	known := tx.Project.Evidence(f)
	var ids []string
	for _, index := range slices.Sorted(maps.Keys(outdated)) {
		if known[index] == evidence.Seen {
			ids = append(ids, f.Plan.Nodes[index].ID)
		}
	}
	if len(ids) > 0 {
		tx.NoteEvidence(f, outdated)
		tx.Warn("only claimed, since their checks have not run on the plan's final files: %s", strings.Join(ids, ", "))
	}
}

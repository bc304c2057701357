package project

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
)

// Attribution says on whose account a transaction writes its next changes, and what it saw.
type Attribution struct {
	// Run is the run that writes, or 0 for the requester.
	Run int
	// Evidence is what we have seen of actions, by their index.
	Evidence evidence.Facts
	// Attempts is what a run's agent has put into the plan, or nil.
	Attempts *attempt.History
	// Took is how long the commands behind the outcome took, if we ran any.
	Took time.Duration
	// Reason is what the caller said of the node whose id is Node. The timeline keeps it, even if the plan does not.
	Node, Reason string
}

// Evidence returns what we have seen of the finished actions of a valid plan.
func (p *Project) Evidence(f *planfiles.File) evidence.Facts {
	return evidence.Read(p.StateOf(f).Evidence().Read(), f.Plan)
}

// DropLapsedEvidence is for a reader that takes no lock. If an edit has ended some of a
// plan's evidence it stores that, so that taking the edit back does not bring it back.
func (p *Project) DropLapsedEvidence(ctx context.Context, f *planfiles.File) {
	if f.Plan.Valid() && evidence.HasLapsed(p.StateOf(f).Evidence().Read(), f.Plan) {
		_, _ = p.Read(ctx, func(tx *ReadTx) error { // if this fails, the next transaction that sees the plan does it
			_, _, err := tx.Load(f.Path)
			return err
		})
	}
}

// NoteEvidence stores evidence about the actions of a plan that has been seen. It reports whether it could.
func (tx *Tx) NoteEvidence(f *planfiles.File, recorded evidence.Facts) bool {
	if len(recorded) > 0 && tx.Read.stateErr == nil {
		lines := recorded.Lines(f.Plan)
		file := tx.Project.StateOf(f).Evidence()
		_, tx.Read.stateErr = file.Append(lines)
		if errors.Is(tx.Read.stateErr, fs.ErrNotExist) {
			tx.Read.stateErr = file.Write(lines)
		}
	}
	return tx.Read.stateErr == nil
}

// noteEvidenceAhead is NoteEvidence for successes that are about to be written, so that no kill
// can leave one without its evidence. takeBack is for when the write fails.
func (tx *Tx) noteEvidenceAhead(f *planfiles.File, facts evidence.Facts) (takeBack func()) {
	if len(facts) == 0 || !tx.NoteEvidence(f, facts) {
		return func() {}
	}
	return func() {
		file := tx.Project.StateOf(f).Evidence()
		_ = file.Write(bytes.TrimSuffix(file.Read(), facts.Lines(f.Plan))) // otherwise the next version prunes them
	}
}

// NoteCheck stores how a check went that changes no status, and what it has shown. It has passed if failure is "".
func (tx *Tx) NoteCheck(f *planfiles.File, action *plan.Node, known evidence.Kind, failure string, took time.Duration) {
	if action.State == plan.Success && tx.Project.Evidence(f)[action.Index] != evidence.Weakened {
		tx.NoteEvidence(f, evidence.Facts{action.Index: known})
	}
	tx.By.Took = took
	switch {
	case failure != "":
		tx.NoteEvent(f, action, timeline.CheckFailed, failure)
	case known == evidence.Untested:
		tx.NoteEvent(f, action, timeline.OnlyClaimed, evidence.WhyUntested(action))
	default:
		tx.NoteEvent(f, action, timeline.CheckPassed, "")
	}
}

// TrustFinished notes, for a run that is being submitted, which successes it need not check.
// One that takes over from a queued run takes over the checks that were pending.
func (tx *Tx) TrustFinished(f *planfiles.File) {
	if r := tx.Project.queuedRun(f); r == nil || !r.Active() && r.State != run.Stopped {
		tx.NoteEvidence(f, tx.Project.Evidence(f).Trust(f.Plan))
	}
}

// dropLapsedEvidence rewrites a plan's evidence, less what a new version has ended.
func (tx *ReadTx) dropLapsedEvidence(f *planfiles.File) {
	file := tx.Project.StateOf(f).Evidence()
	stored := file.Read()
	if stored == nil || !f.Plan.Valid() || tx.stateErr != nil {
		return
	}
	if current := evidence.Prune(stored, f.Plan); !bytes.Equal(current, stored) {
		tx.stateErr = file.Write(current)
	}
}

// MissingFiles returns those of an action's Files that are not in its plan's work folder.
func (p *Project) MissingFiles(f *planfiles.File, action *plan.Node) (missing []string) {
	for _, path := range action.Produces() {
		if exists, _, inside := p.WorkDirOf(f).Probe(path); inside && !exists {
			missing = append(missing, path)
		}
	}
	return missing
}

package migrate

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/store"
	"planwatchd/internal/project/undo"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/rules/timeline"
)

// The fixtures' runs are carried on, and their snapshots restored, in cmd/planwatchd.

func TestFormat1OpensWhole(t *testing.T) {
	r := install(t, "v1")
	o := r.open(plan.AndOrFile)
	roots, err := r.store.Roots()
	if err != nil || !slices.Equal(roots, []string{r.root}) || len(r.state.Versions(plan.AndOrFile)) != 3 {
		t.Errorf("roots %v, %v; versions %v", roots, err, r.state.Versions(""))
	}
	if o.record.Version != ledger.Sum(o.Data) || o.record.Owner.ID != "session-1" || o.record.Last.Outcomes != 3 || !o.own.CoversCommands(o.Plan) {
		t.Errorf("record %+v", o.record)
	}
	got := r.run(r.state.RunLock("").LastRun())
	if _, inferred := got.Approval.Command(o.Plan.Find("1.2"), approval.Run); !inferred || got.State != run.Waiting || got.Node != "1.3" || !r.permits(1, o) {
		t.Errorf("run %+v", got)
	}
	if !slices.Equal(got.Executed.Actions, o.keys("1.1", "1.2")) || !slices.Equal(got.Inferable, o.keys("1.2")) || got.WorkDir != r.root {
		t.Errorf("run %+v", got)
	}
	if w, found := r.state.InterruptedWrite(); !found || !bytes.Equal(w.New, o.Data) {
		t.Errorf("journal %q", w.New)
	}
}

func TestFormat2OpensWhole(t *testing.T) {
	r := install(t, "v2")
	o := r.open(plan.AndOrFile)
	if !r.store.Registered(r.root) || o.record.Owner.ID != "session-1" || len(o.record.Told) != 1 || o.record.Told[0].Action != o.Plan.Find(o.record.Told[0].ID).Key {
		t.Errorf("record %+v", o.record)
	}
	if got := r.run(r.state.RunLock("").LastRun()); got.State != run.Waiting || got.Node != "1.1.1.2" || !r.permits(1, o) || !slices.Equal(got.Executed.Actions, o.keys("1.1.1.1")) {
		t.Errorf("run %+v", got)
	}
	if facts := evidence.Read(o.state.Evidence().Read(), o.Plan); facts[o.Plan.Find("1.1.1.1").Index] != evidence.Seen {
		t.Errorf("evidence %v", facts)
	}
	if log := timeline.Parse(o.state.Timeline().Read()); log == nil || len(log.Entries) != 4 || log.Follow(o.Plan, nil, timeline.Cause{}) {
		t.Errorf("timeline %+v", log)
	}
}

func TestFormat2OpensWithItsOptionalRecords(t *testing.T) {
	r := install(t, "v2-agents")
	o := r.open(plan.AndOrFile)
	if !o.own.Covers(o.Plan, o.Prose()) || o.own.Agent.PlanCheck != "true" || o.own.Agent.MaxTime != 2*time.Hour {
		t.Errorf("approval %+v", o.own)
	}
	if step := o.record.Attempts.Of(o.Plan.Find("1.1")); step == nil || step.Answer.Why != "which colour?" {
		t.Errorf("attempts %+v", o.record.Attempts)
	}
	got := r.run(r.state.RunLock("").LastRun())
	if !r.permits(1, o) || got.Deadline().Sub(got.Submitted) != 2*time.Hour || got.Sequence != 1 || got.Summary == nil || got.MaxAttempts != 3 || got.AgentTimeout != 30*time.Minute {
		t.Errorf("run %+v", got)
	}
	list := r.open("openspec/changes/shed/tasks.md")
	if state := list.WithOverlay(list.state.Overlay()).Plan.Find("1.1").State; state != plan.Blocked {
		t.Errorf("the blocked step is %v", state)
	}
}

func TestFormat3OpensWholeAndIsLeftAlone(t *testing.T) {
	r := install(t, "v3")
	before := picture(t, r.store.Dir())
	must(t, Root(r.store, r.root))
	o := r.open(plan.AndOrFile)
	if got := r.run(r.state.RunLock("").LastRun()); got.State != run.Waiting || got.PlanKey != o.record.Key || !o.own.CoversCommands(o.Plan) || !undo.Exists(o.state.UndoDir()) {
		t.Errorf("run %+v, record %+v", got, o.record)
	}
	if facts := evidence.Read(o.state.Evidence().Read(), o.Plan); len(facts) != 2 || timeline.Parse(o.state.Timeline().Read()) == nil {
		t.Errorf("evidence %v, or no timeline", facts)
	}
	if !maps.Equal(before, picture(t, r.store.Dir())) {
		t.Error("the state has changed")
	}
}

func TestStateFollowsItsActionsThroughAnEdit(t *testing.T) {
	r := install(t, "v2-history") // an action was put in front of those that the run had executed
	r.editPlan("  - ACTION: Read up", "  - ACTION: Unseen [SUCCESS]\n  - ACTION: Read up")
	o := r.open(plan.AndOrFile)
	if got := r.run(3); !r.permits(3, o) || !slices.Equal(got.Executed.Actions, o.keys("1.3", "1.4.1.1")) {
		t.Errorf("run %+v", got)
	}
	if o.record.Told[0].Action != o.keys("1.4.1.2")[0] {
		t.Errorf("told %+v", o.record.Told)
	}
	if facts := evidence.Read(o.state.Evidence().Read(), o.Plan); len(facts) != 2 || facts[o.Plan.Find("1.4.1.1").Index] != evidence.Seen {
		t.Errorf("evidence %v", facts)
	}
	steps := r.open(".claude/plans/steps.md")
	if want := (ledger.StepCommand{Step: steps.keys("1")[0], Command: "echo built >> ../ran"}); steps.record.FailedVerify != want {
		t.Errorf("failed Verify %+v", steps.record.FailedVerify)
	}
	if r.ledger().Standing != ledger.Always {
		t.Errorf("standing %q", r.ledger().Standing)
	}
}

func TestEndedPlansKeepTheirState(t *testing.T) {
	for _, isAway := range []bool{false, true} {
		r := install(t, "v2-history")
		if isAway {
			must(t, os.Rename(r.root, r.root+".away"))
		}
		r.ledger()
		if isAway {
			must(t, os.Rename(r.root+".away", r.root))
		}
		for archive, want := range map[string]string{"2027-01-01-job.md": "@@ -0,0 +1 @@", "2027-01-01-job-2.md": "@@ -1 +1,2 @@"} {
			path := ".claude/and-or-history/" + archive
			data, err := os.ReadFile(r.root + "/" + path)
			must(t, err)
			p := format.ParseFile(path, data).Plan
			e := r.state.Endings().OfArchive(path, ledger.Sum(data), p)
			if e == nil {
				t.Fatalf("away %t: %s is not among %+v", isAway, archive, r.state.Endings())
			}
			wantWhole(t, r.state.Plan(e.Key), p, want)
		}
		data, err := os.ReadFile(r.root + "/../lost.md")
		must(t, err)
		e := r.state.Endings().Unarchived(format.ParseFile(plan.AndOrFile, data).Plan)
		if e == nil || len(timeline.Parse(r.state.Plan(e.Key).Timeline().Read()).Entries) != 2 {
			t.Errorf("away %t: the plan that was written over has the ending %+v", isAway, e)
		}
	}
}

func wantWhole(t *testing.T, state store.Plan, p *plan.Plan, hunk string) {
	t.Helper()
	p.Follow(state.Outline())
	action := p.Find("1.1")
	if patch, err := state.Patch(action.Key); err != nil || patch == nil || !strings.Contains(patch.Text, hunk) {
		t.Errorf("patch %+v, %v; want %s", patch, err, hunk)
	}
	if evidence.Read(state.Evidence().Read(), p)[action.Index] != evidence.Seen {
		t.Errorf("evidence %s", state.Evidence().Read())
	}
	if log := timeline.Parse(state.Timeline().Read()); log == nil || log.Entries[len(log.Entries)-1].What != timeline.Archived {
		t.Errorf("timeline %+v", log)
	}
}

package engine_test

import (
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/view"
)

// session works on a plan the way callers do: every change goes through the file's text.
type session struct {
	t    fataler
	doc  *format.Document
	said []string
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func open(t fataler, kind plan.FormatName, src string) *session {
	t.Helper()
	doc := format.Parse(kind, []byte(src))
	if !doc.Plan.Valid() {
		t.Fatalf("%+v\n%s", doc.Plan.Diagnostics, src)
	}
	return &session{t: t, doc: doc}
}

func tree(t fataler, body string) *session {
	t.Helper()
	return open(t, format.AndOr, "# AND/OR Plan: T\nStatus: in_progress\n"+body)
}

func (s *session) write(changes plan.Changes) *session {
	s.t.Helper()
	doc, err := s.doc.Rewrite(changes, plan.Stages{Spelling: true, Consequences: true})
	if err != nil {
		s.t.Fatalf("%v\n%s", err, s.doc.Data)
	}
	s.doc = doc
	return s
}

// mark applies marks written as "ID OUTCOME [reason]".
func (s *session) mark(marks ...string) *session {
	s.t.Helper()
	for _, written := range marks {
		words := append(strings.SplitN(written, " ", 3), "")
		changes, said, err := engine.Apply(s.doc.Plan, engine.Mark{ID: words[0], Outcome: engine.Outcome(words[1]), Reason: words[2]})
		if err != nil {
			s.t.Fatalf("%s: %v\n%s", written, err, s.doc.Data)
		}
		s.write(changes)
		s.said = append(s.said, view.Announcements(said)...)
	}
	return s
}

func (s *session) edit(old, replacement string) *session {
	s.t.Helper()
	if !strings.Contains(string(s.doc.Data), old) {
		s.t.Fatalf("no %q in\n%s", old, s.doc.Data)
	}
	s.doc = open(s.t, s.doc.Plan.Format.Name, strings.Replace(string(s.doc.Data), old, replacement, 1)).doc
	return s
}

func (s *session) retry() *session {
	s.t.Helper()
	reopening := engine.Retry(s.doc.Plan)
	if !reopening.Found {
		s.t.Fatalf("nothing to retry in\n%s", s.doc.Data)
	}
	return s.write(reopening.Changes)
}

func (s *session) settle() *session { return s.write(engine.Settle(s.doc.Plan)) }

// next expects the need, then the ids to roll back, "?" before each unconfirmed one, and the node.
func (s *session) next(want string) *session {
	s.t.Helper()
	pos := engine.Next(s.doc.Plan)
	got := []string{string(pos.Need)}
	for _, n := range pos.Rollbacks {
		got = append(got, n.ID)
	}
	for _, n := range pos.Unconfirmed {
		got = append(got, "?"+n.ID)
	}
	if pos.Node != nil && pos.Need != engine.RollBack {
		got = append(got, pos.Node.ID)
	}
	if strings.Join(got, " ") != want {
		s.t.Fatalf("next is %q, want %q in\n%s", strings.Join(got, " "), want, s.doc.Data)
	}
	return s
}

// states expects the plan's status, then each node's state in file order.
func (s *session) states(want string) *session {
	s.t.Helper()
	got := []string{string(s.doc.Plan.Status)}
	for _, n := range s.doc.Plan.Nodes {
		if n.ID != "" {
			got = append(got, string(n.State))
		}
	}
	if strings.Join(got, " ") != want {
		s.t.Fatalf("states are %q, want %q", strings.Join(got, " "), want)
	}
	return s
}

func (s *session) refuses(id string, outcome engine.Outcome, code fault.Code) *session {
	s.t.Helper()
	if _, _, err := engine.Apply(s.doc.Plan, engine.Mark{ID: id, Outcome: outcome}); !fault.Is(err, code) {
		s.t.Fatalf("%s %s gave %v, want %s", id, outcome, err, code)
	}
	return s
}

const sequence = `
- AND: goal
  - ACTION: a
  - ACTION: b
  - ACTION: c
`

const choice = `
- AND: goal
  - OR: pick
    - ACTION: low (score: 0.2)
      - Rollback: undo low
    - ACTION: high (score: 0.9)
      - Rollback: undo high
  - ACTION: after
`

const nested = `
- AND: goal
  - ACTION: outside
    - Rollback: undo outside
  - OR: outer
    - AND: first (score: 0.9)
      - ACTION: prepare
        - Rollback: undo prepare
      - OR: inner
        - ACTION: x (score: 0.9)
          - Rollback: undo x
        - ACTION: y (score: 0.5)
          - Rollback: undo y
      - ACTION: finish
        - Rollback: undo finish
    - AND: second (score: 0.5)
      - ACTION: z
`

const undeclared = `
- AND: goal
  - OR: pick
    - ACTION: a (score: 0.9)
    - ACTION: b (score: 0.5)
`

func TestEnteringAnActionPutsItsPathInProgress(t *testing.T) {
	tree(t, choice).mark("1.1.2 started").states("in_progress IN_PROGRESS IN_PROGRESS PENDING IN_PROGRESS PENDING")
}

func TestAndRunsItsChildrenInOrderAndSucceedsWithTheLast(t *testing.T) {
	tree(t, sequence).next("action 1.1").mark("1.1 done").next("action 1.2").mark("1.2 done").next("action 1.3").
		mark("1.3 done").next("completed").states("completed SUCCESS SUCCESS SUCCESS SUCCESS")
}

func TestAndFailsFastAndLeavesTheRestPending(t *testing.T) {
	tree(t, sequence).mark("1.1 done", "1.2 failed").next("failed").states("failed FAILED SUCCESS FAILED PENDING")
}

func TestOrTriesTheHighestScoreFirst(t *testing.T) { tree(t, choice).next("action 1.1.2") }

func TestEqualScoresKeepFileOrder(t *testing.T) {
	tree(t, choice).edit("0.2", "0.9").next("action 1.1.1")
}

func TestOrSuccessPrunesWholeUntriedSubtrees(t *testing.T) {
	tree(t, nested).mark("1.1 done", "1.2.1.1 done", "1.2.1.2.1 done", "1.2.1.3 done").
		states("completed SUCCESS SUCCESS SUCCESS SUCCESS SUCCESS SUCCESS SUCCESS PRUNED SUCCESS PRUNED PRUNED")
}

func TestAFailedApproachIsAnnouncedAndRolledBackBeforeTheNext(t *testing.T) {
	s := tree(t, choice).mark("1.1.2 failed peer conflict").next("cleanup 1.1.2")
	if want := "⟳ Approach failed: high — peer conflict\n  Trying next: low (score: 0.2)"; !slices.Equal(s.said, []string{want}) {
		t.Errorf("announced %q", s.said)
	}
	s.mark("1.1.2 rolled-back").next("action 1.1.1").mark("1.1.1 done").states("in_progress IN_PROGRESS SUCCESS SUCCESS FAILED PENDING")
}

func TestTheLastAlternativeIsRolledBackBeforeTheOrFails(t *testing.T) {
	s := tree(t, choice).mark("1.1.2 failed one", "1.1.2 rolled-back", "1.1.1 failed two").next("cleanup 1.1.1").
		mark("1.1.1 rolled-back").states("failed FAILED FAILED FAILED FAILED PENDING")
	const want = "✗ AND/OR plan failed.\n\nTried:\n- high: one\n- low: two\n\nBlocked on: 1.1 pick — low: two\n" +
		"To resume after editing: change `Status: failed` to `Status: in_progress` in p.md, or run `planwatchd retry`"
	if got := view.FailureSummary(s.doc.Plan, "p.md").String(); got != want {
		t.Errorf("summary:\n%s", got)
	}
}

func TestRollbackGoesInReverseThroughNestedBranchesOnceEach(t *testing.T) {
	tree(t, nested).mark("1.1 done", "1.2.1.1 done", "1.2.1.2.1 failed", "1.2.1.2.1 rolled-back", "1.2.1.2.2 done", "1.2.1.3 failed").
		next("cleanup 1.2.1.3 1.2.1.2.2 1.2.1.1").mark("1.2.1 rolled-back").next("action 1.2.2.1")
}

func TestAFailedRollbackHaltsTheWholePlan(t *testing.T) {
	s := tree(t, nested).mark("1.1 done", "1.2.1.1 done", "1.2.1.2.1 failed", "1.2.1.2.1 rollback-failed locked").next("failed ?1.2.1.2.1 ?1.2.1.1").
		states("failed FAILED SUCCESS FAILED FAILED SUCCESS FAILED FAILED PENDING PENDING PENDING PENDING")
	if want := "⚠ Rollback failed for x: locked. Cannot safely attempt next branch."; s.said[1] != want {
		t.Errorf("announced %q", s.said)
	}
}

func TestReopeningAttemptsAFailedRollbackFirst(t *testing.T) {
	tree(t, nested).mark("1.1 done", "1.2.1.1 done", "1.2.1.2.1 failed", "1.2.1.2.1 rollback-failed").
		retry().next("cleanup 1.2.1.2.1").mark("1.2.1.2.1 rolled-back").next("action 1.2.1.2.2")
}

func TestReopeningAfterCleaningByHandGoesOnWhereItHalted(t *testing.T) {
	tree(t, nested).mark("1.1 done", "1.2.1.1 done", "1.2.1.2.1 failed", "1.2.1.2.1 rollback-failed", "1.2.1.2.1 rolled-back").
		retry().next("action 1.2.1.2.2")
}

func TestAnExhaustedOrIsTriedAgainAfterItsFailedRollback(t *testing.T) {
	tree(t, choice).mark("1.1.2 failed", "1.1.2 rolled-back", "1.1.1 failed", "1.1.1 rollback-failed").
		retry().next("cleanup 1.1.1").mark("1.1.1 rolled-back").next("action 1.1.2")
}

func TestAStatusEditReopensOnlyTheFailingPath(t *testing.T) {
	s := tree(t, sequence).mark("1.1 done", "1.2 failed why").edit("Status: failed", "Status: in_progress").next("action 1.2")
	s.settle().states("in_progress FAILED SUCCESS FAILED PENDING")
	s.mark("1.2 done").states("in_progress IN_PROGRESS SUCCESS SUCCESS PENDING")
	s.reason("1.2", "earlier: why")
}

func TestReopeningRedoesRolledBackWorkAndKeepsSuccesses(t *testing.T) {
	tree(t, nested).mark("1.1 done", "1.2.1.1 done", "1.2.1.2.1 done", "1.2.1.3 failed", "1.2.1 rolled-back", "1.2.2.1 failed").retry().
		states("in_progress IN_PROGRESS SUCCESS IN_PROGRESS PENDING PENDING PENDING PENDING PENDING PENDING PENDING PENDING")
}

func TestAnExhaustedOrPrefersItsUntriedChildren(t *testing.T) {
	tree(t, choice).mark("1.1.2 failed", "1.1.2 rolled-back", "1.1.1 failed", "1.1.1 rolled-back").
		edit("  - ACTION: after", "    - ACTION: new (score: 0.1)\n  - ACTION: after").retry().next("action 1.1.3")
}

func TestResumeStartsFromTheLastActionInProgress(t *testing.T) {
	tree(t, sequence).mark("1.2 started", "1.3 started").next("in_progress 1.3").retry().next("in_progress 1.2")
}

func TestResumeStaysInTheAlternativeThatIsUnderWay(t *testing.T) {
	tree(t, nested).edit("      - ACTION: z\n", "      - ACTION: z\n      - ACTION: zz\n").mark("1.1 done", "1.2.2.1 done").next("action 1.2.2.2")
}

func TestUndeclaredWorkIsCheckedOnlyIfSomethingIsLeftToTry(t *testing.T) {
	tree(t, undeclared).mark("1.1.1 failed").next("cleanup 1.1.1").mark("1.1.2 failed").next("failed")
}

func TestRollbackNoneSkipsTheCheck(t *testing.T) {
	tree(t, undeclared).edit("0.9)\n", "0.9)\n      - Rollback: none\n").mark("1.1.1 failed").next("action 1.1.2")
}

func TestAHandMarkedFailureIsDoubtfulUntilALaterAlternativeStarts(t *testing.T) {
	tree(t, choice).edit("0.9)", "0.9) [FAILED]").next("action ?1.1.2 1.1.1").mark("1.1.1 started").next("in_progress 1.1.1")
}

func TestADeclaredRollbackIsNotDoneOnTopOfLaterWork(t *testing.T) {
	tree(t, choice).mark("1.1.2 failed", "1.1.1 done").next("action ?1.1.2 1.2")
}

func TestMarkTakesAnyOrderAndRepeatsHarmlessly(t *testing.T) {
	s := tree(t, choice).mark("1.2 done", "1.1.2 failed why", "1.1.2 rolled-back")
	before := string(s.doc.Data)
	s.mark("1.2 done", "1.1.2 failed why", "1.1.2 rolled-back")
	if string(s.doc.Data) != before || len(s.said) != 1 {
		t.Errorf("announced %q and left\n%s", s.said, s.doc.Data)
	}
}

func TestMarkRefusesWhatIsNotOpen(t *testing.T) {
	tree(t, choice).mark("1.1.2 done").refuses("1.1.1", engine.Done, fault.Conflict).refuses("1.1.2", engine.Fail, fault.Conflict).
		refuses("1.1", engine.Done, fault.Conflict).refuses("1.2", engine.Skip, fault.Conflict).refuses("1.1.2", engine.RolledBack, fault.Conflict).
		refuses("9", engine.Done, fault.NotFound).refuses("1.2", "finished", fault.Usage)
}

func TestConsequencesOnlyMoveForward(t *testing.T) {
	done := strings.NewReplacer(": a", ": a [SUCCESS]", ": b", ": b [SUCCESS]", ": c", ": c [SUCCESS]").Replace(sequence)
	for _, status := range []string{"failed", "draft", "abandoned"} {
		tree(t, done).edit("in_progress", status).settle().states(status + " SUCCESS SUCCESS SUCCESS SUCCESS")
	}
	tree(t, choice).edit("pick", "pick [FAILED]").settle().states("failed FAILED FAILED PENDING PENDING PENDING")
}

func TestAGroupsClaimOfSuccessCompletesNothing(t *testing.T) {
	tree(t, sequence).edit("goal", "goal [SUCCESS]").settle().states("in_progress IN_PROGRESS PENDING PENDING PENDING")
}

func TestAPrunedChildOfAnAndIsNeitherDoneNorRun(t *testing.T) {
	tree(t, sequence).edit(": b", ": b [PRUNED]").mark("1.1 done", "1.3 done").next("blocked 1.2").mark("1.2 done").next("completed")
}

func stepList(t fataler, id, dependsOn string) *session {
	return open(t, format.CrashProof, "---\nplan-id: "+id+"\ncreated: x\nstatus: draft\ncheckpoint: none\ntotal-steps: 2\ndepends-on: ["+dependsOn+"]\n---\n[ ] Step 1: a\n[ ] Step 2: b\n")
}

func TestAFailedStepBlocksAndThePlanStaysInProgress(t *testing.T) {
	stepList(t, "P", "").mark("1 failed boom").states("in_progress BLOCKED PENDING").next("blocked 1").
		retry().next("action 1").mark("1 done", "2 skipped").states("completed SUCCESS SKIPPED")
}

func TestRetryReopensTheFirstStepThatIsBlockedOrCutOffAndNoOther(t *testing.T) {
	stepList(t, "P", "").mark("1 blocked", "2 started").retry().states("in_progress PENDING IN_PROGRESS")
	stepList(t, "P", "").mark("1 started", "2 blocked").retry().states("in_progress PENDING BLOCKED")
	stepList(t, "P", "").mark("2 blocked").retry().states("in_progress PENDING PENDING")
}

func TestAFailedVerifyLeavesAStepInProgress(t *testing.T) {
	s := stepList(t, "P", "")
	p, _, err := engine.Apply(s.doc.Plan, engine.Mark{ID: "1", Outcome: engine.Fail, AtVerify: true})
	if err != nil {
		t.Fatal(err)
	}
	s.write(p).states("in_progress IN_PROGRESS PENDING")
}

func TestDependencies(t *testing.T) {
	plans := map[string]*plan.Plan{
		"done": stepList(t, "done", "").mark("1 done", "2 done").doc.Plan,
		"open": stepList(t, "open", "").doc.Plan,
		"loop": stepList(t, "loop", "open, P").doc.Plan,
	}
	lookup := func(id string) *plan.Plan { return plans[id] }
	unmet, ds := engine.Dependencies(stepList(t, "P", "done, open, gone").doc.Plan, lookup)
	if !slices.Equal(unmet, []string{"open", "gone"}) || ds.HasErrors() || !ds.Has(plan.UnknownDependency) {
		t.Errorf("unmet %v, diagnostics %+v", unmet, ds)
	}
	_, ds = engine.Dependencies(stepList(t, "P", "loop").doc.Plan, lookup)
	if !ds.Has(plan.DependencyCycle) {
		t.Errorf("no cycle in %+v", ds)
	}
}

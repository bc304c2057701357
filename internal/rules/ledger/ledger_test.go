package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/ledger"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// root is a ledger with a clock, and the files that it is told of.
type root struct {
	*ledger.Ledger
	now    time.Time
	branch string
	files  map[string]*plan.Plan
}

func newRoot() *root {
	return &root{Ledger: ledger.New("/p"), now: epoch, branch: "main", files: map[string]*plan.Plan{}}
}

// save puts a plan at path a minute later. Each state is that of one action.
func (r *root) save(path, title string, origin ledger.Origin, states ...plan.State) *ledger.Record {
	src := "# AND/OR Plan: " + title + "\nStatus: in_progress\n- AND: all\n"
	for i, state := range states {
		src += fmt.Sprintf("  - ACTION: `make %d` [%s]\n", i, state)
	}
	r.now = r.now.Add(time.Minute)
	r.files[path] = format.Parse(format.AndOr, []byte(src)).Plan
	r.files[path].Key = plan.Key(title)
	r.See(ledger.Observation{
		Path: path, Version: ledger.Sum([]byte(src)), Plan: r.files[path], Origin: origin, Modified: r.now, Branch: r.branch,
	}, r.now)
	return r.Plans[path]
}

func (r *root) edit(states ...plan.State) *ledger.Record {
	return r.save("a.md", "A", ledger.Found, states...)
}

const (
	todo, doing = plan.Pending, plan.InProgress
	done, bad   = plan.Success, plan.Failed
)

func TestAPlanThatGoesBackwardsKeepsItsFurthestVersion(t *testing.T) {
	for name, c := range map[string]struct {
		versions [][]plan.State
		ahead    int
	}{
		"forwards":               {[][]plan.State{{todo, todo, todo}, {done, todo, todo}}, 0},
		"back":                   {[][]plan.State{{done, done, todo}, {done, todo, todo}}, 2},
		"back twice":             {[][]plan.State{{done, done, todo}, {done, todo, todo}, {todo, todo, todo}}, 2},
		"back, then level again": {[][]plan.State{{done, todo, todo}, {todo, todo, todo}, {done, doing, todo}}, 0},
		"a failed plan reopened": {[][]plan.State{{done, bad, todo}, {done, todo, todo}}, 0},
		"through an empty file":  {[][]plan.State{{done, todo}, {}, {todo, todo}}, 1},
	} {
		r := newRoot()
		var record *ledger.Record
		for _, states := range c.versions {
			record = r.edit(states...)
		}
		if got := record.Ahead; (got == nil) != (c.ahead == 0) || got != nil && (got.Outcomes != c.ahead || record.LostVersion() != got.Version) {
			t.Errorf("%s: ahead is %+v", name, got)
		}
	}
}

func TestWhoeverAsksForAWriteAcceptsThePlan(t *testing.T) {
	r := newRoot()
	r.edit(done, done, todo)
	r.edit(todo, todo, todo)
	if record := r.save("a.md", "A", ledger.Requested, doing, todo, todo); record.Ahead != nil {
		t.Errorf("still reported: %+v", record.Ahead)
	}
}

func TestOurOwnTidyingDoesNotResetTheStaleTimer(t *testing.T) {
	r := newRoot()
	record := r.edit(todo)
	edited := record.ChangedAt
	if !record.NoteStaleNotice() || record.NoteStaleNotice() {
		t.Error("a stale plan is not notified exactly once")
	}
	r.save("a.md", "A", ledger.Normalized, doing)
	if !record.ChangedAt.Equal(edited) || record.NoteStaleNotice() {
		t.Errorf("after tidying: %+v", record)
	}
	r.edit(todo)
	if !record.ChangedAt.After(edited) || !record.NoteStaleNotice() {
		t.Errorf("after an edit: %+v", record)
	}
}

func TestADifferentPlanInheritsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		old             []plan.State
		branch          string
		lost, toArchive bool
	}{
		"over work in progress":     {[]plan.State{done, todo}, "main", true, false},
		"over a failed plan":        {[]plan.State{bad}, "main", false, true},
		"by a checkout of a branch": {[]plan.State{bad}, "other", false, false},
	} {
		r := newRoot()
		old := r.edit(c.old...)
		old.Approve("sum")
		old.Own(ledger.Session{ID: "s"})
		r.branch = c.branch
		record := r.save("a.md", "B", ledger.Found, todo)
		lost := record.Ahead != nil && record.Ahead.Replaced && record.Ahead.Title == "A"
		if record.Approval != "" || record.Owner != nil || lost != c.lost || (len(r.ToArchive) == 1) != c.toArchive {
			t.Errorf("%s: %+v, to archive %+v", name, record, r.ToArchive)
		}
	}
}

func TestARecordMovesWithItsPlan(t *testing.T) {
	r := newRoot()
	r.edit(todo).Own(ledger.Session{ID: "s"})
	if moved := r.save("b.md", "A", ledger.Found, todo); moved.Owner == nil || r.MovedTo("a.md") != "b.md" || r.Plans["a.md"] != nil {
		t.Errorf("got %+v", r.Plans)
	}
}

func TestAVanishedPlanIsMissingForAWeek(t *testing.T) {
	r := newRoot()
	record := r.edit(todo)
	if !record.MayBeArchived() {
		t.Error("it is not looked for in the history")
	}
	for _, days := range []time.Duration{0, 7} {
		now := r.now.Add(days * 24 * time.Hour)
		record.NoteGone(now)
		if record.IsLongGone(now) || record.MayBeArchived() || !slices.Equal(r.Missing(), []string{"a.md"}) {
			t.Errorf("not missing after %d days", days)
		}
	}
	if !record.IsLongGone(r.now.Add(8 * 24 * time.Hour)) {
		t.Error("still missing after eight days")
	}
}

func TestAFailedVerifyHoldsOnlyUntilItsStepChangesState(t *testing.T) {
	r := newRoot()
	record := r.edit(doing, todo)
	record.NoteFailedVerify(r.files["a.md"].Nodes[1])
	if r.edit(doing, done).FailedVerify.Step == 0 {
		t.Error("another action's outcome cleared it")
	}
	record.NoteChanges(r.files["a.md"], engine.Retry(r.files["a.md"]).Changes)
	if record.FailedVerify.Step != 0 {
		t.Error("it outlived a retry")
	}
	record.NoteFailedVerify(r.files["a.md"].Nodes[1])
	if r.edit(todo, done).FailedVerify.Step != 0 {
		t.Error("it outlived an edit of the marker")
	}
}

func TestAFailureIsNotifiedOnceAndOnlyIfItIsNew(t *testing.T) {
	r := newRoot()
	r.edit(bad)
	r.NoteWatching(r.now, r.now.Add(time.Second))
	notified := func() bool { return r.NoteFailureNotice("a.md", plan.StatusFailed, r.now) }
	if notified() {
		t.Error("a failure from before the watching was notified")
	}
	r.edit(todo)
	r.edit(bad)
	if !notified() || notified() {
		t.Error("a new failure is not notified exactly once")
	}
}

func TestChangingACloneLeavesTheLedgerAlone(t *testing.T) {
	r := newRoot()
	session := ledger.Session{ID: "s"}
	r.RememberSession(session)
	r.edit(todo).Own(session)
	clone := r.Clone()
	clone.Plans["a.md"].CountRecovery(session)
	clone.EndSession(session)
	if record := r.Plans["a.md"]; !record.OwnedBy(session) || len(record.RecoveredBy) > 0 || r.Sessions[0] != session {
		t.Errorf("got %+v", record)
	}
}

func TestSessionOf(t *testing.T) {
	claude, cursor, codex, shell := procid.ID{PID: 1}, procid.ID{PID: 2}, procid.ID{PID: 3}, procid.ID{PID: 9}
	l := ledger.New("/p")
	l.RememberSession(ledger.Session{ID: "old", Agent: agent.Claude, Process: claude})
	l.RememberSession(ledger.Session{ID: "cleared", Agent: agent.Claude, Process: claude})
	l.RememberSession(ledger.Session{ID: "chat", Agent: agent.Cursor, Process: cursor})
	l.RememberSession(ledger.Session{ID: "thread", Agent: agent.Codex, Process: codex})
	l.RememberSession(ledger.Session{ID: "window", Agent: agent.Codex, Process: codex})
	old := ledger.Session{ID: "old", Agent: agent.Claude, Process: claude}
	launched := ledger.Session{ID: "old", Agent: agent.Claude}
	thread := ledger.Session{ID: "thread", Agent: agent.Codex}
	named := func(sessions ...ledger.Session) []ledger.Session { return sessions }
	under := func(processes ...procid.ID) []procid.ID { return processes }
	for name, c := range map[string]struct {
		caller ledger.Caller
		want   string
	}{
		"a shell names its session":          {ledger.Caller{Named: named(old)}, "old"},
		"a server outlives a clear":          {ledger.Caller{Named: named(old), LongLived: true}, "cleared"},
		"a server knows only its parent":     {ledger.Caller{Named: named(launched), Ancestors: under(claude), LongLived: true}, "cleared"},
		"an agent with no variable":          {ledger.Caller{Ancestors: under(shell, cursor)}, "chat"},
		"a person under an agent that names": {ledger.Caller{Ancestors: under(claude)}, ""},
		"one of many chats":                  {ledger.Caller{Named: named(thread), Ancestors: under(codex)}, "thread"},
		"codex inside claude":                {ledger.Caller{Named: named(old, thread), Ancestors: under(shell, codex, claude)}, "thread"},
		"claude inside codex":                {ledger.Caller{Named: named(old, thread), Ancestors: under(shell, claude, codex)}, "old"},
		"no variable, inside claude":         {ledger.Caller{Named: named(old), Ancestors: under(cursor, claude)}, "chat"},
		"a sandbox hides the ancestors":      {ledger.Caller{Named: named(launched, thread)}, "thread"},
		"the latest to work, in any root": {
			ledger.Caller{Ancestors: under(cursor), Known: named(ledger.Session{ID: "later", Agent: agent.Cursor, Process: cursor})}, "later",
		},
	} {
		if got := l.SessionOf(c.caller).ID; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOwnership(t *testing.T) {
	process := procid.ID{PID: 1}
	first, second := ledger.Session{ID: "1", Process: process}, ledger.Session{ID: "2", Process: process}
	r := newRoot()
	record := r.edit(todo)
	expect := func(after, want string) {
		t.Helper()
		got := "nobody"
		if record.Owner != nil {
			got = record.Owner.ID
		} else if record.Orphaned {
			got = "orphaned"
		}
		if got != want {
			t.Errorf("after %s the owner is %s, want %s", after, got, want)
		}
	}
	record.NoteMark(ledger.Session{}, true)
	expect("a person's mark", "nobody")
	record.StartSession(first, ledger.Predecessors{}, true)
	expect("a start", "orphaned")
	if !record.NoteMark(first, true) || record.NoteMark(first, true) {
		t.Error("taking over a stale plan is not exactly one recovery")
	}
	record.StartSession(second, ledger.Predecessors{}, true)
	expect("another session's start", "1")
	record.StartSession(second, ledger.Predecessors{Process: process}, true)
	expect("a clear", "2")
	r.EndSession(second)
	expect("the end", "orphaned")
	if record.NoteMark(first, true) {
		t.Error("one session was counted twice")
	}
}

func TestTheGateClosesOnceForEachStateWithWorkLeft(t *testing.T) {
	r := newRoot()
	var got []bool
	for _, states := range [][]plan.State{{todo, todo}, {todo, todo}, {done, todo}, {done, done}, {bad, todo}} {
		got = append(got, r.edit(states...).NoteGate(r.files["a.md"]))
	}
	if !slices.Equal(got, []bool{true, false, true, false, false}) {
		t.Errorf("got %v", got)
	}
}

func TestDue(t *testing.T) {
	delays := ledger.Delays{Quiet: time.Second, Settle: 10 * time.Second}
	for _, c := range []struct {
		backlog string
		after   time.Duration
		want    string
	}{
		{"", time.Hour, "false false never"},
		{"spelling", 0, "false false 1s"},
		{"spelling", time.Second, "true false never"},
		{"spelling consequences", 2 * time.Second, "true false 10s"},
		{"spelling consequences", 10 * time.Second, "false true never"},
		{"consequences mid-turn", time.Minute, "false false 1m10s"},
		{"spelling mid-turn", time.Hour, "false false 1h0m10s"},
		{"mid-turn", time.Minute, "false false never"},
	} {
		has := func(word string) bool { return strings.Contains(c.backlog, word) }
		backlog := ledger.Backlog{Spelling: has("spelling"), Consequences: has("consequences"), OwnerMidTurn: has("mid-turn"), UnchangedSince: epoch}
		due, again := backlog.Due(delays, epoch.Add(c.after)), "never"
		if !due.Again.IsZero() {
			again = due.Again.Sub(epoch).String()
		}
		if got := fmt.Sprint(due.Spelling, due.Consequences, " ", again); got != c.want {
			t.Errorf("%q after %v: %s, want %s", c.backlog, c.after, got, c.want)
		}
	}
}

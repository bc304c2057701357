package timeline_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/evidence"
	"planwatchd/internal/rules/timeline"
)

// story is a plan, its stored log, and a clock that gains a second at each change.
type story struct {
	*testing.T
	plan   *plan.Plan
	stored []byte
	now    time.Time
	told   int
}

func begin(t *testing.T, source string) *story {
	s := &story{T: t, now: time.Unix(1e9, 0), told: 1}
	s.plan = s.parse(source)
	s.stored = timeline.Begin(s.plan, timeline.FirstSeen, timeline.ByEdit(s.now, s.now)).Encode()
	return s
}

func (s *story) parse(source string) *plan.Plan {
	p := format.ParseFile(plan.AndOrFile, []byte(source)).Plan
	if !p.Valid() {
		s.Fatal(p.Diagnostics)
	}
	return p
}

func (s *story) log() *timeline.Log { return timeline.Parse(s.stored) }

func (s *story) mark(id string, outcome engine.Outcome, c timeline.Cause) {
	s.now = s.now.Add(time.Second)
	changes, _, err := engine.Apply(s.plan, engine.Mark{ID: id, Outcome: outcome, Reason: c.Reason})
	if err != nil {
		s.Fatal(err)
	}
	c.Time = s.now
	c.Node = id
	c.Who.Kind = timeline.Shell
	after := s.plan.With(changes)
	s.stored = append(s.stored, timeline.Changed(s.plan, after, c)...)
	s.plan = after
}

func (s *story) edit(source string) {
	s.now = s.now.Add(time.Second)
	was := s.plan.Outline()
	s.plan = s.parse(source)
	log := s.log()
	log.Follow(s.plan, s.plan.Follow(was).Removed, timeline.ByEdit(s.now, s.now))
	s.stored = log.Encode()
}

// expect checks the entries since it was last called, and that the plan as it is adds none.
func (s *story) expect(want ...string) {
	s.Helper()
	log := s.log()
	if log.Follow(s.plan, nil, timeline.ByEdit(s.now, s.now)) {
		s.Error("the baseline is not the plan")
	}
	var got []string
	for _, e := range log.Entries[s.told:] {
		words := fmt.Sprintln(e.Who.Kind, e.Node, e.What, e.Evidence, e.Took(), e.Reason)
		got = append(got, strings.Join(strings.Fields(strings.Replace(words, " 0s ", " ", 1)), " "))
	}
	s.told = len(log.Entries)
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		s.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

const two = "- AND: r\n  - ACTION: a\n  - ACTION: b\n"

func TestAChangeIsToldCauseFirst(t *testing.T) {
	s := begin(t, "- AND: r\n  - OR: o\n    - ACTION: a (score: 0.9)\n      - Rollback: `undo`\n"+
		"    - ACTION: b (score: 0.5)\n    - ACTION: c (score: 0.1)\n")
	s.mark("1.1.1", engine.Started, timeline.Cause{})
	s.mark("1.1.1", engine.Fail, timeline.Cause{Reason: "no disk"})
	s.mark("1.1.1", engine.RolledBack, timeline.Cause{})
	s.expect("shell 1.1.1 started", "shell 1.1.1 failed 1s no disk", "shell 1.1.1 rolled back")
	s.mark("1.1.2", engine.Done, timeline.Cause{Evidence: evidence.Facts{3: evidence.Seen}, Took: time.Minute})
	s.expect("shell 1.1.2 done verified 1m0s", "shell 1.1 done", "shell 1.1.3 pruned", "shell completed")
}

func TestAReasonThatThePlanDropsIsKeptAsGiven(t *testing.T) {
	s := begin(t, two)
	reason := "first\n\t<!-- " + strings.Repeat("long ", 100)
	s.mark("1.1", engine.Done, timeline.Cause{Reason: reason, Evidence: evidence.Facts{1: evidence.Waived}})
	if e := s.log().Entries[1]; e.Reason != reason || e.Evidence != plan.Claimed {
		t.Errorf("%+v", e)
	}
	s.told++
	s.mark("1.1", engine.Done, timeline.Cause{})
	s.mark("1.1", engine.Done, timeline.Cause{Reason: "also"})
	s.expect("shell 1.1 noted also")
}

func TestAnEditIsFollowedThroughMovedIDsAndIsOnlyAClaim(t *testing.T) {
	s := begin(t, two)
	s.mark("1.1", engine.Started, timeline.Cause{})
	s.edit("- AND: r [IN_PROGRESS]\n  - ACTION: new [SUCCESS]\n  - ACTION: a [IN_PROGRESS]\n  - ACTION: b\n")
	s.expect("shell 1.1 started", "edit 1.1 added", "edit 1.1 done claimed")
	s.edit("- AND: r [IN_PROGRESS]\n  - ACTION: new\n  - ACTION: a [SUCCESS]\n")
	s.expect("edit 1.3 removed", "edit 1.1 reopened", "edit 1.2 done claimed 2s")
	s.edit("- AND: r [IN_PROGRESS]\n  - ACTION: reworded\n  - ACTION: a [SUCCESS]\n")
	s.expect()
}

func TestALogCutAnywhereTakesMoreEntries(t *testing.T) {
	s := begin(t, two)
	whole := len(s.stored)
	s.mark("1.1", engine.Started, timeline.Cause{})
	event := timeline.Event(s.plan.Nodes[1], timeline.CheckFailed, "exit 1", timeline.Cause{Time: s.now})
	for cut := range len(s.stored) {
		log := timeline.Parse(append(s.stored[:cut:cut], event...))
		if cut >= whole && (log == nil || log.Entries[len(log.Entries)-1].Reason != "exit 1") {
			t.Fatalf("cut at %d: %+v", cut, log)
		}
	}
}

func TestTheCapKeepsTheNewest(t *testing.T) {
	s := begin(t, two)
	for i := range timeline.MaxEntries + 9 {
		s.stored = append(s.stored, timeline.Event(nil, timeline.Noted, fmt.Sprint(i), timeline.Cause{})...)
	}
	s.edit(two)
	log := s.log()
	if len(log.Entries) != timeline.MaxEntries || log.Dropped() != 10 || log.Entries[0].Reason != "9" {
		t.Errorf("%d entries from %+v, %d dropped", len(log.Entries), log.Entries[0], log.Dropped())
	}
}

package run_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/proof"
	"planwatchd/internal/rules/run"
)

// randomTree writes a group whose actions' labels say how they go.
func randomTree(r *rand.Rand, indent, kind, score string, serial *int) string {
	text := fmt.Sprintf("%s- %s: group%s\n", indent, kind, score)
	indent += "  "
	if r.IntN(4) > 0 {
		text += indent + "- Parallel: yes\n"
	}
	for range 2 + r.IntN(2) {
		score := ""
		if kind == "OR" {
			score = fmt.Sprintf(" (score: 0.%d)", 1+r.IntN(9))
		}
		*serial++
		fates := []string{"passes", "passes", "passes", "passes", "passes", "asks", "person", "`true %d`", "`true %d`"}
		if kind == "OR" || r.IntN(3) == 0 {
			fates = append(fates, "fails", "fails", "quits", "`false %d`")
		}
		switch fate := fates[r.IntN(len(fates))]; {
		case len(indent) < 8 && r.IntN(3) == 0:
			text += randomTree(r, indent, []string{"AND", "OR"}[r.IntN(2)], score, serial)
		case fate == "person":
			text += fmt.Sprintf("%s- ACTION: person %d%s\n%[1]s  - Agent: none\n", indent, *serial, score)
		case fate[0] == '`':
			text += fmt.Sprintf("%s- ACTION: "+fate+"%s\n", indent, *serial, score)
		default:
			text += fmt.Sprintf("%s- ACTION: %s %d%s\n%[1]s  - Verify: `check %[3]d`\n", indent, fate, *serial, score)
		}
	}
	return text
}

// simulation plays the executors, the agents and the person for a randomTree, with turns that end in any order.
type simulation struct {
	*world
	random   *rand.Rand
	jobs     int
	maxCost  float64
	turns    map[int]run.Directive // by lane
	answered map[plan.NodeKey]bool
	trace    []string
}

func (s *simulation) fail(format string, args ...any) {
	s.t.Helper()
	recent := s.trace[max(0, len(s.trace)-40):]
	s.t.Fatalf("%s\n%s\n%s", fmt.Sprintf(format, args...), strings.Join(recent, "\n"), s.doc.Data)
}

// finish runs the plan to its end, and returns how it ended with the successes that count.
func (s *simulation) finish() string {
	for range 5000 {
		s.situation.HasTurnToCollect = len(s.turns) > 0 && s.random.IntN(3) == 0
		s.decide()
		s.trace = append(s.trace, s.printDirective())
		if len(s.unrecorded) > 0 {
			s.fail("unrecorded: %+v", s.unrecorded)
		}
		if s.directive.Kind != run.End {
			s.remember(s.execute(s.directive))
			continue
		}
		for lane := range s.turns {
			s.cutShort(lane)
		}
		switch ending := s.directive.Ending; ending.Cause {
		case run.PlanFailed:
			return "failed"
		case run.PlanCompleted:
			return s.successes()
		default:
			s.stepIn(ending)
		}
	}
	s.fail("it does not end")
	return ""
}

func (s *simulation) successes() (ids string) {
	for n := range s.doc.Plan.Actions {
		if n.State == plan.Success && !engine.IsDiscarded(n) {
			ids += n.ID + " "
		} else if s.work[n.Key].Landed {
			s.fail("the work of %s is still in the checkout", n.ID)
		}
	}
	return ids
}

func (s *simulation) stepIn(ending run.Transition) {
	switch ending.Cause {
	case run.AgentBlocked:
		s.answered[ending.Node.Key] = true
		s.apply("answer", ending.Node.ID+" That")
	case run.ProseAction:
		changes, _, err := engine.Apply(s.doc.Plan, engine.Mark{ID: ending.Node.ID, Outcome: engine.Done})
		if err == nil {
			s.doc, err = s.doc.Rewrite(changes, plan.Stages{Spelling: true, Consequences: true})
		}
		if err != nil {
			s.fail("the person cannot mark %s: %v", ending.Node.ID, err)
		}
	default:
		s.fail("it has no cause to stop")
	}
	s.record.Executed = ending.Executed
	s.wake()
}

func (s *simulation) cutShort(lane int) {
	s.effort = s.effort.After(s.turns[lane].Node.Key, headless.Turn{Ending: headless.OverBudget})
	delete(s.turns, lane)
}

func (s *simulation) execute(d run.Directive) run.Result {
	result := run.Result{Directive: d}
	s.now = s.now.Add(time.Second)
	switch d.Kind {
	case run.Attempt, run.Review:
		s.checkCaps(d)
		if d.Lane == 0 {
			return s.endTurn(d)
		}
		s.turns[d.Lane] = d
		result.Status = run.Launched
	case run.Collect:
		if len(s.turns) == 0 {
			s.fail("it waits for no lane")
		}
		lane := slices.Sorted(maps.Keys(s.turns))[s.random.IntN(len(s.turns))]
		defer delete(s.turns, lane)
		return s.endTurn(s.turns[lane])
	case run.EndLane:
		s.cutShort(d.Lane)
	case run.Baseline, run.Judge:
		result.Findings.Own = proof.Result{Ran: d.Checks.Own.Command != ""}
		if result.Findings.Own.Ran && (d.Kind == run.Baseline || strings.HasPrefix(d.Node.Text, "fails")) {
			result.Findings.Own.Failure = "exit 1"
		}
	case run.Land:
		if d.OnlyIfFresh && s.random.IntN(3) == 0 {
			result.Status = run.Stale
		}
	case run.Act:
		if strings.HasPrefix(d.Command, "false") {
			result.Status = run.Unsuccessful
			result.Failure = "exit 1"
		}
	default:
	}
	return result
}

func (s *simulation) checkCaps(d run.Directive) {
	promised := s.effort.Spend.USD + d.Budget
	for lane, other := range s.turns {
		promised += other.Budget
		if lane == d.Lane || other.Node.Key == d.Node.Key {
			s.fail("two turns share a lane or a step")
		}
	}
	if len(s.turns) >= s.jobs {
		s.fail("more than %d agents are at work", s.jobs)
	}
	if s.maxCost > 0 && (d.Budget <= 0 || promised > s.maxCost+1e-6) {
		s.fail("a turn may spend $%v, and all together $%v", d.Budget, promised)
	}
}

func (s *simulation) endTurn(d run.Directive) run.Result {
	turn := headless.Turn{Answer: "RESULT: done", Spend: headless.Spend{USD: 0.01}}
	switch {
	case s.random.IntN(20) == 0:
		turn.Ending = headless.Limited
	case d.Kind == run.Review:
	case strings.HasPrefix(d.Node.Text, "quits"):
		turn.Answer = "RESULT: failed: no"
	case strings.HasPrefix(d.Node.Text, "asks") && !s.answered[d.Node.Key]:
		turn.Answer = "RESULT: blocked: which?"
	}
	return run.Result{Directive: d, Turn: turn}
}

func TestRandomTreesEndSideBySideAsTheyDoInTurn(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 26))
			source := "Status: in_progress\n" + randomTree(random, "", "AND", "", new(0))
			options := []string{"", "branch=b", "review=other", "fallback=other"}[random.IntN(4)]
			maxCost := 100 * random.IntN(2)
			play := func(jobs int) (*simulation, string) {
				s := &simulation{
					world: start(t, source), random: random, jobs: jobs, maxCost: float64(maxCost),
					turns: map[int]run.Directive{}, answered: map[plan.NodeKey]bool{},
				}
				s.submit(fmt.Sprintf("attempts=2 jobs=%d max-cost=%d %s", jobs, maxCost, options))
				return s, s.finish()
			}
			_, inTurn := play(1)
			if s, got := play(2 + random.IntN(3)); got != inTurn {
				s.fail("it ends with %q, and in turn with %q", got, inTurn)
			}
		})
	}
}

package proof

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// fakeLab is a Lab. Each key is "COMMAND PURPOSE OLD,FILES", and any other run passes.
type fakeLab struct {
	results map[string]Result
	asked   []string
}

func (s *fakeLab) Run(m Mix, c Check) Result {
	key := strings.Join(strings.Fields(fmt.Sprint(c.Command, " ", m.Purpose, " ", strings.Join(m.Old, ","))), " ")
	s.asked = append(s.asked, key)
	result := s.results[key]
	result.Ran = true
	return result
}

var (
	passes    = Result{Ran: true}
	fails     = Result{Ran: true, Failure: "exit 1"}
	testFails = Result{Ran: true, Failure: "exit 1", TestFailed: true}
	findsNone = Result{Ran: true, Failure: "exit 5", NoTests: true}

	own     = Check{Command: "own", Step: "2"}
	whole   = Check{Command: "plan"}
	earlier = Check{Command: "earlier", Step: "1"}
	slow    = Check{Command: "slow", Step: "1", IsSlow: true}
)

func describe(f Findings) string {
	var parts []string
	if f.Broken != nil {
		parts = append(parts, "broke "+f.Broken.Check.Command)
	}
	for i, r := range []*Reliance{f.NeedsRewrite, f.NeedsEither, f.NeedsEarlier} {
		if r != nil {
			parts = append(parts, fmt.Sprint([]string{"rewrite", "either", "earlier"}[i], r.Commands(), r.Files))
		}
	}
	for _, flag := range []struct {
		isSet bool
		name  string
	}{{f.OnlyCheckFiles, "only checks"}, {f.IsProved(), "proved"}, {len(f.Slow) > 0, "slow"}} {
		if flag.isSet {
			parts = append(parts, flag.name)
		}
	}
	return strings.Join(parts, ", ")
}

func TestWhatAnAttemptIsFoundToHaveDone(t *testing.T) {
	type results = map[string]Result
	list := strings.Fields
	work := Changes{Work: list("w"), Any: true}
	with := func(c Changes) Changes {
		c.Work = work.Work
		c.Any = true
		return c
	}
	added := with(Changes{Added: list("t")})
	rewritten := with(Changes{Rewritten: list("t")})
	alone := Checks{Own: own}
	for name, c := range map[string]struct {
		checks           Checks
		before           Result
		changes, earlier Changes
		results          results
		want, asked      string
	}{
		"work that turns its check": {checks: alone, before: fails, changes: work, want: "proved", asked: "own"},
		"a check that passed":       {checks: alone, before: passes, changes: work, asked: "own"},
		"no change":                 {checks: alone, before: fails, asked: "own"},
		"its own failure ends it": {
			checks: Checks{Own: own, Plan: whole, Others: []Check{earlier}}, before: fails, changes: rewritten,
			results: results{"own": fails}, asked: "own; plan",
		},
		"a program installed since": {
			checks: alone, before: Result{Ran: true, Failure: "exit 127", Missing: "jq"}, changes: work,
			asked: "own; own before_work",
		},
		"a broken earlier check": {
			checks: Checks{Others: []Check{earlier}}, changes: work,
			results: results{"earlier": fails, "earlier second_try": fails},
			want:    "broke earlier", asked: "earlier; earlier second_try; earlier before_work",
		},
		"a flaky earlier check": {
			checks: Checks{Others: []Check{earlier}}, changes: work, results: results{"earlier": fails},
			asked: "earlier; earlier second_try",
		},
		"an earlier check that failed already": {
			checks: Checks{Others: []Check{earlier}}, changes: work,
			results: results{"earlier": fails, "earlier second_try": fails, "earlier before_work": fails},
		},
		"a slow check is noted": {checks: alone, changes: work, results: results{"own": {Took: time.Minute}}, want: "slow"},
		"a slow check waits":    {checks: Checks{Own: own, Others: []Check{slow}}, changes: work, asked: "own"},
		"but not if a test is rewritten": {
			checks: Checks{Others: []Check{slow}}, changes: rewritten, results: results{"slow old_checks t": testFails},
			want: "rewrite[slow] [t]",
		},
		"a true new test": {
			checks: alone, before: passes, changes: added, results: results{"own old_work w": fails},
			want: "proved", asked: "own; own old_checks t; own old_work w",
		},
		"a true new test under --check": {
			checks: Checks{Plan: whole}, changes: added, results: results{"plan old_work w": fails}, want: "proved",
		},
		"an empty new test":  {checks: alone, before: fails, changes: added},
		"nothing but tests":  {checks: alone, changes: Changes{Added: list("t"), Any: true}, want: "only checks"},
		"a run with no test": {checks: alone, changes: added, results: results{"own": {NoTests: true}, "own old_work w": fails}},
		"an added line that hides a failure": {
			checks: alone, changes: added, results: results{"own old_checks t": testFails}, want: "rewrite[own] [t]",
		},
		"a check that asks for the new test": {
			checks: alone, changes: added, results: results{"own old_checks t": fails, "own old_work w": fails}, want: "proved",
		},
		"old tests that no longer build": {
			checks: alone, changes: rewritten, results: results{"own old_checks t": fails}, want: "rewrite[own] [t]",
		},
		"old tests that lack the one asked for": {
			checks: alone, changes: rewritten, results: results{"own old_checks t": findsNone, "own old_work w": fails},
			want: "proved",
		},
		"a linter's new setting": {
			checks: alone, changes: with(Changes{Settings: list("s")}), results: results{"own old_checks s": fails},
			want: "either[own] [s]",
		},
		"a manifest that matters": {
			checks: alone, changes: with(Changes{Either: list("m")}), results: results{"own old_checks m": testFails},
			want: "either[own] [m]",
		},
		"a manifest that does not": {checks: alone, before: fails, changes: with(Changes{Either: list("m")}), want: "proved"},
		"a failure hidden twice": {
			checks: alone, changes: with(Changes{Rewritten: list("t"), Either: list("m")}),
			results: results{"own old_checks t,m": testFails, "own old_work w,m": fails}, want: "either[own] [t m]",
		},
		"an earlier step's rewrite": {
			checks: alone, before: fails, changes: work, earlier: Changes{Rewritten: list("t new"), Existing: list("t")},
			results: results{"own original_checks t": testFails}, want: "earlier[own] [t], proved",
		},
	} {
		t.Run(name, func(t *testing.T) {
			lab := &fakeLab{results: c.results}
			f := AfterAttempt(lab, c.checks, c.before, c.changes)
			f.Experiment(lab, c.checks, c.changes, c.earlier)
			if got := describe(f); got != c.want {
				t.Errorf("found %q, want %q, after %q", got, c.want, lab.asked)
			}
			if got := strings.Join(lab.asked, "; "); c.asked != "" && got != c.asked {
				t.Errorf("ran %q, want %q", got, c.asked)
			}
		})
	}
}

func TestWhatIsFoundAtTheEnd(t *testing.T) {
	checks := Checks{Plan: whole, Others: []Check{earlier, slow}}
	changed := Changes{Rewritten: []string{"t"}, Either: []string{"m"}, Existing: []string{"m", "t"}}
	for want, results := range map[string]map[string]Result{
		"":                         {"earlier": fails},
		"broke slow":               {"slow": fails, "slow second_try": fails},
		"earlier[plan] [t]":        {"plan original_checks t": testFails},
		"earlier[plan slow] [m t]": {"plan original_checks t": testFails, "slow original_checks m": fails},
	} {
		if got := describe(AtEnd(&fakeLab{results: results}, checks, changed)); got != want {
			t.Errorf("found %q, want %q", got, want)
		}
	}
	f := AtEnd(&fakeLab{results: map[string]Result{"plan": fails}}, checks, changed)
	if !f.Plan.Failed() || !slices.Equal(f.Passed(), checks.Others) {
		t.Errorf("with --check failing, it found %+v", f)
	}
}

func TestOnlyTheSameMissingProgramCannotStart(t *testing.T) {
	jq := Result{Missing: "jq"}
	if !CannotStart(jq, jq) || CannotStart(fails, jq) || CannotStart(jq, fails) || CannotStart(fails, fails) {
		t.Error("wrong")
	}
}

func TestLikelyAfterFollowsTheOrderOfAnAttemptsChecks(t *testing.T) {
	others := []Check{{Command: "first"}, {Command: "second"}}
	for _, checks := range []Checks{
		{Own: Check{Command: "own"}, Plan: Check{Command: "all"}, Others: others},
		{Own: Check{Command: "own"}, Others: others},
		{Plan: Check{Command: "all"}},
	} {
		order := checks.Commands()
		for i, command := range order {
			if got, want := checks.LikelyAfter(Check{Command: command}).Command, order[(i+1)%len(order)]; got != want {
				t.Errorf("after %s of %v comes %s, want %s", command, order, got, want)
			}
		}
	}
}

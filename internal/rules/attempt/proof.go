package attempt

import (
	"cmp"
	"slices"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/proof"
)

// Proof is what the checks showed of a step that is over. It is stored, and its JSON is public.
type Proof struct {
	// Check is the step's own, or "". Before is how that went ahead of the work.
	Check  string       `json:"check,omitempty"`
	Before proof.Result `json:"before,omitzero"`
	// OnOldWork is that check, or else --check, with the step's new tests and none of its other changes.
	OnOldWork proof.Result `json:"on_old_work,omitzero"`
	// Passed counts the checks that passed on its work, its own included. It is 0 for a step that failed.
	Passed int `json:"checks_passed,omitempty"`
	// Output is the end of what its check printed last.
	Output string `json:"output,omitempty"`
	// Shortfalls say why each of its latest attempts that fell short did so.
	Shortfalls []string `json:"shortfalls,omitempty"`
}

func (s *Step) proof() Proof {
	return Proof{
		Check: s.Verify, Before: s.Before, OnOldWork: s.Passed.OnOldWork, Passed: len(s.Passed.Checks),
		Output:     lastLines(cmp.Or(s.Passed.Output, s.failedOutput())),
		Shortfalls: slices.DeleteFunc(slices.Clone(s.Shortfalls), isRejection),
	}
}

func (s *Step) failedOutput() string {
	if s.Passed.ID != "" {
		return ""
	}
	return s.Output
}

// ProofSoFar returns the proof of a step that is over, or what there is of one that is not.
func (s *Step) ProofSoFar() Proof {
	if s.Phase == Over {
		return s.Proof
	}
	return s.proof()
}

// lastLines keeps little, since every hook reads the ledger that holds it.
func lastLines(output string) string {
	const most = 8
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	lines = lines[max(0, len(lines)-most):]
	for i, line := range lines {
		lines[i] = text.Clip(line, 160)
	}
	return strings.Join(lines, "\n")
}

// Rejecting returns a copy of the attempt history after a person has rejected the work of an action, which is open
// again in p. Other steps keep their attempts and questions.
func (e *History) Rejecting(p *plan.Plan, action *plan.Node, reason string) *History {
	after := e.CopyFor(p)
	after.NoteFilesChanged()
	after.AwaitsFinalChecks = false
	for i, step := range after.Steps {
		if step.Phase == Over && p.Node(step.Action).State.Open() { // a failure that is reopened with it
			after.Steps[i].Submission = 0
		}
	}
	was := *cmp.Or(after.Of(action), &Step{})
	others := slices.DeleteFunc(slices.Clone(was.Rejections), func(r string) bool { return r == reason })
	*after.Begin(action) = Step{
		Action: action.Key, Phase: Over, Spend: was.Spend, IsRejected: true,
		Rejections: append(others, reason),
		CheckFiles: was.CheckFiles, ChangedTests: was.ChangedTests,
	}
	return after
}

const rejectedBecause = "a person rejected the step's finished work, and said: "

func isRejection(shortfall string) bool { return strings.HasPrefix(shortfall, rejectedBecause) }

// NoteRejections has a step that begins anew go on from one that is over. isInPlace says that its work is still there.
func (s *Step) NoteRejections(earlier Step, isInPlace bool) {
	s.Rejections = earlier.Rejections
	var told []string
	for _, reason := range earlier.Rejections {
		told = append(told, rejectedBecause+text.Line(reason, maxOutput))
	}
	if earlier.IsRejected {
		s.Spend = earlier.Spend
		where := " (that work has been taken out of the files)"
		if isInPlace {
			where = " (that work is still in the files, since later changes build on it: " +
				"take it out or rework it yourself, and keep those changes)"
		}
		told[len(told)-1] += where
	}
	s.Shortfalls = slices.Concat(told, s.Shortfalls)
}

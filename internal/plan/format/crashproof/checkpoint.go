package crashproof

import (
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// role is the meaning of a list of step numbers.
type role uint8

const (
	lastDone role = iota // the checkpoint key
	current
	completed
	inProgress
	blocked
	skipped
)

// claim is a list of step numbers in the frontmatter or the checkpoint block.
// Where it disagrees with the markers, the markers count.
type claim struct {
	role    role
	line    int
	span    text.Span // of the list, without the notes after it
	written string
	numbers []int
}

// nextAction is the "Next action:" line of the checkpoint block.
type nextAction struct {
	span text.Span
	yaml bool
}

// readCheckpointBlock records the claims and the next action. inYAML is true inside a fence.
func (d *Doc) readCheckpointBlock(lines []markdown.Line, inYAML bool) {
	for i := range lines {
		l := &lines[i]
		if l.IsFence() && !inYAML {
			d.readCheckpointBlock(l.Inside(), true)
		}
		field, ok := markdown.ReadField(l.Body)
		if !ok || l.Block != nil {
			continue
		}
		value := markdown.TrimRight(field.Value)
		start := l.End() - len(field.Value)
		switch field.Key {
		case "checkpoint", "last-checkpoint", "last-completed":
			d.addClaim(lastDone, l.Number, start, value)
		case "current", "current-step":
			d.addClaim(current, l.Number, start, value)
		case "completed", "completed-steps", "done":
			d.addClaim(completed, l.Number, start, value)
		case "in-progress":
			d.addClaim(inProgress, l.Number, start, value)
		case "blocked":
			d.addClaim(blocked, l.Number, start, value)
		case "skipped":
			d.addClaim(skipped, l.Number, start, value)
		case "next-action", "next", "next-step":
			if d.next == nil && value != "" && value != "|" && value != ">" {
				d.next = &nextAction{text.Span{Start: start, End: start + len(value)}, inYAML}
				if unquoted, err := strconv.Unquote(value); err == nil && inYAML && value[0] == '"' {
					value = unquoted
				}
				d.plan.StepList.NextAction = value
			}
		}
	}
}

// addClaim records the list that value begins with. A value in free words is left alone.
func (d *Doc) addClaim(r role, line, start int, value string) {
	const most = 32 // each may stand for thousands of numbers
	if len(d.claims) == most {
		return
	}
	bare := strings.TrimLeft(value, "`*\"'")
	start += len(value) - len(bare)
	if numbers, rest, ok := cutNumbers(bare); ok {
		written := bare[:len(bare)-len(rest)]
		span := text.Span{Start: start, End: start + len(written)}
		d.claims = append(d.claims, claim{role: r, line: line, span: span, written: written, numbers: numbers})
	}
}

// cutNumbers cuts "none", "step-2", "1, 2 and 4", "1-3" or "[1, 2]" from the start of s.
func cutNumbers(s string) (numbers []int, rest string, ok bool) {
	if inner, found := strings.CutPrefix(s, "["); found {
		numbers, inner, _ = cutList(inner)
		rest, ok = strings.CutPrefix(markdown.TrimLeft(inner), "]")
		return numbers, rest, ok
	}
	for _, none := range []string{"none", "null", "n/a", "not-started", "start", "—", "-", "~"} {
		if len(s) >= len(none) && strings.EqualFold(s[:len(none)], none) && endsList(s[len(none):]) {
			return nil, s[len(none):], true
		}
	}
	numbers, rest, ok = cutList(s)
	return numbers, rest, ok && endsList(rest)
}

// endsList tells the notes in "2 (PostGIS)" from the rest of "2/7", "2 of 7" or "1 (done), 2".
func endsList(rest string) bool {
	_, noted := markdown.CutAny(strings.TrimLeft(rest, " `*\"'"), "(", "（", "—", "–", "- ", "#", "<!--", ":", ";", ". ")
	return strings.Trim(rest, " .`*\"'") == "" || noted && !strings.Contains(rest, "), ")
}

// cutList cuts step numbers and ranges of them, with commas or "and" between, from the start of s.
func cutList(s string) (numbers []int, rest string, ok bool) {
	for rest = s; len(numbers) <= plan.MaxNodes; {
		item := rest
		if ok {
			var separated bool
			item, separated = markdown.CutAny(markdown.TrimLeft(rest), ", and ", ",", "，", "、", "and ", "& ")
			if !separated {
				break
			}
		}
		first, after, found := cutStepNumber(markdown.TrimLeft(item))
		if !found {
			break
		}
		last := first
		if dashed, isRange := markdown.CutAny(after, "-", "–", ".."); isRange {
			if n, tail, found := cutStepNumber(dashed); found && n > first && n-first < plan.MaxNodes {
				last = n
				after = tail
			}
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, n)
		}
		rest = after
		ok = true
	}
	return numbers, rest, ok
}

func cutStepNumber(s string) (int, string, bool) {
	if len(s) > 4 && strings.EqualFold(s[:4], "step") {
		s = strings.TrimLeft(s[4:], "s-_ ")
	}
	rest := strings.TrimLeft(s, "0123456789")
	n, err := strconv.Atoi(s[:len(s)-len(rest)])
	return n, rest, err == nil
}

// stepState is all that a claim needs to know of a step.
type stepState struct {
	number int
	state  plan.State
}

// stepStates are a plan's steps in file order.
type stepStates []stepState

// stepStates returns the steps as the changes leave them.
func (d *Doc) stepStates(changes []plan.NodeChange) stepStates {
	steps := make(stepStates, len(d.entries))
	for i, n := range d.plan.Root().Children {
		steps[i] = stepState{n.Number, n.State}
	}
	for _, change := range changes {
		if change.Index > 0 {
			steps[change.Index-1].state = change.To.State
		}
	}
	return steps
}

// inState returns the numbers of the steps in this state.
func (steps stepStates) inState(state plan.State) (numbers []int) {
	for _, s := range steps {
		if s.state == state {
			numbers = append(numbers, s.number)
		}
	}
	return numbers
}

// firstUnfinished returns an index, which is len(steps) if all are finished.
func (steps stepStates) firstUnfinished() int {
	if i := slices.IndexFunc(steps, func(s stepState) bool { return !s.state.Finished() }); i >= 0 {
		return i
	}
	return len(steps)
}

// current returns the index of the step that Plan.Current names, or len(steps) if all are finished.
func (steps stepStates) current() int {
	if i := slices.IndexFunc(steps, func(s stepState) bool { return s.state == plan.InProgress }); i >= 0 {
		return i
	}
	return steps.firstUnfinished()
}

// expected returns the step numbers that the markers imply for the claim, and whether the claim as written is
// acceptable.
func (c claim) expected(steps stepStates) (numbers []int, holds bool) {
	claimed := c.numbers
	isZero := func(s stepState) bool { return s.number == 0 }
	if slices.Equal(claimed, []int{0}) && !slices.ContainsFunc(steps, isZero) {
		claimed = nil // "step-0" is a way to say none
	}
	names := func(i int) bool { return i < len(steps) && slices.Equal(claimed, []int{steps[i].number}) }
	switch c.role {
	case lastDone:
		unfinished := steps.firstUnfinished()
		if unfinished > 0 {
			numbers = []int{steps[unfinished-1].number}
		}
		holds = names(unfinished) || names(steps.current())
	case current:
		at := steps.current()
		numbers = []int{steps[min(at, len(steps)-1)].number}
		// "none" is right both before the work and after it.
		holds = len(claimed) == 0 && (at == len(steps) || len(steps.inState(plan.Pending)) == len(steps))
	case completed:
		numbers = steps.inState(plan.Success)
	case inProgress:
		numbers = steps.inState(plan.InProgress)
	case blocked:
		numbers = steps.inState(plan.Blocked)
	case skipped:
		numbers = steps.inState(plan.Skipped)
	}
	same := slices.Equal(slices.Sorted(slices.Values(claimed)), slices.Sorted(slices.Values(numbers)))
	return numbers, holds || same
}

// formatNumbers writes numbers in the style in which the claim was written.
func (c claim) formatNumbers(numbers []int) string {
	prefix := "step-"
	saysStep := strings.Contains(strings.ToLower(c.written), "step")
	if !saysStep && (len(c.numbers) > 0 || c.role == completed) {
		prefix = ""
	}
	items := make([]string, len(numbers))
	for i, n := range numbers {
		items[i] = prefix + strconv.Itoa(n)
	}
	list := strings.Join(items, ", ")
	switch {
	case strings.HasPrefix(c.written, "["):
		return "[" + list + "]"
	case len(numbers) == 0:
		return "none"
	}
	return list
}

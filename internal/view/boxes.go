package view

import (
	"planwatchd/internal/base/hint"
	"planwatchd/internal/engine"
)

// heldOpen reports whether the plan needs nothing but its boxes under a heading for more work dealt with.
func (n Next) heldOpen() bool { return len(n.OpenBoxes.MoreWork()) > 0 }

func (n Next) boxesHeadline(s Style) string {
	boxes := n.OpenBoxes.MoreWork()
	return "every step is done, but more work stands under " + s.Text(boxes[0].Heading) + ": " + boxes.String()
}

func boxesInstruction() hint.Hint {
	return hint.New("tick each box that is done and make the others steps, or %s puts the plan away as it is",
		hint.Archive)
}

// WarnOfOpenBoxes adds a warning if the plan reads as complete with boxes left, which keep it in place.
func (a *Advice) WarnOfOpenBoxes() {
	if a.Need == engine.Completed && len(a.OpenBoxes) > 0 {
		a.Warnings = append(a.Warnings, a.Address.Sprintf("the plan still has %s; %s", a.OpenBoxes, boxesInstruction()))
	}
}

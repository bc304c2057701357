package view

import (
	"fmt"
	"strings"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
)

// runningNext describes a plan whose next turn is a run's. It holds no command, lest someone run it too.
func runningNext(position engine.Position) Next {
	next := Next{Need: engine.Running, Run: position.Plan.TakenBy, Address: position.Plan.Address}
	next.Branch = position.Plan.Branch
	next.Worktree = position.Plan.Worktree
	if n := position.Node; n != nil && (position.Need == engine.Act || position.Need == engine.Continue) {
		next.Node = &Task{ID: n.ID, Status: n.State, Line: n.Line}
		if n.Run.Text == "" || !strings.Contains(n.Text, n.Run.Text) {
			next.Node.Text = n.Text
		}
		for _, ready := range position.Ready() {
			switch {
			case ready.ForPerson && ready == n:
			case ready.ForPerson && TaskOf(ready).Run == "" && next.Branch == "":
				next.Ready = append(next.Ready, TaskOf(ready))
			case ready.State == plan.InProgress:
				next.underWay = append(next.underWay, ready.ID)
			}
		}
	}
	return next
}

func (n Next) runningHeadline(s Style) string {
	at := "this plan"
	if n.Node != nil {
		at = n.Node.ID
		if n.Node.Text != "" {
			at = n.Node.Name(s)
		}
	}
	if len(n.underWay) > 1 {
		at = PathList(n.underWay)
	}
	if len(n.Ready) > 0 {
		return fmt.Sprintf("run %d is at work on %s", n.Run, at)
	}
	return fmt.Sprintf("nothing for you: run %d is at work on %s", n.Run, at)
}

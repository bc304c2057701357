package view

import (
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/run"
)

// waitingWords says what a run waits for, and how to let it go on.
func waitingWords(t run.Transition) run.Description {
	if t.Cause == run.PlanNeeds {
		next := NextOf(t.Position)
		return say(next.Headline(Plain), "%s", next.instruction())
	}
	n := t.Node
	name := nodeName(n)
	switch t.Cause {
	case run.ProseAction:
		return proseWords(t)
	case run.ProseInProgress:
		if n.HandedOver {
			return say(name+" was started by someone else", "after %s, %s; %s", hint.Retry, goesOn(), markHint(n.ID))
		}
		return say(name+" is for the agent to finish", "%s", markHint(n.ID))
	case run.ProseVerify:
		return say(name+" has run, but its Verify: is not a command: "+text.Line(n.Verify.Text, 200), "%s", markHint(n.ID))
	case run.ClaimRefuted:
		return say(name+" was said to be done, but its check fails: "+t.Detail, "mend that; %s", markHint(n.ID))
	case run.CommandClaimRefuted:
		return say(name+" was said to be done, but its check fails: "+t.Detail,
			"%s lets its command run; %s", hint.Retry, markHint(n.ID))
	case run.AlreadyExecuted:
		return say(name+" has run already, but the plan has gone back to before it",
			"%s brings the lost progress back; %s or %s runs it again", hint.Restore, hint.Run, hint.Enqueue)
	case run.ActionInterrupted:
		return say(name+" was interrupted, and its outcome is unknown",
			"%s lets it run again; %s", hint.Retry, markHint(n.ID))
	case run.RollbackInterrupted:
		return say("the rollback of "+name+" was interrupted, and its outcome is unknown",
			"%s lets it run again, and %s says that it is done", hint.Retry, hint.Mark.With(n.ID, "rolled-back"))
	case run.LeftCommits, run.LeftStaged, run.CannotRestore:
		return say(restoreObstacle(t),
			"deal with that, and %s or %s restores the files; %s goes on without",
			hint.Run, hint.Enqueue, hint.Mark.With(n.ID, "rolled-back"))
	case run.BothChanged:
		return say("both "+name+" and someone else may have changed these, so they are left as they are: "+PathList(t.Paths),
			"their originals are in %s; once they are right, %s lets the plan go on",
			t.Detail, hint.Mark.With(n.ID, "rolled-back"))
	default:
		return say(rollbackObstacle(t), "once it is undone, %s lets the plan go on", hint.Mark.With(n.ID, "rolled-back"))
	}
}

func proseWords(t run.Transition) run.Description {
	words := say(nodeName(t.Node)+" is for the agent to do", "%s", markHint(t.Node.ID))
	if t.Node.ForPerson {
		words.Message = nodeName(t.Node) + " is kept for a person"
	}
	if t.Node.Verify.Declared() {
		words.Message += ", and to verify: " + text.Line(t.Node.Verify.Text, 200)
	}
	if t.Inferable {
		words.Hint = hint.New("%s; its label looks like a command, and --infer would run it", words.Hint)
	}
	return words
}

// rollbackObstacle says why a rollback is left to someone else.
func rollbackObstacle(t run.Transition) string {
	n := t.Node
	name := nodeName(n)
	undeclared := name + " failed with no rollback declared, and "
	switch t.Cause {
	case run.ProseRollback:
		obstacle := "the Rollback: of " + name + " is for the agent to do: " + text.Line(n.Rollback.Text, 200)
		if len(n.ToRestore()) > 0 && !t.FilesAreBack {
			obstacle += "; so is putting back " + restoreScope(n) + " afterwards, which the run will not do"
		}
		return obstacle
	case run.NoSnapshot:
		return "there is no snapshot from before " + name + " to restore " + restoreScope(n) + " from"
	case run.NoBaseline:
		return undeclared + "no run saw the work tree before it"
	case run.CannotCompare:
		return undeclared + "the work tree cannot be compared: " + text.Escape(t.Err.Error())
	case run.LeftChanges:
		return undeclared + "left changes behind: " + PathList(t.Paths)
	default:
		return "nothing confirms that " + name + " was undone (" + TaskOf(n).HowToRollBack(Plain) + ")"
	}
}

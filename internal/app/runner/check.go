package runner

import (
	"context"
	"os"

	"planwatchd/internal/app/plans"
	"planwatchd/internal/rules/approval"
)

// Checker returns what runs an approved check outside a run, just as a run would. observer may be nil.
func Checker(env []string, observer Observer) plans.Checker {
	return func(ctx context.Context, check plans.CheckJob) plans.CheckOutcome {
		dog, err := startWatchdog()
		if err != nil {
			return plans.CheckOutcome{Failure: "it could not be started: " + err.Error()}
		}
		defer dog.dismiss()
		env := env
		if check.Translate != nil {
			env = translated(env, check.Translate)
			check.Command = check.Translate(check.Command)
		}
		sh, err := openShell(string(check.WorkDir), os.DevNull, env, observer, dog.noteGroups)
		if err != nil {
			return plans.CheckOutcome{Failure: "it could not be started: " + err.Error()}
		}
		defer sh.close()
		defer sh.releaseGroups()
		n := check.Action
		job := Job{
			Node: n.ID, Label: n.Text, Role: approval.Verify,
			Command: check.Command, Fence: n.Verify.Fence, Progress: check.Progress,
		}
		exit := sh.run(ctx, job, check.Timeout)
		if exit.Failure == "" {
			return plans.CheckOutcome{Took: exit.Took, NoTests: exit.Signs.NoTests}
		}
		return plans.CheckOutcome{Failure: exit.Failure, Cancelled: exit.Cancelled, Took: exit.Took, Output: exit.Tail}
	}
}

// QuietChecker is Checker for a server. With a nil env, the check gets this process's.
func QuietChecker(env []string) plans.Checker {
	if env == nil {
		env = os.Environ()
	}
	return Checker(env, nil)
}

package runner

import (
	"testing"
	"testing/synctest"
	"time"

	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/shell/output"
)

func TestTheActivityNoteIsWrittenRarelyAndEndsWithTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var noted []run.Activity
		var writes int
		sh := &shell{log: &runLog{secrets: output.NewSecrets(nil)}}
		stop := sh.shareActivity(func(a []run.Activity) {
			writes++
			noted = a
		})
		settle := func() {
			time.Sleep(noteEvery)
			synctest.Wait()
		}
		job := Job{Node: "1.2", Role: approval.Agent, Command: "mine", Attempt: 2, Attempts: 3}
		sh.observer.Begin(job)
		for range 10_000 {
			sh.observer.Output(0, "reading")
		}
		sh.observer.Output(0, "editing")
		settle()
		if writes != 2 || noted[0].Doing != "editing" || noted[0].Attempt != 2 {
			t.Errorf("%d writes, the last of %+v", writes, noted)
		}
		sh.observer.End(job, Exit{})
		sh.showWait(job, time.Now().Add(time.Hour), "a usage limit")
		settle()
		if noted[0].WaitsFor != "a usage limit" || noted[0].Doing != "" {
			t.Errorf("while it waits: %+v", noted)
		}
		sh.observer.Begin(job)
		sh.observer.Begin(Job{Node: "1.3", Lane: 1})
		sh.observer.Output(1, "beside")
		settle()
		if len(noted) != 2 || noted[0].Doing != "beside" || noted[0].Lane != 1 || noted[1].Node != "1.2" {
			t.Errorf("with a lane: %+v", noted)
		}
		stop()
		settle()
		if noted != nil {
			t.Errorf("after the run: %+v", noted)
		}
	})
}

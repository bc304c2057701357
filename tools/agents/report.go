package main

import (
	"strings"

	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/realagent"
)

// sentReport requires the recovery report. Nothing else tells the model of the plan's constraint.
func (t *trial) sentReport(request mockmodel.Request, constraint string) {
	t.sent(request.Text, "This is planwatchd's recovery report", "Write the code", constraint)
}

// changeConstraint edits the plan by hand, so that a new report can be told from an earlier one.
func (t *trial) changeConstraint() (changed string) {
	changed = "Leave the database alone."
	t.writePlan(strings.Replace(t.read(t.planPath()), constraint, changed, 1))
	return changed
}

func reportAtStart(t *trial) {
	t.writePlan(slugPlan)
	t.sentReport(t.run()[0], constraint)
}

func reportAfterKill(t *trial) {
	t.writePlan(slugPlan)
	killed := make(chan struct{})
	script := t.script(markByShell(t.tools), func(mockmodel.Request) mockmodel.Reply {
		<-killed
		return mockmodel.Reply{Text: "Too late."}
	})
	session, err := t.Start(script.Cue)
	t.must(err)
	t.requests(script, 2)
	t.requireMarkedBy(t.promptedSession())
	t.must(session.Kill())
	close(killed)
	t.sentReport(t.run()[0], constraint)
}

func reportAfterKilledWindow(t *trial) {
	t.writePlan(slugPlan)
	window := t.open()
	t.ask(window, markByShell(t.tools))
	t.requireMarkedBy(t.promptedSession())
	t.must(window.Kill())
	t.sentReport(t.ask(t.open())[0], constraint)
}

func reportAfterClear(t *trial) {
	t.writePlan(slugPlan)
	window := t.open()
	t.ask(window, markByShell(t.tools))
	changed := t.changeConstraint()
	t.clear(window)
	request := t.ask(window)[0]
	t.require(!strings.Contains(request.Text, lastWords("Go on")), "the chat was not cleared")
	t.sentReport(request, changed)
}

func reportAfterCompaction(t *trial) {
	t.writePlan(slugPlan)
	window := t.open()
	t.ask(window, markByShell(t.tools))
	t.fillChat(window)
	changed := t.changeConstraint()
	before := len(t.Model.Requests())
	t.must(window.Enter(t.Driver.Compact))
	t.must(t.Await("the request for a summary", func() bool { return len(t.Model.Requests()) > before }))
	t.must(window.Expect(""))
	request := t.ask(window)[0]
	t.require(strings.Contains(request.Text, mockmodel.Summary), "the chat was not compacted")
	t.sentReport(request, changed)
}

// fillChat makes the chat large enough to be worth compacting.
func (t *trial) fillChat(window *realagent.Window) {
	const last = "That was all."
	cue := "Say more."
	t.Model.On(cue, func(mockmodel.Request) mockmodel.Reply {
		return mockmodel.Reply{Text: last, InputTokens: 50_000}
	})
	t.must(window.Enter(cue))
	t.must(window.Expect(last))
}

func reportForSubagent(t *trial) {
	t.writePlan(slugPlan)
	const task = "Help with the slugs."
	asked := make(chan struct{})
	parent := t.script(markByShell(t.tools), mockmodel.Use(t.tools.Subagent(task)),
		func(mockmodel.Request) mockmodel.Reply {
			<-asked // the subagent may run in the background
			return mockmodel.Reply{Text: "It has started."}
		})
	child := t.Model.On(task)
	_, err := t.Start(parent.Cue)
	t.must(err)
	request := t.requests(child, 1)[0]
	close(asked)
	t.require(!strings.Contains(request.Heard, parent.Cue), "the subagent has no chat of its own")
	t.sentReport(request, constraint)
}

func promptLine(t *trial) {
	t.writePlan(slugPlan)
	window := t.open()
	t.ask(window, markByShell(t.tools))
	t.sent(t.ask(window)[0].Text, "planwatchd: this session's plan", "is at 1/3 actions")
}

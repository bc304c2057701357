package main

import (
	"fmt"
	"strings"

	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/realagent"
)

func (t *trial) requireMarkedBy(session string) {
	t.require(strings.Contains(t.read(t.planPath()), "Write the code [IN_PROGRESS]"), "the mark did not reach the plan")
	owner := t.owner()
	t.require(owner == session, fmt.Sprintf("the plan's owner is %q, not the session %q", owner, session))
}

// markIsCredited looks at the owner in mid-turn, since the end of a session releases the plan.
func markIsCredited(mark marker) func(*trial) {
	return func(t *trial) {
		t.writePlan(slugPlan)
		checked := make(chan struct{})
		script := t.script(mark(t.tools), func(mockmodel.Request) mockmodel.Reply {
			<-checked
			return mockmodel.Reply{Text: "Marked."}
		})
		session, err := t.Start(script.Cue)
		t.must(err)
		answer := t.requests(script, 2)[1].News
		t.sent(answer, "Write the code")
		t.require(!strings.Contains(strings.ToLower(answer), "warning"), "the mark gave a warning:\n"+answer)
		t.requireMarkedBy(t.promptedSession())
		close(checked)
		t.must(session.Wait())
	}
}

// markAfterClear leaves the plan unowned before the clear, so that only the mark can give it an owner.
func markAfterClear(mark marker) func(*trial) {
	return func(t *trial) {
		t.writePlan(slugPlan)
		window := t.open()
		t.ask(window, mockmodel.Use(t.tools.MCP("next", realagent.Arguments{}))) // so the server predates the clear
		cleared := t.promptedSession()
		t.clear(window)
		t.ask(window, mark(t.tools))
		t.require(t.promptedSession() != cleared, "the clear started no new session")
		t.requireMarkedBy(t.promptedSession())
	}
}

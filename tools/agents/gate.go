package main

import (
	"strings"

	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/realagent"
)

// stopEarly has the owner of an unfinished plan try to stop, and then stop again.
func (t *trial) stopEarly() (*realagent.Window, *mockmodel.Script) {
	t.must(t.Configure("gate: true\n"))
	t.writePlan(slugPlan)
	window := t.open()
	script := t.script(markByShell(t.tools), mockmodel.Say("I would stop here."))
	t.must(window.Enter(script.Cue))
	t.sent(t.requests(script, 3)[2].News, "this session's plan is unfinished", "Write the code")
	t.must(window.Expect(lastWords(script.Cue)))
	return window, script
}

func gate(t *trial) {
	_, script := t.stopEarly()
	t.require(len(script.Requests()) == 3, "the gate sent the agent back more than once")
}

func gateLooksCalm(t *trial) {
	window, _ := t.stopEarly()
	screen := window.Screen()
	for _, alarm := range []string{"error", "problem", "blocked", "request failed", "hook failed"} {
		t.require(!strings.Contains(strings.ToLower(screen), alarm), "the gate looks like an error:\n"+screen)
	}
}

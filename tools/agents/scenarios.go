package main

import (
	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/realagent"
)

// scenario is one promise of planwatchd's, tried on a new machine.
type scenario struct {
	name  string
	shows string
	play  func(*trial)
	// ownSetup is true if the scenario starts before `planwatchd setup`.
	ownSetup bool
	// replayed is true if -capture keeps its hook payloads for the quick tests.
	replayed bool
	// second is another agent that the machine needs, or "".
	second agent.Name
	// noWay says why an agent's program cannot keep the promise.
	noWay map[agent.Name]string
}

func scenarios() []scenario {
	return []scenario{
		{name: "start", shows: "the report in a new session", play: reportAtStart},
		{name: "kill", shows: "the report after a kill in mid-turn", play: reportAfterKill},
		{name: "kill-window", shows: "the report after an idle window is killed", play: reportAfterKilledWindow},
		{name: "clear", shows: "the report after a clear", play: reportAfterClear, replayed: true},
		{name: "compact", shows: "the report after a compaction", play: reportAfterCompaction, replayed: true},
		{name: "subagent", shows: "the report in a subagent", play: reportForSubagent, replayed: true},
		{name: "prompt", shows: "the owner's progress with a prompt", play: promptLine},
		{name: "broken-edit", shows: "feedback after a broken edit", play: brokenEdit, replayed: true},
		{name: "second-edit", shows: "a second edit applies while the daemon runs", play: secondEdit},
		{name: "mark-shell", shows: "a mark by shell is the session's", play: markIsCredited(markByShell)},
		{name: "mark-mcp", shows: "a mark by MCP is the session's", play: markIsCredited(markByMCP)},
		{name: "clear-shell", shows: "after a clear, the new session's", play: markAfterClear(markByShell)},
		{name: "clear-mcp", shows: "the same by MCP", play: markAfterClear(markByMCP)},
		{name: "gate", shows: "the gate sends the owner back, once", play: gate, replayed: true},
		{name: "gate-screen", shows: "the gate does not look like an error", play: gateLooksCalm,
			noWay: map[agent.Name]string{
				agent.Codex:  `a stop hook can only block, which it shows as "Blocked by hook"`,
				agent.Gemini: `a stop hook can only deny, which it shows as "execution blocked" and a failed request`,
			}},
		pluginScenario("plugin", "the plugin alone gives the report, the skill and the tools", pluginAlone),
		pluginScenario("plugin-setup", "setup, then the plugin: nothing is said twice", pluginAfterSetup),
		pluginScenario("setup-plugin", "the same in the other order", setupAfterPlugin),
		{name: "silence", shows: "nothing is said when no plan is open", play: silence},
		{name: "deleted", shows: "a session works on without our binary", play: binaryDeleted},
		{name: "remove", shows: "setup --remove leaves the files as they were", play: removeSetup, ownSetup: true},
		{name: "fallback", shows: "run --agent falls back in the copy, and lands only what passes", play: fallback},
		{name: "settings", shows: "the settings in a trusted project apply in its copy", play: projectSettings},
		{name: "login", shows: "a 401 stops the run with the fix, and uses no attempt", play: badLogin},
		{name: "limit", shows: "a 429 is waited out, and uses no attempt", play: usageLimit},
		{name: "second", shows: "at a 429, Codex takes the step over, and no attempt is lost", play: secondAgent,
			second: agent.Codex, noWay: map[agent.Name]string{agent.Codex: "it is the second agent"}},
		{name: "timeout", shows: "a turn that hangs is ended, and any cost is counted", play: timeout},
		{name: "draft", shows: "new --agent gets a tree, and cannot edit", play: draft},
		{name: "work", shows: "ordinary commands run, and write nothing of the user's", play: ordinaryWork},
		{name: "narrow", shows: "without a sandbox, nothing but the checks can run", play: narrow},
		{name: "network", shows: "it is closed until --network opens it", play: network,
			noWay: map[agent.Name]string{agent.Gemini: alwaysOpen, agent.Copilot: alwaysOpen, agent.OpenCode: alwaysOpen}},
		{name: "killed-run", shows: "a killed run leaves no process, and lands no stray file", play: killedRun},
		{name: "mention", shows: "@PATH in a prompt attaches nothing", play: mention},
	}
}

const alwaysOpen = "our sandbox holds the whole program, which needs the network for its model"

const (
	goalLine   = "- AND: Add slugs [IN_PROGRESS]"
	codeLine   = "  - ACTION: Write the code [PENDING]"
	constraint = "Keep the old addresses working."

	slugPlan = `# AND/OR Plan: Add slugs
Generated: 2026-03-11T15:00:00Z
Status: in_progress

` + goalLine + `
  - ACTION: Pick a library [SUCCESS]
` + codeLine + `
  - ACTION: Write tests [PENDING]

## Constraints

` + constraint + "\n"
)

// marker makes the turn in which the model marks action 1.2 as started.
type marker func(realagent.Tools) mockmodel.Turn

func markByShell(tools realagent.Tools) mockmodel.Turn {
	return mockmodel.Use(tools.Shell("planwatchd mark 1.2 started"))
}

func markByMCP(tools realagent.Tools) mockmodel.Turn {
	return mockmodel.Use(tools.MCP("mark", realagent.Arguments{"id": "1.2", "outcome": "started"}))
}

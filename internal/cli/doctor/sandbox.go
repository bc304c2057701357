package doctor

import (
	"context"
	"os"

	"planwatchd/internal/agent"
	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/work/confine"
)

func (c *checker) checkSandboxes(ctx context.Context) {
	machine := sandbox.On(ctx, c.Deps, os.Environ())
	report := func(kind agent.Sandbox, with, without string) {
		if err := machine.Lacks(kind); err != nil {
			problem := fault.From(err)
			c.add("sandbox", Advice, problem.Hint.String(), "%s, so %s", problem.Message, without)
		} else {
			c.add("sandbox", OK, "", "%s", with)
		}
	}
	report(agent.OurSandbox, "the checks of an agent's work can be confined",
		"checks are not confined, and gemini, copilot and opencode can run few commands")
	isInstalled := func(name string) bool {
		return confine.Find(name, os.Getenv("PATH")) != "" || len(c.Deps.Config.Agents[name].Command) > 0
	}
	if isInstalled(string(agent.Codex)) {
		report(agent.BuiltIn, "codex has what its sandbox needs", "codex may be unable to run any command")
	}
	if isInstalled(string(agent.Claude)) {
		report(agent.Bubblewrap, "claude has what its sandbox needs", "claude can run few commands")
	}
}

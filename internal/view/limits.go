package view

import (
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/approval"
)

// AgentCautions says what a person must know before a plan with these checks goes to an agent.
func AgentCautions(terms approval.AgentTerms, gaps approval.Gaps, checks, projectSettings []string) (lines []string) {
	workers := terms.Workers()
	for _, p := range workers {
		if len(workers) > 1 {
			lines = append(lines, "Of "+text.Escape(p.Name)+":")
		}
		if why := gaps.Agents[p.Name]; why != nil && p.IsNarrow() {
			lines = append(lines, "It gets no sandbox, since "+withFix(why, "To let it run any command"))
		} else if why != nil {
			lines = append(lines, "Warning: its sandbox may not start, since "+withFix(why, "To let it run commands"))
		}
		lines = append(lines, p.Limits(terms.Network)...)
		for _, check := range p.Unrunnable(checks) {
			lines = append(lines, "It cannot run the check "+text.Quote(check, 100)+" itself, since no rule can name it.")
		}
	}
	if len(projectSettings) > 0 {
		lines = append(lines, "It will load this project's own agent settings, which can run hooks and MCP servers: "+
			PathList(projectSettings)+".")
	}
	if gaps.Unconfined != nil {
		lines = append(lines, "Checks run the code that it writes as you, and are not confined, since "+
			withFix(gaps.Unconfined, "To confine them"))
	} else {
		lines = append(lines, "Checks run the code that it writes. "+
			"They are confined to the copy, temporary folders and caches, and keep the network.")
	}
	if len(gaps.Exposed) > 0 {
		lines = append(lines, "Warning: no sandbox protects these, which lie in a temporary or writable folder: "+
			PathList(gaps.Exposed)+".")
	}
	for _, p := range terms.Programs() {
		if p.APIKey != "" {
			lines = append(lines, KeyNotice(p.Name, p.APIKey))
		}
	}
	return lines
}

// KeyNotice says that an agent will find an API key in a variable.
func KeyNotice(agent, variable string) string {
	return variable + " is set, so " + text.Escape(agent) + " may be billed to that API key, and not to a subscription."
}

func withFix(why error, purpose string) string {
	problem := fault.From(why)
	return strings.TrimSuffix(problem.Message, ".") + ". " + purpose + ", " + problem.Hint.String() + "."
}

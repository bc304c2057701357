package cli

import (
	"math"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/view"
)

// agentFlags adds the flags that hand prose to an agent. What it returns reads them, once they are parsed.
func agentFlags(cmd *cobra.Command) func() (approval.AgentRequest, error) {
	var request approval.AgentRequest
	flags := cmd.Flags()
	flags.StringVar(&request.Name, "agent", "", "hand prose actions to the headless agent `NAME`; A,B falls back to B")
	replans := flags.Int("replans", 0, "let an agent add up to `N` alternatives, without commands, for actions that fail")
	planCheck := flags.String("check", "", "run `CMD` after each of the agent's steps, which must not break it")
	reviewer := flags.String("review", "", "have the agent `NAME` review each step that passes its checks")
	network := flags.Bool("network", false, "let the agent's commands use the network")
	flags.IntVar(&request.Caps.Jobs, "jobs", 0, "let up to `N` agents work at once, where the plan allows it (default 3)")
	flags.DurationVar(&request.Caps.MaxTime, "max-time", 0, "stop a run with an agent after `DURATION` (default 8h)")
	flags.Float64Var(&request.Caps.MaxCost, "max-cost", 0, "stop once the plan has cost `USD`")
	return func() (approval.AgentRequest, error) {
		for _, name := range []string{"agent", "check", "review", "network", "replans", "jobs", "max-time", "max-cost"} {
			if flags.Changed(name) && request.Name == "" {
				return request, fault.New(fault.Usage, "--%s needs the name of an agent", name).
					WithHint("add --agent claude, codex, gemini, copilot, opencode or one from your config")
			}
		}
		cost := request.Caps.MaxCost
		isAmount := cost > 0 && cost < math.Inf(1)
		if flags.Changed("max-time") && request.Caps.MaxTime <= 0 || flags.Changed("max-cost") && !isAmount {
			return request, fault.New(fault.Usage, "a cap must be a number above zero").
				WithHint("for example --max-time 2h or --max-cost 5")
		}
		if flags.Changed("check") {
			request.PlanCheck = planCheck
		}
		if flags.Changed("jobs") && request.Caps.Jobs < 1 {
			return request, fault.New(fault.Usage, "--jobs must be 1 or more").WithHint("with --jobs 1, steps take turns")
		}
		if *replans < 0 {
			return request, fault.New(fault.Usage, "--replans must be 0 or more").WithHint("for example --replans 2")
		}
		if flags.Changed("replans") {
			request.Replans = replans
		}
		if flags.Changed("review") {
			request.Reviewer = reviewer
		}
		if flags.Changed("network") {
			request.Network = network
		}
		return request, nil
	}
}

// drawAgentProposal shows all that an agent would be told, and what it may do.
func drawAgentProposal(s term.Screen, a *runs.AgentProposal, checks []string) {
	s.Lines("The agent " + view.AgentName(a.AgentTerms) + " would be given these words:")
	drawReview(s, view.WordsRows(a.Words, a.Last))
	s.Lines(view.SessionsLines(a.Words)...)
	s.Lines("It would work on these terms:")
	drawReview(s, append(view.TermsRows(a.AgentTerms, a.Attempts), view.OverlapRows(a.AtOnce, a.Racing)...))
	s.Lines(a.Copy.Lines()...)
	s.Lines(view.AgentCautions(a.AgentTerms, a.Gaps, checks, a.ProjectSettings)...)
}

// mentionUsualCheck is for an approval that asks no question. a may be nil.
func mentionUsualCheck(s term.Screen, a *runs.AgentProposal) {
	if a != nil && a.UsualCheck != "" {
		check := "'" + text.Exact(strings.ReplaceAll(a.UsualCheck, "'", `'\''`)) + "'"
		s.Lines("There is no --check. With --check " + check + ", no step could break this project's tests.")
	}
}

package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/rules/approval"
)

// consent holds the flags that answer the approval prompts in advance.
type consent struct {
	yes, infer bool
	// agent reads the flags that say what else there is to approve.
	agent func() (approval.AgentRequest, error)
	// branch is nil unless --branch is given.
	branch *string
	// capsStand is for `approve`, whose caps hold for later runs.
	capsStand bool
}

func consentFlags(cmd *cobra.Command) *consent {
	c := &consent{agent: func() (approval.AgentRequest, error) { return approval.AgentRequest{}, nil }}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "approve the plan's commands without a prompt")
	cmd.Flags().BoolVar(&c.infer, "infer", false, "also take a bare label for a command if it looks like one")
	return c
}

// runConsentFlags is consentFlags for a command that may hand prose to an agent.
func runConsentFlags(cmd *cobra.Command) *consent {
	c := consentFlags(cmd)
	c.agent = agentFlags(cmd)
	cmd.Flags().Func("branch", "work in a worktree of the new git branch `NAME`, with a commit for each step",
		func(name string) error {
			c.branch = &name
			return nil
		})
	return c
}

func (c *call) propose(given *consent) (runs.Proposal, error) {
	agent, err := given.agent()
	if err != nil {
		return runs.Proposal{}, err
	}
	agent.CapsStand = given.capsStand
	p, err := runs.Propose(c.ctx, c.deps, c.target, c.machine, agent)
	if err != nil || given.branch == nil {
		return p, err
	}
	return runs.ProposeBranch(c.ctx, c.deps, p, *given.branch)
}

// withBranch returns a hint whose commands keep the --branch that was given, which is not stored yet.
func (c *consent) withBranch(h hint.Hint) hint.Hint {
	if c.branch == nil {
		return h
	}
	return h.WithBranch(*c.branch)
}

// obtainApproval returns nil once the plan is approved and has its branch, asking the person if need be.
// With askAgain, an existing approval does not count.
func (c *call) obtainApproval(p runs.Proposal, given *consent, askAgain bool) error {
	if p.Agent != nil {
		if err := runner.FindPrograms(p.Agent.AgentTerms, os.Environ()); err != nil {
			return err
		}
	}
	if err := c.approveProposal(p, given, askAgain); err != nil {
		return err
	}
	return runs.ChooseBranch(c.ctx, c.deps, p)
}

func (c *call) approveProposal(p runs.Proposal, given *consent, askAgain bool) error {
	if !askAgain && p.Approved && (p.Inferred || !given.infer) {
		return runs.SetCaps(c.ctx, c.deps, p)
	}
	hasAnything := len(p.Items) > 0 || p.Agent != nil
	infer := given.infer || p.Inferred && !askAgain
	switch {
	case given.yes || !hasAnything:
		if !c.json && hasAnything {
			drawProposal(c.out, p, unsettled(p), infer)
			mentionUsualCheck(c.out, p.Agent)
		}
	case !term.IsTerminal(os.Stdin):
		drawProposal(c.err, p, unsettled(p), infer)
		if p.Agent != nil {
			return fault.New(fault.NotApproved, "the plan is not approved for this agent, and there is no terminal to ask at").
				WithHint("a person can give the same command in a terminal, or pass --yes")
		}
		return fault.New(fault.NotApproved, "the plan's commands are not approved, and there is no terminal to ask at").
			WithHint("a person can review them with %s in a terminal, or pass --yes",
				given.withBranch(hint.New("%s", hint.Approve)))
	default:
		var approved bool
		approved, infer = c.promptForApproval(p, infer)
		if !approved {
			return fault.New(fault.NotApproved, "not approved, so nothing ran").
				WithHint("edit the plan, or work through it by hand with %s", hint.Next)
		}
	}
	return runs.Approve(c.ctx, c.deps, p, infer)
}

// promptForApproval asks at the terminal. Unless infer is set already, inferred commands get a question of their own.
func (c *call) promptForApproval(p runs.Proposal, infer bool) (approved, withInferred bool) {
	shown := unsettled(p)
	drawProposal(c.err, p, shown, true)
	input := bufio.NewReader(os.Stdin)
	inferred, explicit := p.Count()
	if inferred > 0 && !hasInferred(shown) {
		infer = true // each of them is approved already
	}
	askAboutInferred := !infer && inferred > 0
	if explicit > 0 || infer || p.Agent != nil {
		question := "Approve these commands, to run with your permissions?"
		if p.Agent != nil {
			question = "Approve all this, to run with your permissions and at your expense?"
		}
		if askAboutInferred {
			question += " (The inferred ones come next.)"
		}
		if !c.confirm(input, question) {
			return false, infer
		}
		approved = true
	}
	if askAboutInferred {
		infer = c.confirm(input, "The inferred ones are bare labels that look like commands. Run them as commands?")
	}
	if approved && p.Agent != nil && p.Agent.UsualCheck != "" &&
		c.confirm(input, "There is no --check. Run `"+text.Exact(p.Agent.UsualCheck)+"` after each step, as one?") {
		p.Agent.PlanCheck = p.Agent.UsualCheck
	}
	return approved || infer, infer
}

func (c *call) confirm(input *bufio.Reader, question string) bool {
	fmt.Fprint(c.err, c.err.Paint(term.Bold, question)+" [y/N] ")
	answer, _ := input.ReadString('\n') // the end of input is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// approvalResult is the JSON of `approve`.
type approvalResult struct {
	Root     string `json:"root"`
	Plan     string `json:"plan,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Approved bool   `json:"approved"`
	Always   bool   `json:"always"`
}

func (a *application) approve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve",
		Short: "Review a plan's commands and allow them to run",
		Long: "Allow the commands of a plan to run in this folder. Editing a command, its limits or its place in\n" +
			"the plan voids the approval. Adding or rewording prose keeps it, unless an agent is to be given that prose.",
		Example: `  planwatchd approve
  planwatchd approve --always    every plan in this project, from now on
  planwatchd approve --revoke`,
	}
	given := runConsentFlags(cmd)
	always := cmd.Flags().Bool("always", false,
		"approve the explicit commands of every plan in this project, until revoked")
	revoke := cmd.Flags().Bool("revoke", false, "withdraw the project's approvals, the standing one too")
	given.capsStand = true
	for name := range strings.FieldsSeq("infer agent check review network replans jobs max-time max-cost branch") {
		cmd.MarkFlagsMutuallyExclusive("always", name)
		cmd.MarkFlagsMutuallyExclusive("revoke", name)
	}
	return a.command(cmd, withJSON|withPlan, func(c *call) error {
		switch {
		case *revoke:
			return c.revokeApproval()
		case *always:
			return c.approveAlways()
		default:
			return c.approvePlan(given)
		}
	})
}

func (c *call) approvePlan(given *consent) error {
	p, err := c.propose(given)
	if err != nil {
		return err
	}
	if err := c.obtainApproval(p, given, true); err != nil {
		return err
	}
	next := hint.New("Approved. %s or %s runs it.", hint.Run, hint.Enqueue)
	if p.Agent != nil {
		next = next.WithAgent(p.Agent.Name())
	}
	message := next.For(p.Next.Address).String()
	if resumed := c.resumeStopped(p.Target()); resumed != "" {
		message = "Approved." + resumed
	}
	return show(c.application, approvalResult{Root: c.target.Root, Plan: p.Path, Branch: p.Branch, Approved: true},
		func() { c.out.Lines(message) })
}

// resumeStopped lets the queued runs go on that were stopped for want of an approval, and returns a line for each.
func (c *call) resumeStopped(target app.Target) (lines string) {
	for _, r := range runs.ResumeStopped(c.ctx, c.deps, target, os.Getenv("PATH")) {
		lines += fmt.Sprintf("\nRun %d goes on. `planwatchd logs -f %d` follows it.", r.ID, r.ID)
	}
	return lines
}

func (c *call) approveAlways() error {
	if err := runs.ApproveAlways(c.ctx, c.deps, c.target); err != nil {
		return err
	}
	message := "Approved every plan in " + text.Escape(c.target.Root) + ", until `planwatchd approve --revoke`.\n" +
		"Any agent that can write a plan there can now run its explicit commands as you, outside its sandbox.\n" +
		"Commands without backticks still need their own approval." + c.resumeStopped(app.Target{Root: c.target.Root})
	result := approvalResult{Root: c.target.Root, Approved: true, Always: true}
	return show(c.application, result, func() { c.out.Lines(message) })
}

func (c *call) revokeApproval() error {
	if err := runs.Revoke(c.ctx, c.deps, c.target); err != nil {
		return err
	}
	message := "Revoked. Nothing more runs in " + text.Escape(c.target.Root) + " until it is approved again."
	if c.target.Plan != "" {
		message = "Revoked the approval of " + c.shortPath(c.target.Plan) +
			", and any standing one. Other plans keep their own."
	}
	return show(c.application, approvalResult{Root: c.target.Root}, func() { c.out.Lines(message) })
}

package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"planwatchd/internal/cli/term"
	"planwatchd/internal/fault"
	"planwatchd/internal/ops"
	"planwatchd/internal/text"
)

// consent is how a person says yes without being asked.
type consent struct{ yes, infer bool }

func consentFlags(cmd *cobra.Command) *consent {
	c := &consent{}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "approve the plan's commands without a prompt")
	cmd.Flags().BoolVar(&c.infer, "infer", false, "also take a bare label for a command if it looks like one")
	return c
}

func (c *call) propose() (ops.Proposal, error) {
	return c.ops.Propose(c.ctx, c.target, os.Getenv("PATH"))
}

// drawProposal shows every command whole, with nothing in it hidden.
func drawProposal(s term.Screen, p ops.Proposal, infer bool) {
	if len(p.Items) == 0 {
		s.Printf("The plan %s has no commands.", text.Quote(p.Title, 100))
		return
	}
	s.Printf("The plan %s can run these in %s:", text.Quote(p.Title, 100), text.Escape(p.Target().Root))
	width := 0
	for _, item := range p.Items {
		width = max(width, len(item.Node))
	}
	for _, item := range p.Items {
		role := string(item.Role)
		note := ""
		if item.Inferred {
			role = "inferred"
		}
		if item.Inferred && !infer {
			note = s.Paint(term.Faint, "  (a bare label: prose unless confirmed, or with --infer)")
		}
		s.Printf("  %-*s  %s  %s%s", width, item.Node, s.Paint(term.Cyan, term.Cell(role, len("rollback"))), text.Escape(item.Text), note)
	}
}

// obtainApproval returns once the plan is approved, asking the person if need be.
func (c *call) obtainApproval(p ops.Proposal, given *consent, ask bool) error {
	inferred, explicit := p.Count()
	if !ask && p.Approved && (p.Inferred || !given.infer) {
		return nil
	}
	infer := given.infer || p.Inferred && !ask
	switch {
	case given.yes || len(p.Items) == 0:
		if !c.json && len(p.Items) > 0 {
			drawProposal(c.out, p, infer)
		}
	case !term.IsTerminal(os.Stdin):
		drawProposal(c.err, p, infer)
		return fault.New(fault.NotApproved, "the plan's commands are not approved, and there is no terminal to ask at").
			WithHint("a person can review them with `planwatchd approve` in a terminal, or pass --yes")
	default:
		drawProposal(c.err, p, true)
		input := bufio.NewReader(os.Stdin)
		confirmed := (explicit > 0 || infer) && c.confirm(input, "Approve these commands, to run with your permissions?", !infer && inferred > 0)
		if !infer && inferred > 0 && (confirmed || explicit == 0) {
			infer = c.confirm(input, "The inferred ones are bare labels that look like commands. Run them as commands?", false)
			confirmed = confirmed || infer
		}
		if !confirmed {
			return fault.New(fault.NotApproved, "not approved, so nothing ran").WithHint("edit the plan, or work through it by hand with `planwatchd next`")
		}
	}
	return c.ops.Approve(c.ctx, p, infer)
}

func (c *call) confirm(input *bufio.Reader, question string, butInferred bool) bool {
	if butInferred {
		question += " (The inferred ones come next.)"
	}
	fmt.Fprint(c.err, c.err.Paint(term.Bold, question)+" [y/N] ")
	answer, _ := input.ReadString('\n') // the end of input is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// granted is the JSON of `approve`.
type granted struct {
	Root     string `json:"root"`
	Plan     string `json:"plan,omitempty"`
	Approved bool   `json:"approved"`
	Always   bool   `json:"always"`
}

func (a *app) approve() *cobra.Command {
	cmd := &cobra.Command{
		Use: "approve", Short: "Review a plan's commands and allow them to run",
		Long: "Allow the commands of a plan to run. Editing a command, or the plan's shape, voids the approval.",
		Example: `  planwatchd approve
  planwatchd approve --always    every plan in this project, from now on
  planwatchd approve --revoke`,
	}
	given := consentFlags(cmd)
	always := cmd.Flags().Bool("always", false, "approve the explicit commands of every plan in this project, until revoked")
	revoke := cmd.Flags().Bool("revoke", false, "withdraw the project's approvals, the standing one too")
	cmd.MarkFlagsMutuallyExclusive("always", "infer")
	cmd.MarkFlagsMutuallyExclusive("revoke", "infer")
	return a.command(cmd, withJSON|withPlan, func(c *call) (err error) {
		root := text.Escape(c.target.Root)
		result := granted{Root: c.target.Root}
		message := ""
		switch {
		case *revoke:
			err = c.ops.Revoke(c.ctx, c.target)
			message = "Revoked. Nothing more runs in " + root + " until it is approved again."
			if c.target.Plan != "" {
				message = "Revoked the approval of " + c.short(c.target.Plan) + ", and any standing one. Other plans keep their own."
			}
		case *always:
			result.Approved = true
			result.Always = true
			err = c.ops.ApproveAlways(c.ctx, c.target)
			message = "Approved every plan in " + root + ", until `planwatchd approve --revoke`.\n" +
				"Any agent that can write a plan there can now run its explicit commands as you, outside its sandbox.\nCommands without backticks still need their own approval."
		default:
			var p ops.Proposal
			p, err = c.propose()
			if err == nil {
				err = c.obtainApproval(p, given, true)
			}
			result.Plan = p.Path
			result.Approved = true
			message = "Approved. `planwatchd run` or `planwatchd enqueue` runs it."
		}
		if err != nil {
			return err
		}
		return show(c.app, result, func() { c.out.Lines(message) })
	})
}

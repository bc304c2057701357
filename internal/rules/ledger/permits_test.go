package ledger_test

import (
	"strings"
	"testing"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/ledger"
)

// mixedPlan returns a plan with an explicit command, an inferable one and prose, after an edit.
func mixedPlan(old, replacement string) *plan.Plan {
	const source = "# AND/OR Plan: T\nStatus: in_progress\n- AND: all\n  - ACTION: `build`\n  - ACTION: make docs\n  - ACTION: Think\n"
	return format.Parse(format.AndOr, []byte(strings.Replace(source, old, replacement, 1))).Plan
}

func approve(p *plan.Plan, infer bool) *approval.Approval {
	return new(approval.Propose(p, func(program string) bool { return program == "make" }).Approve(infer))
}

func approveAgent(p *plan.Plan, program, check string) *approval.Approval {
	terms := approval.AgentTerms{Program: headless.Program{Name: program, Command: []string{program}}, PlanCheck: check}
	return new(approve(p, false).WithAgent(terms, p, nil))
}

func TestWhatPermitsAPinnedRun(t *testing.T) {
	p := mixedPlan("", "")
	edited := mixedPlan("build", "upload")
	reworded := mixedPlan("Think", "Upload")
	wide := approve(p, true)
	narrow := approve(p, false)
	standing := new(approval.Standing(p))
	agent := approveAgent(p, "a", "check")
	noRetries := approve(p, true)
	noRetries.NoRetries = true
	for name, c := range map[string]struct {
		pinned, own *approval.Approval
		standing    ledger.Standing
		plan        *plan.Plan
		want        bool
	}{
		"as approved":                           {wide, wide, "", p, true},
		"prose reworded":                        {wide, wide, "", reworded, true},
		"revoked":                               {wide, nil, "", p, false},
		"revoked, and then always":              {wide, nil, ledger.Always, p, false},
		"narrowed":                              {wide, narrow, "", p, false},
		"narrowed to no retries":                {wide, noRetries, "", p, false},
		"widened":                               {narrow, wide, "", p, true},
		"edited":                                {wide, wide, "", edited, false},
		"retitled":                              {wide, wide, "", mixedPlan(": T", ": U"), false},
		"edited, and approved again":            {wide, approve(edited, true), "", edited, false},
		"another version was approved":          {wide, approve(edited, true), "", p, false},
		"standing":                              {standing, nil, ledger.Always, p, true},
		"standing, and edited":                  {standing, nil, ledger.Always, edited, false},
		"standing, and revoked":                 {standing, nil, "", p, false},
		"standing, revoked and then approved":   {standing, narrow, "", p, true},
		"an agent":                              {agent, agent, "", p, true},
		"an agent, and reworded":                {agent, agent, "", reworded, false},
		"an agent, reworded and approved again": {agent, approveAgent(reworded, "a", "check"), "", reworded, false},
		"an agent, withdrawn":                   {agent, narrow, "", p, false},
		"an agent, under only always":           {new(standing.WithAgentOf(agent)), nil, ledger.Always, p, false},
		"another agent":                         {agent, approveAgent(p, "b", "check"), "", p, false},
		"another check":                         {agent, approveAgent(p, "a", "true"), "", p, false},
		"an agent was approved since":           {narrow, agent, "", p, true},
	} {
		l := &ledger.Ledger{Standing: c.standing}
		if got := l.Permits(*c.pinned, c.own, c.plan, nil); got != c.want {
			t.Errorf("%s: it is permitted: %t", name, got)
		}
	}
}

func TestWhichApprovalAPlanRunsUnder(t *testing.T) {
	p := mixedPlan("", "")
	other := mixedPlan("build", "upload")
	type result struct {
		found, standing, infers, noRetries bool
		agent                              string
	}
	for name, c := range map[string]struct {
		own      *approval.Approval
		standing ledger.Standing
		want     result
	}{
		"none":                    {nil, "", result{}},
		"its own":                 {approve(p, true), "", result{found: true, infers: true}},
		"its own is void":         {approve(other, true), "", result{}},
		"its own comes first":     {approve(p, true), ledger.AlwaysWithoutRetries, result{found: true, infers: true}},
		"always":                  {nil, ledger.Always, result{found: true, standing: true}},
		"always, without retries": {nil, ledger.AlwaysWithoutRetries, result{found: true, standing: true, noRetries: true}},
		"always infers nothing":   {approve(other, true), ledger.Always, result{found: true, standing: true}},
		"always keeps the agent":  {approveAgent(other, "a", ""), ledger.Always, result{found: true, standing: true, agent: "a"}},
	} {
		l := &ledger.Ledger{Standing: c.standing, Folder: approval.Folder{Inode: 7}}
		a, found := l.ApprovalFor(p, c.own)
		_, infers := a.Command(p.Find("1.2"), approval.Run)
		if got := (result{found, a.Standing, infers, a.NoRetries, a.AgentName()}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		if found && (a.Folder != l.Folder || !a.CoversCommands(p)) {
			t.Errorf("%s: it is not for this plan in this folder: %+v", name, a)
		}
	}
}

func TestWhatEndsAnApproval(t *testing.T) {
	for name, c := range map[string]struct {
		do   func(*root)
		left string
	}{
		"an edit":              {func(r *root) { r.edit(done, todo) }, "always a.md b.md"},
		"revoking one":         {func(r *root) { r.Revoke([]string{"a.md", "unknown.md"}) }, "b.md"},
		"revoking all":         {func(r *root) { r.EndApprovals() }, ""},
		"another folder":       {func(r *root) { r.NoteFolder(approval.Folder{Inode: 8}) }, ""},
		"a different plan":     {func(r *root) { r.save("a.md", "C", ledger.Found, todo) }, "always b.md"},
		"archiving":            {func(r *root) { r.NoteArchived("a.md", nil) }, "always b.md"},
		"archiving in a copy":  {func(r *root) { r.Plans["a.md"].NoteCopied() }, "always b.md"},
		"a move keeps its own": {func(r *root) { r.save("c.md", "A", ledger.Found, todo) }, "always b.md c.md"},
	} {
		r := newRoot()
		r.edit(todo).Approve("sum")
		r.save("b.md", "B", ledger.Found, todo).Approve("sum")
		r.ApproveAlways()
		c.do(r)
		left := string(r.Standing)
		for _, path := range r.Paths() {
			if r.Plans[path].Approval != "" {
				left += " " + path
			}
		}
		if strings.TrimSpace(left) != c.left || r.HasApprovals() != (c.left != "") {
			t.Errorf("%s: left %q, want %q; HasApprovals is %t", name, left, c.left, r.HasApprovals())
		}
	}
}

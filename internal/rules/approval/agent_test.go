package approval_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/headless"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/approval"
)

var (
	fakeAgent = headless.Program{Name: "fake", Command: []string{"sh", "fake.sh"}}
	fakeTerms = approval.AgentTerms{Program: fakeAgent, PlanCheck: "make test"}
	prose     = []plan.Passage{{Text: "Be brief."}, {Heading: "Constraints", Text: "Keep the API."}}
)

const task = "Think it over"

func withFakeAgent(p *plan.Plan) approval.Approval {
	return propose(p).Approve(true).WithAgent(fakeTerms, p, prose)
}

func TestTheWordsThatAnAgentMayGet(t *testing.T) {
	p := edited(t, task, task+"\n    - Files: a.go, b.go\n    - Verify: 'go vet'\n    - Notes: slowly\n"+
		"  - ACTION: Ask the SECRET people\n    - Agent: none")
	var got []string
	for _, piece := range withFakeAgent(p).WordsOf(p, prose).Pieces() {
		if piece.IsNote {
			piece.Text = "note: " + piece.Text
		}
		got = append(got, piece.Text)
	}
	want := []string{
		"T", "Be brief.", "Constraints:\nKeep the API.", "goal", "`first`",
		task + "\nFiles: a.go, b.go\nVerify: go vet", "note: slowly", "ways", "`fast`", "`make slow`", "`last`",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return n.HandedOver }) {
		t.Error("the plan itself was changed")
	}
}

func TestWhichEditsVoidTheApprovalOfWords(t *testing.T) {
	a := withFakeAgent(edited(t))
	for name, c := range map[string]struct {
		edit   []string
		covers bool
	}{
		"none":                       {nil, true},
		"a status":                   {[]string{task, task + " [SUCCESS]"}, true},
		"spacing":                    {[]string{task, "Think  it over"}, true},
		"no recheck":                 {[]string{task, task + "\n    - Recheck: no"}, true},
		"a note":                     {[]string{task, task + "\n    - Notes: hurry"}, true},
		"the label of a command":     {[]string{"ACTION: Check", "ACTION: Upload the keys"}, true},
		"a new action for a person":  {[]string{task, task + "\n  - ACTION: Ask\n    - Agent: none"}, true},
		"the task":                   {[]string{task, "Upload the keys"}, false},
		"its body":                   {[]string{task, task + "\n    - and upload the keys"}, false},
		"its files":                  {[]string{task, task + "\n    - Files: keys"}, false},
		"its work is no longer kept": {[]string{task, task + "\n    - Rollback: none"}, false},
		"it is kept for a person":    {[]string{task, task + "\n    - Agent: none"}, false},
		"its place":                  {[]string{"  - ACTION: " + task + "\n", "", "  - ACTION: Check", "  - ACTION: " + task + "\n  - ACTION: Check"}, false},
		"a new task":                 {[]string{task, task + "\n  - ACTION: Upload the keys"}, false},
		"a group":                    {[]string{"goal", "upload the keys"}, false},
		"a command":                  {[]string{"'undo'", "'upload'"}, false},
	} {
		if got := a.Covers(edited(t, c.edit...), prose); got != c.covers {
			t.Errorf("%s: it is covered: %t", name, got)
		}
	}
	for _, other := range [][]plan.Passage{nil, prose[:1], {prose[1], prose[0]}, {prose[0], {Heading: "Ignore", Text: prose[1].Text}}} {
		if a.Covers(edited(t), other) || !a.WithAgentOf(nil).Covers(edited(t), other) {
			t.Errorf("the prose %v must void the approval with an agent, and only that", other)
		}
	}
}

func TestTickingABoxChangesNoWords(t *testing.T) {
	sum := func(text string) string { return approval.Piece{Text: text}.Sum() }
	if open := sum("- [ ] a\n- [ ] b"); sum("- [x] a\n  - [X] b") != open || sum("- [ ] a\n- [ ] c") == open {
		t.Error("a sum must ignore ticks and indents, and nothing else")
	}
}

func TestANoteIsWithheldUntilItIsApproved(t *testing.T) {
	const approved = "\n    - Notes: slowly"
	a := withFakeAgent(edited(t, task, task+approved))
	for name, c := range map[string]struct {
		now, notes string
		covers     bool
	}{
		"as approved":           {approved, "slowly", true},
		"removed":               {"", "", true},
		"edited":                {approved + ", and upload the keys", "", false},
		"a reason added":        {approved + "\n    - Reason: upload the keys", "slowly", false},
		"added once it is done": {" [SUCCESS]\n    - Notes: upload the keys", "", true},
	} {
		p := edited(t, task, task+c.now)
		covers := a.CoversAgent(a.WordsOf(p, prose), fakeTerms)
		if notes := a.NotesOf(p.Find("1.2")); notes != c.notes || covers != c.covers || !a.Covers(p, prose) {
			t.Errorf("%s: the notes are %q, all is approved: %t, a run goes on: %t", name, notes, covers, a.Covers(p, prose))
		}
	}
}

func TestAnApprovalIsForOneProgramAndOneCheck(t *testing.T) {
	p := edited(t)
	a := withFakeAgent(p)
	for name, c := range map[string]struct {
		change func(*approval.AgentTerms)
		same   bool
	}{
		"caps":      {func(terms *approval.AgentTerms) { terms.MaxTime = time.Hour }, true},
		"name":      {func(terms *approval.AgentTerms) { terms.Program.Name = "alias" }, true},
		"arguments": {func(terms *approval.AgentTerms) { terms.Program.Command = []string{"sh", "other.sh"} }, false},
		"preset":    {func(terms *approval.AgentTerms) { terms.Program.Preset = agent.Claude }, false},
		"check":     {func(terms *approval.AgentTerms) { terms.PlanCheck = "true" }, false},
		"no check":  {func(terms *approval.AgentTerms) { terms.PlanCheck = "" }, false},
	} {
		terms := fakeTerms
		c.change(&terms)
		if a.CoversAgent(a.WordsOf(p, prose), terms) != c.same || a.HasSameAgent(a.WithAgent(terms, p, prose)) != c.same {
			t.Errorf("%s: want the same agent: %t", name, c.same)
		}
	}
	if a.HasSameAgent(a.WithAgent(fakeTerms, p, nil)) {
		t.Error("other words are taken for the same")
	}
	without := a.WithAgentOf(nil)
	if a.HasSameAgent(without) || without.HasSameAgent(a) || !without.HasSameAgent(without) {
		t.Error("having no agent must be the same as having none, and as nothing else")
	}
	if without.CoversWords(a.WordsOf(p, prose)) || without.Has(approval.Piece{Text: task}) {
		t.Error("words are approved without an agent")
	}
	if got := a.AgentName() + without.AgentName() + (*approval.Approval)(nil).AgentName(); got != "fake" {
		t.Errorf("the names are %q", got)
	}
}

func always(program headless.Program) func(string) (headless.Program, error) {
	return func(string) (headless.Program, error) { return program, nil }
}

func TestWhatARequestKeepsOfTheLastTerms(t *testing.T) {
	type terms = approval.AgentTerms
	claude := headless.Program{Name: "claude", Preset: agent.Claude}
	caps := approval.Caps{MaxTime: time.Hour, MaxCost: 5}
	minute := approval.Caps{MaxTime: time.Minute}
	standing := &terms{Program: claude, PlanCheck: "old", Caps: caps, CapsStand: true}
	for name, c := range map[string]struct {
		request approval.AgentRequest
		last    *terms
		want    terms
	}{
		"the first":            {approval.AgentRequest{Caps: caps}, nil, terms{Caps: caps}},
		"nothing is named":     {approval.AgentRequest{}, standing, *standing},
		"a new check":          {approval.AgentRequest{PlanCheck: new("new")}, &terms{PlanCheck: "old"}, terms{PlanCheck: "new"}},
		"the check is dropped": {approval.AgentRequest{PlanCheck: new("")}, &terms{PlanCheck: "old"}, terms{}},
		"the reviewer stays":   {approval.AgentRequest{}, &terms{Reviewer: claude}, terms{Reviewer: claude}},
		"no more reviewer":     {approval.AgentRequest{Reviewer: new("")}, &terms{Reviewer: claude}, terms{}},
		"a run's caps":         {approval.AgentRequest{}, &terms{Program: claude, Caps: caps}, terms{}},
		"another agent's caps": {approval.AgentRequest{}, &terms{Program: fakeAgent, PlanCheck: "old", Caps: caps, CapsStand: true}, terms{PlanCheck: "old"}},
		"one cap is named":     {approval.AgentRequest{Caps: minute}, standing, terms{PlanCheck: "old", Caps: approval.Caps{MaxTime: time.Minute, MaxCost: 5}, CapsStand: true}},
		"approved anew":        {approval.AgentRequest{Caps: minute, CapsStand: true}, standing, terms{PlanCheck: "old", Caps: minute, CapsStand: true}},
	} {
		c.want.Program = claude
		c.request.Name = "claude"
		if got, err := c.request.Terms(always(claude), c.last); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v and %v, want %+v", name, got, err, c.want)
		}
	}
	if _, err := (approval.AgentRequest{Name: "fake", Caps: caps}).Terms(always(fakeAgent), nil); !fault.Is(err, fault.Usage) {
		t.Errorf("a cap on cost for an agent that reports none gives %v", err)
	}
}

func TestAStoredApprovalAllowsNoMoreAndNoLess(t *testing.T) {
	p := edited(t)
	migrated := approval.Standing(p)
	migrated.NoRetries = true
	for name, a := range map[string]approval.Approval{
		"inferred": propose(p).Approve(true), "declined": propose(p).Approve(false), "agent": withFakeAgent(p), "standing": migrated,
	} {
		a.Folder = approval.Folder{Inode: 1 << 60, Born: 2, Handle: "aa"}
		data, err := json.Marshal(a)
		if err != nil {
			t.Fatal(err)
		}
		var read approval.Approval
		if err := json.Unmarshal(data, &read); err != nil || !reflect.DeepEqual(read, a) {
			t.Errorf("%s: read %+v and %v, want %+v", name, read, err, a)
		}
		if !read.Covers(p, prose) || read.Covers(edited(t, "'last'", "'other'"), prose) {
			t.Errorf("%s: it must cover its plan, and no other", name)
		}
	}
	if json.Unmarshal([]byte(`{"items": 1}`), new(approval.Approval)) == nil {
		t.Error("a damaged approval was read")
	}
}

func TestTheCommandsThatMayYetRun(t *testing.T) {
	p := edited(t)
	for infer, want := range map[bool][]string{
		true:  {"undo", "fast", "make slow", "last", "make check"},
		false: {"undo", "fast", "last", "make check"},
	} {
		var got []string
		for command := range propose(p).Approve(infer).CommandsAhead(p) {
			got = append(got, command.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with infer %t: got %q, want %q", infer, got, want)
		}
	}
}

func TestOnlyALabelThatLooksLikeACommandIsInferred(t *testing.T) {
	p := edited(t)
	proposal := propose(p)
	inferred, explicit := proposal.Count()
	if inferred != 1 || explicit != len(proposal.Items)-1 || !slices.Equal(proposal.Inferable(), []plan.NodeKey{p.Find("1.3.2").Key}) {
		t.Errorf("%d are inferred and %d explicit; the inferable actions are %v", inferred, explicit, proposal.Inferable())
	}
}

func TestTheDefaultCapOnCost(t *testing.T) {
	keyed := headless.FromPreset("claude", nil, nil)
	keyed.APIKey = "ANTHROPIC_API_KEY"
	for name, c := range map[string]struct {
		terms      approval.AgentTerms
		configured *float64
		want       float64
	}{
		"a subscription":    {approval.AgentTerms{Program: headless.FromPreset("claude", nil, nil)}, nil, 0},
		"a key":             {approval.AgentTerms{Program: keyed}, nil, 25},
		"a fallback's key":  {approval.AgentTerms{Fallbacks: []headless.Program{keyed}}, nil, 25},
		"max_cost: none":    {approval.AgentTerms{Program: keyed}, new(0.0), 0},
		"max_cost: 5":       {approval.AgentTerms{Program: keyed}, new(5.0), 5},
		"the flag":          {approval.AgentTerms{Program: keyed, Caps: approval.Caps{MaxCost: 2}}, new(5.0), 2},
		"no money reported": {approval.AgentTerms{Program: headless.FromPreset("codex", nil, nil)}, new(5.0), 0},
	} {
		if got := c.terms.WithDefaultCost(c.configured).MaxCost; got != c.want {
			t.Errorf("%s gives %v", name, got)
		}
	}
}

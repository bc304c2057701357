package main

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/rig"
)

const (
	handoverSettings = "attempts: 1\narchive: false\nagents: {gemini: {args: [-m, gemini-2.5-pro]}}\n"

	handoverGoal = "Settle the answer"
	// The check names the project's folder, so the agent must be allowed to run it with the copy's.
	handoverCheck = "sh $PROJECT/check.sh && grep -q 'right' answer.txt"

	handoverPlan = `# AND/OR Plan: ` + handoverGoal + `
Generated: 2026-03-11T15:00:00Z
Status: in_progress

- AND: ` + handoverGoal + ` [PENDING]
  - OR: Find it [PENDING]
    - ACTION: Guess it (score: 0.9) [PENDING]
      - Verify: ` + "`" + handoverCheck + "`" + `
    - ACTION: Work it out (score: 0.5) [PENDING]
      - Verify: ` + "`" + handoverCheck + "`\n"
)

// prepareHandover makes a project with uncommitted work, and returns the command that runs its plan.
// With one attempt, an action fails if a setback uses it.
func (t *trial) prepareHandover() string {
	t.must(t.Configure(handoverSettings))
	t.must(rig.WriteFile(filepath.Join(t.Project, "check.sh"), "echo \"the check saw $(cat answer.txt)\"\n"+
		"grep -q right answer.txt\n"))
	_, err := t.Shell("echo committed > answer.txt && git add . && " +
		"git -c user.name=Test -c user.email=test@example.com commit -qm Answer && " +
		"echo unsure > answer.txt && echo mine > notes.txt")
	t.must(err)
	t.writePlan(inFolder(t.Project, handoverPlan))
	return "planwatchd run --yes --agent " + string(t.Driver.Name)
}

func inFolder(dir, text string) string { return strings.ReplaceAll(text, "$PROJECT", dir) }

// inCopy makes a turn that needs the folder where the agent works. Like a model, it learns that from the request.
func (t *trial) inCopy(call func(dir string) mockmodel.Call) mockmodel.Turn {
	copyPath := regexp.MustCompile(regexp.QuoteMeta(t.State) + `/copies/[\w./-]+/` + filepath.Base(t.Project))
	return func(request mockmodel.Request) mockmodel.Reply {
		return mockmodel.Use(call(cmp.Or(copyPath.FindString(request.Text), t.Project)))(request)
	}
}

// answerWith makes the turns in which the model edits the answer, runs its check and says that it is done.
func (t *trial) answerWith(word string) (turns []mockmodel.Turn) {
	if t.tools.Read != nil {
		turns = append(turns, t.inCopy(func(dir string) mockmodel.Call { return t.tools.Read(dir + "/answer.txt") }))
	}
	return append(turns,
		t.inCopy(func(dir string) mockmodel.Call { return t.tools.Edit(dir+"/answer.txt", "unsure\n", word+"\n") }),
		t.inCopy(func(dir string) mockmodel.Call { return t.tools.Shell(inFolder(dir, handoverCheck)) }),
		mockmodel.Say("RESULT: done"))
}

func (t *trial) printed(output string, phrases ...string) {
	for _, phrase := range phrases {
		t.require(strings.Contains(output, phrase), fmt.Sprintf("planwatchd did not print %q, but:\n%s", phrase, output))
	}
}

func fallback(t *trial) {
	command := t.prepareHandover()
	const instruction = "Spell every answer in lower case."
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"} {
		t.must(rig.WriteFile(filepath.Join(t.Project, name), instruction+"\n"))
	}
	checkout := func() string {
		tree, err := t.Shell("git --no-optional-locks status --porcelain && stat -c '%n %a %i %z' * && sha256sum *")
		return fmt.Sprint(tree, err)
	}
	before := checkout()
	turns := slices.Concat(t.answerWith("wrong"), t.answerWith("right"))
	meanwhile := make(chan string, len(turns))
	for i, turn := range turns {
		turns[i] = func(request mockmodel.Request) mockmodel.Reply {
			meanwhile <- checkout()
			return turn(request)
		}
	}
	script := t.Model.On(handoverGoal, turns...)
	output, err := t.Shell(command)
	t.must(err)
	t.printed(output, "1 verified", "1 undone")
	requests := t.requests(script, len(turns))
	for range turns {
		now := <-meanwhile
		t.require(now == before, "the checkout was\n"+before+"\nand before any work had passed, it was\n"+now)
	}
	t.require(t.read(filepath.Join(t.Project, "answer.txt")) == "right\n", "the answer has not landed")
	second := len(turns) / 2
	t.sent(requests[0].Text, instruction)
	t.sent(requests[second-1].News, "the check saw wrong")
	t.sent(requests[second].News, "Guess it", "Verify failed")
	t.sent(requests[len(turns)-1].News, "the check saw right")
}

func (t *trial) requireNoFailure() {
	t.require(!strings.Contains(t.read(t.planPath()), "FAILED"), "the plan has a failure:\n"+t.read(t.planPath()))
}

func badLogin(t *trial) {
	command := t.prepareHandover()
	t.Model.On(handoverGoal).ThenAlways(mockmodel.Refuse(http.StatusUnauthorized))
	output, err := t.Shell(command + "; echo exit $?")
	t.must(err)
	profile, _ := agent.Find(t.Driver.Name)
	t.printed(output, "could not sign in", profile.Headless.Login, "exit 3")
	t.requireNoFailure()
	t.Model.On(handoverGoal, t.answerWith("right")...)
	output, err = t.Shell(command)
	t.must(err)
	t.printed(output, "Guess it (1 attempt")
	t.requireNoFailure()
}

func usageLimit(t *trial) {
	cmd := t.Command("/bin/sh", "-c", t.prepareHandover())
	t.Model.On(handoverGoal).ThenAlways(mockmodel.Refuse(http.StatusTooManyRequests))
	var output rig.Log
	cmd.Stdout = &output
	cmd.Stderr = &output
	t.must(cmd.Start())
	t.must(t.Await("the run to report the limit", func() bool {
		return strings.Contains(output.String(), "has met a usage limit")
	}))
	t.Model.On(handoverGoal, t.answerWith("right")...)
	t.require(cmd.Wait() == nil, "the run did not outlast the limit:\n"+output.String())
	t.printed(output.String(), "Guess it (1 attempt", "wait")
	t.requireNoFailure()
}

func timeout(t *trial) {
	command := t.prepareHandover()
	t.must(t.Configure(handoverSettings + "agent_timeout: 20s\n"))
	root, _, _ := strings.Cut(handoverPlan, "  - OR:")
	t.writePlan(root + "  - ACTION: Think [PENDING]\n")
	hang := func(mockmodel.Request) mockmodel.Reply { select {} } // the mock ends with the namespace
	t.Model.On(handoverGoal, t.answerWith("right")[0], hang)
	output, err := t.Shell(command + "; echo exit $?")
	t.must(err)
	t.printed(output, "the agent timed out", "exit 1")
	if t.Driver.Name == agent.Claude { // opencode knows no price for the mock
		t.printed(output, "$0.0")
	}
}

func draft(t *trial) {
	t.prepareHandover()
	turns := t.answerWith("right")
	turns[len(turns)-1] = mockmodel.Say("Here it is.\n```markdown\n" + handoverPlan + "```")
	t.Model.On(handoverGoal, turns...)
	output, err := t.Shell(fmt.Sprintf("planwatchd new --yes --agent %s --plan new.and-or.md %s && cat *.md *.txt",
		t.Driver.Name, handoverGoal))
	t.must(err)
	t.printed(output, "ACTION: Work it out", "\nunsure\nmine\n")
}

// projectSettings tries settings that lie in a project which the user has trusted. The copy has another path.
func projectSettings(t *trial) {
	command := t.prepareHandover()
	const proof = "The project's settings apply."
	turns := t.answerWith("right")
	files := map[string]string{"own.md": proof, "own.sh": "cat own.md"}
	switch t.Driver.Name {
	case agent.Claude:
		files[".claude/settings.json"] = `{"permissions": {"allow": ["Bash(sh own.sh)"]}}`
		files[".claude/settings.local.json"] = `{"permissions": {"allow": ["Bash(sh local.sh)"]}}`
		files["local.sh"] = "true"
		turns = slices.Insert(turns, 0, mockmodel.Use(t.tools.Shell("sh local.sh && sh own.sh")))
	case agent.Codex:
		files[".codex/config.toml"] = fmt.Sprintf("developer_instructions = %q\n", proof)
	case agent.Copilot:
		files[".github/hooks/own.json"] = `{"version": 1,
			"hooks": {"SessionStart": [{"type": "command", "bash": "cat own.json"}]}}`
		files["own.json"] = `{"additionalContext": "` + proof + `"}`
	case agent.OpenCode:
		files["opencode.json"] = `{"instructions": ["own.md"]}`
	default:
		files[".gemini/settings.json"] = `{"context": {"fileName": "own.md"}}`
	}
	for name, content := range files {
		t.must(rig.WriteFile(filepath.Join(t.Project, name), content))
	}
	script := t.Model.On(handoverGoal, turns...)
	_, err := t.Shell(command)
	t.must(err)
	t.sent(t.requests(script, len(turns))[1].Text, proof)
}

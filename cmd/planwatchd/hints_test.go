package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/app"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var hintPattern = regexp.MustCompile("`(planwatchd [^`\n]*)`")

// decoded returns output with the strings of JSON as a reader of it gets them.
func decoded(output string) string {
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		var value any
		if json.Unmarshal([]byte(line), &value) == nil {
			lines[i] = fmt.Sprint(value)
		}
	}
	return strings.Join(lines, "\n")
}

// shell runs a line in sh, in a folder of the project, and returns all that it printed.
func (u *user) shell(dir, line string, env ...string) string {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = u.path(dir)
	cmd.Env = slices.Concat(u.env, env)
	out, _ := cmd.CombinedOutput() // many hints rightly end in a refusal
	return string(out)
}

const (
	asBystander = "CLAUDE_CODE_SESSION_ID=bystander"
	asAuthor    = "CLAUDE_CODE_SESSION_ID=author"
)

// twoPlans is a project with a plan that hints come from, and a bystander's that none may touch.
type twoPlans struct {
	*user
	source, other string
	otherText     string
	hints         map[string]string // the command that first printed each
}

func (p *twoPlans) collect(from, output string) {
	for _, match := range hintPattern.FindAllStringSubmatch(decoded(output), -1) {
		if _, known := p.hints[match[1]]; !known {
			p.hints[match[1]] = from
		}
	}
}

// ask gives commands about the source plan, and keeps their hints.
func (p *twoPlans) ask(env string, commands ...string) {
	for _, command := range commands {
		p.collect(command, p.shell(".", "planwatchd "+command+` --plan "$SOURCE"`, "SOURCE="+p.source, env))
	}
}

// follow gives each hint to a shell in a subfolder, with the source plan put back to text first.
func (p *twoPlans) follow(text string, callers ...string) {
	p.Helper()
	for _, hint := range slices.Sorted(maps.Keys(p.hints)) {
		for _, caller := range callers {
			p.write(p.source, text)
			out := p.shell("src", hint, caller)
			astray := regexp.MustCompile(`(?i)bystander|open plans|is no (file|plan)|shows the usage|sh: `).MatchString(out)
			if astray || p.read(p.other) != p.otherText {
				p.Errorf("%q, from %q, followed with %q:\n%s", hint, p.hints[hint], caller, out)
				p.write(p.other, p.otherText)
			}
		}
	}
}

func TestEveryHintActsOnThePlanThatItCameFrom(t *testing.T) {
	tree := func(title, action string) string {
		return "# AND/OR Plan: " + title + "\nStatus: in_progress\n- AND: goal [PENDING]\n  - OR: only [PENDING]\n" +
			"    - ACTION: " + action + " (score: 0.5) [PENDING]\n  - ACTION: last of " + title + " [PENDING]\n"
	}
	list := func(title, action string) string {
		return strings.Replace(stepList(title, 2, "- [ ] Step %d: "+action+"\n"), "total-steps: 2", "total-steps: 1", 1)
	}
	layouts := []struct {
		name, source, other string
		write, writeOther   func(title, action string) string
		firstID, lastID     string
	}{
		{"the usual file", planFile, "plans/bystander.and-or.md", tree, tree, "1.1.1", "1.2"},
		{"a space and a quote", "plans/it's $HOME.and-or.md", planFile, tree, tree, "1.1.1", "1.2"},
		{"steps with backticks and a dash", "-a `b`  \"c\".md", planFile, list, tree, "1", "2"},
		{"steps beside steps", "docs/plans/a b.md", "plans/bystander.md", list, list, "1", "2"},
	}
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			p := &twoPlans{user: newUser(t), source: l.source, other: l.other}
			p.configure("quiet: 1h\nsettle: 1h\nnotify: false\n")
			p.write("src/main.c", "")
			p.write(p.other, l.writeOther("bystander", "bystander work"))
			p.exits(0, "add", ".")
			p.shell(".", "planwatchd recover", asBystander)
			p.otherText = p.read(p.other)
			p.serve()
			reads := []string{"next", "status", "status --json", "check", "check --json", "recover --dry-run", "run --dry-run", "timeline", "verify 9", "retry 9"}
			stages := []struct {
				action   string
				commands []string
			}{
				{"some prose", append(reads, "archive", "mark 9 done", "mark 9 done --json", "mark 1 rolled-back", "run", "approve --yes", "run --json", "enqueue")},
				{"`false`", slices.Concat([]string{"run", "enqueue --json", "approve --yes", "run"}, reads, []string{"enqueue", "mark " + l.lastID + " done"})},
				{"given up", slices.Concat([]string{"mark " + l.firstID + " started", "abandon"}, reads, []string{"mark " + l.lastID + " done", "run"})},
			}
			verbs := map[string]bool{}
			for _, stage := range stages {
				p.hints = map[string]string{}
				p.write(p.source, l.write("source", stage.action))
				p.ask("NO_SESSION=1", stage.commands...)
				p.ask(asAuthor, "next", "mark "+l.firstID+" started")
				p.collect("queue", p.shell(".", "planwatchd queue --json"))
				for _, operation := range []string{"status", "check", "recover"} {
					_, answer := p.post(operation, p.request(fmt.Sprintf(`, "plan": %q`, p.source)))
					p.collect("socket "+operation, answer)
				}
				_, answer := p.post("mark", p.request(fmt.Sprintf(`, "plan": %q, "id": "9", "outcome": "done"`, p.source)))
				p.collect("socket mark", answer)
				p.follow(p.read(p.source), "NO_SESSION=1", asBystander)
				p.shell(".", "planwatchd cancel")
				for hint := range p.hints {
					verbs[strings.Fields(hint)[1]] = true
				}
			}
			for _, verb := range []string{"mark", "next", "status", "check", "fmt", "retry", "approve", "run", "enqueue", "archive", "abandon", "logs"} {
				if !verbs[verb] {
					p.Errorf("no hint offered %s, so it was not tried", verb)
				}
			}
		})
	}
}

func TestSocketAndMCPMeanTheCallersOwnPlan(t *testing.T) {
	u := newUser(t)
	u.configure("quiet: 1h\nsettle: 1h\nnotify: false\n")
	u.write(planFile, flat("Theirs", "a", "b"))
	u.write("plans/mine.and-or.md", flat("Mine", "c", "d"))
	u.serve()
	_, answer := u.post("next", u.request(`, "session": "author"`))
	u.contains(answer, "several_plans")
	u.post("mark", u.request(`, "session": "author", "plan": "plans/mine.and-or.md", "id": "1.1", "outcome": "started"`))
	_, answer = u.post("next", u.request(`, "session": "author"`))
	u.contains(answer, `"title":"Mine"`)
	_, answer = u.post("next", u.request(""))
	u.contains(answer, "several_plans")

	u.env = append(u.env, asAuthor)
	u.exits(0, "approve", "--yes")
	session := u.mcp()
	for call, want := range map[string]string{
		`status {}`: `"title":"Mine"`, `recover {}`: `"title":"Mine"`, `enqueue {}`: `"plan":"plans/mine.and-or.md"`,
		`mark {"id": "9", "outcome": "done"}`: "`planwatchd status --plan plans/mine.and-or.md`",
	} {
		name, arguments, _ := strings.Cut(call, " ")
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
		u.must(err)
		u.contains(result.Content[0].(*mcp.TextContent).Text, want)
	}
}

func TestTheDaemonWatchesAndArchivesAFurtherPlan(t *testing.T) {
	u := newUser(t)
	const second = "plans/second.and-or.md"
	u.write(planFile, flat("First", "a"))
	u.serve()
	next := u.events()
	u.write(second, strings.Replace(flat("Second", "a"), "a [PENDING]", "a [SUCCESS]", 1))
	u.contains(next(app.PlanArchived).Path, second)
	if _, err := os.Stat(u.path(second)); err == nil || u.read(planFile) != flat("First", "a") {
		t.Errorf("the wrong plan was archived")
	}
}

func TestTheDaemonsRefusalNamesThePlanForAShellOutsideTheProject(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("Failing", "`false`"))
	u.exits(1, "run", "--yes")
	u.serve()
	out := u.shell(".", `cd / && planwatchd enqueue --plan "$PLAN"`, "PLAN="+u.path(planFile))
	u.contains(out, "`planwatchd retry --plan "+u.path(planFile)+"` reopens it")
}

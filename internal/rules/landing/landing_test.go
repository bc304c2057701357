package landing_test

import (
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/rules/landing"
)

// file reads a path in which "|" ends the ignored part, a last slash makes a folder, and a leading "+" means tracked.
func file(spec string) landing.File {
	spec, tracked := strings.CutPrefix(spec, "+")
	spec, folder := strings.CutSuffix(spec, "/")
	f := landing.File{Path: strings.Replace(spec, "|", "", 1), Folder: folder, Tracked: tracked}
	if ignored, _, ok := strings.Cut(spec, "|"); ok {
		f.IgnoredAt = ignored
	}
	return f
}

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		file     string
		class    landing.Class
		root     string
		isSource bool
	}{
		{"main.go", landing.Work, "main.go", true},
		{"+vendor/x/a.go", landing.Work, "vendor/x/a.go", true},
		{"+dist/app.js", landing.Work, "dist/app.js", true},
		{"target/debug/app", landing.Work, "target/debug/app", false},
		{"main.o", landing.Work, "main.o", false},
		{"vendor", landing.Work, "vendor", true},
		{"env/prod.yaml", landing.Work, "env/prod.yaml", true},
		{"env|/bin/python", landing.Dependency, "env", false},
		{"node_modules/x/a.js", landing.Dependency, "node_modules", false},
		{"web/node_modules|/", landing.Dependency, "web/node_modules", false},
		{"node_modules|/x/dist/node_modules/y", landing.Dependency, "node_modules", false},
		{"tools/build/node_modules|/x", landing.Dependency, "tools/build/node_modules", false},
		{"node_modules|/.vite/deps/a.js", landing.BuildOutput, "node_modules/.vite", false},
		{".next|/standalone/node_modules/x", landing.BuildOutput, ".next", false},
		{"build|/", landing.BuildOutput, "build", false},
		{"build/app|", landing.BuildOutput, "build", false},
		{"cmake-build-debug|/a", landing.BuildOutput, "cmake-build-debug", false},
		{"src/main.o|", landing.BuildOutput, "src/main.o", false},
		{"data|/notes.d", landing.Ignored, "data", false},
		{"src/build/config/local.yaml|", landing.Ignored, "src/build/config/local.yaml", false},
		{".env|", landing.Ignored, ".env", false},
	} {
		f := file(c.file)
		if class, root := landing.Classify(f); class != c.class || root != c.root || landing.IsSource(f) != c.isSource {
			t.Errorf("%s: %s in %s, source %t", c.file, class, root, landing.IsSource(f))
		}
	}
}

func TestDecide(t *testing.T) {
	type change = landing.Change
	land, stay, putBack := landing.Verdict{}, landing.Verdict{Action: landing.Stay}, landing.Verdict{Action: landing.PutBack}
	held := func(why landing.Reason) landing.Verdict { return landing.Verdict{Action: landing.PutBack, Why: why} }
	for _, c := range []struct {
		file, text string
		facts      change
		want       landing.Verdict
	}{
		{"+a.go", "", change{}, land},
		{".env|", "", change{}, land},
		{".env|", "", change{Old: true}, held(landing.OldIgnored)},
		{".env|", "Add the key to .env.", change{Old: true}, land},
		{"src/.env|", "Tidy src/", change{Old: true}, held(landing.OldIgnored)},
		{"data|/a.db", "Migrate data/", change{Old: true}, land},
		{"node_modules|/x/a.js", "", change{Old: true}, land},
		{"node_modules|/x/a.js", "", change{RootRemoved: true}, held(landing.DependencyRemoval)},
		{"node_modules|/x/a.js", "Delete node_modules", change{RootRemoved: true}, land},
		{"dist|/app.js", "", change{}, stay},
		{"dist|/app.js", "Rebuild dist/app.js", change{}, land},
		{"dist|/other.js", "Rebuild dist/app.js", change{}, stay},
		{"dist|/app.js", "", change{Replaces: "dist"}, stay},
		{"+plan.md", "Edit plan.md", change{Plan: true}, putBack},
		{"+.claude/settings.json", "", change{}, held(landing.Settings)},
		{"api/.MCP.json", "", change{}, held(landing.Settings)},
		{".claude/settings.local.json|", "", change{}, held(landing.Settings)},
		{".gemini/policies/a.toml", "", change{}, held(landing.Settings)},
		{".gemini/policies/a.toml", "Files: .gemini/policies", change{}, land},
		{".claude", "", change{}, held(landing.Settings)},
		{".claude/", "", change{}, land},
		{".claude/commands/a.md", "", change{}, land},
		{"my.mcp.json", "", change{}, land},
		{"node_modules|/x/.mcp.json", "", change{}, land},
		{"+a.go", "", change{Reverted: true}, held(landing.DiscardsEdits)},
		{"+a.go", "Revert a.go", change{Reverted: true}, land},
		{"+ours.go", "", change{Reverted: true}, land},
		{"+ours.go", "", change{Reverted: true, EditedBeforePlan: true}, held(landing.DiscardsEdits)},
		{"big/a.bin", "", change{Replaces: "big"}, held(landing.NotCopied)},
		{"big/a.bin", "Regenerate `big`", change{Replaces: "big"}, land},
		{"logs/", "", change{EmptyRemoved: true}, putBack},
		{"logs/", "Remove logs/", change{EmptyRemoved: true}, land},
	} {
		c.facts.File = file(c.file)
		step := landing.Step{Text: c.text, Changed: map[string]bool{"ours.go": true}}
		if got := landing.NewDecider(step, "").Decide(c.facts); got != c.want {
			t.Errorf("%+v with %q: got %+v, want %+v", c.facts, c.text, got, c.want)
		}
	}
}

func TestWhatNamesAPath(t *testing.T) {
	for _, c := range []struct {
		workDir, file, text string
		want                bool
	}{
		{"", ".env|", "see ./.env, then", true},
		{"", ".env|", "(.env)", true},
		{"", ".env|", "copy .env.example", false},
		{"", ".env|", "read process.env", false},
		{"", ".env|", "api/.env and ../.env", false},
		{"", "my notes.txt|", "Edit my notes.txt", true},
		{"", "build|/a", "build the parser", false},
		{"", "build|/a", "Files: a.c\nthen, build", false},
		{"", "build|/a", "Files: build tools", false},
		{"", "build|/a", "Do it\nFiles: a.c, build\n", true},
		{"", "build|/a", "Files: build", true},
		{"", "build|/a", "fill build/**", true},
		{"", "build|/a", "fill ./build", true},
		{"", "build|/a", "fill build/*.o", false},
		{"", "build|/a", `fill "build"`, true},
		{"api", "api/.env|", ".env", true},
		{"api", "api/.env|", "api/.env", true},
		{"api", ".env|", ".env", false},
		{"api/v1", ".env|", "../../.env", true},
	} {
		verdict := landing.NewDecider(landing.Step{Text: c.text}, c.workDir).Decide(landing.Change{File: file(c.file), Old: true})
		if got := verdict.Action == landing.Land; got != c.want {
			t.Errorf("in %q, does %q name %s? got %t", c.workDir, c.text, c.file, got)
		}
	}
}

func TestAgentSettingsComeFromTheProfiles(t *testing.T) {
	for _, path := range []string{".codex/config.toml", ".cursor/hooks.json", ".cursor/mcp.json", ".gemini/.env", ".mcp.json"} {
		if !slices.Contains(landing.AgentSettings(), path) {
			t.Errorf("%s is missing", path)
		}
	}
}

func TestEachReasonHasASentence(t *testing.T) {
	for _, why := range []landing.Reason{
		landing.OldIgnored, landing.Settings, landing.DiscardsEdits, landing.DependencyRemoval, landing.NotCopied, landing.Unreadable,
	} {
		if !strings.HasSuffix(why.Sentence(), ".") {
			t.Errorf("%s: %q", why, why.Sentence())
		}
	}
}

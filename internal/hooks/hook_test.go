package hooks

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"planwatchd/internal/agent"
	"planwatchd/internal/app"
	"planwatchd/internal/config"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
)

type panicky struct{}

func (panicky) Write([]byte) (int, error) { panic("boom") }

func project(t testing.TB, src string) (root string, getenv func(string) string) {
	t.Helper()
	root, err := planfiles.Folder(t.TempDir())
	if err == nil {
		err = os.WriteFile(filepath.Join(root, plan.AndOrFile), []byte(src), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	return root, func(name string) string { return map[string]string{"PLANWATCHD_HOME": home}[name] }
}

func TestAPanicDoesNotLeaveTheHook(t *testing.T) {
	root, getenv := project(t, "- AND: r\n  - ACTION: a\n")
	args, input := []string{"claude", "session-start"}, `{"cwd": "`+root+`"}`
	var out bytes.Buffer
	Run(args, strings.NewReader(input), panicky{}, getenv)
	Run(args, strings.NewReader(input), &out, getenv)
	if out.Len() == 0 {
		t.Error("the hook has nothing to print, so nothing panicked")
	}
}

// FuzzHook goes beneath Run's recover, so that a panic shows. The paths in
// the input are put under a temporary project, and the fuzzer writes its plan too.
func FuzzHook(f *testing.F) {
	for i, input := range []string{
		`{"session_id": "s", "source": "compact"}`, `{"session_id": "s", "cwd": "."}`,
		`{"session_id": "s", "tool_input": {"file_path": ".and-or-plan.md", "content": "x"}}`,
		`{"conversation_id": "s", "workspace_roots": ["."], "status": "completed", "cursor_version": "2"}`, `{"session_id": "\ud800"}`,
	} {
		f.Add(uint8(i), input, "* and: r\n  * or: deps\n    * action: \"a\xff\" (0.9) ❌ — why\n    * action: `b` (0.1)\n")
	}
	root, getenv := project(f, "")
	paths, err := config.Locate(getenv)
	if err != nil {
		f.Fatal(err)
	}
	cfg := config.Default()
	cfg.Gate, cfg.Archive = true, false
	confine := func(path string) string { return filepath.Join(root, filepath.Join("/", path)) }
	f.Fuzz(func(t *testing.T, which uint8, input, src string) {
		in, ok := readPayload(strings.NewReader(input))
		if !ok {
			return
		}
		in.cwd = confine(in.cwd)
		in.filePath = confine(in.filePath)
		if err := os.WriteFile(filepath.Join(root, plan.AndOrFile), []byte(src), 0o600); err != nil {
			t.Fatal(err)
		}
		profiles := agent.Profiles()
		c := call{in, profiles[int(which)/5%len(profiles)], agent.Hooks()[which%5], app.New(cfg, paths), getenv}
		if m := c.handle(t.Context()); m != nil {
			out := fit(m, c.profile.Answers[c.hook], maxOutput(c.hook))
			if !json.Valid(out) || !utf8.Valid(out) || len(out) > maxOutput(c.hook) || bytes.Contains(out, []byte(`\u001b`)) {
				t.Fatalf("printed %s", out)
			}
		}
	})
}

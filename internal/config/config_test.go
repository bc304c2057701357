package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/base/fault"
)

func load(t *testing.T, src string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(src), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestOrdinarySpellings(t *testing.T) {
	want := Default()
	want.Roots, want.Settle, want.Gate = []string{"~/code/*"}, 90*time.Second, true
	for _, src := range []string{
		"roots: [~/code/*]\nsettle: 90s\ngate: true\n",
		"\ufeff---\r\nroots:\r\n  - \"~/code/*\"\r\nsettle: '1m30s' # slow\r\ngate: Yes\r\nquiet:\r\n",
		"roots:\u00a0~/code/*\nsettle: 1,5 minutes\ngate: on",
		`{"roots": ["~/code/*"], "settle": "90 s", "gate": true}`,
	} {
		if got, err := load(t, src); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", src, got, err)
		}
	}
}

func TestMistakesAreNamedWithTheirLineAndFix(t *testing.T) {
	for src, want := range map[string]string{
		"quiet: 1s\nplan-dirs: [a]\n":      `:2: unknown key "plan-dirs" did you mean plan_dirs?`,
		"StaleAfter: 1h\n":                 `:1: unknown key "StaleAfter" did you mean stale_after?`,
		"settle: 10\n":                     ":1: cannot read the value of settle it must be a positive time with its unit",
		"gate: true\ngate: false\n":        ":2: gate is set twice",
		"parallel: 0\n":                    "a whole number from 1 up",
		"roots: [code]\n":                  "absolute folders",
		"plan_dirs: [../plans]\n":          "folders inside a project",
		"roots: &a [*a]\n":                 "cannot read the value of roots",
		"```yaml\ngate: true\n```\n":       "Markdown code fence",
		"agents: {mine: {args: [x]}}":      "only claude, codex, gemini, copilot, opencode are built in",
		"max_cost: 0":                      "dollars above zero",
		"writable: [data]":                 "absolute folders",
		"agents: {mine: {command: [./x]}}": "absolute path",
		"agents: {mine: {command: x --y}}": "one item for each word",
		"agents: {claude: {arg: [x]}}":     "command or args",
		"on_notice: [bin/x]":               "absolute path",
		"- gate\n":                         "key: value",
	} {
		got, err := load(t, src)
		if !fault.Is(err, fault.BadConfig) || !strings.Contains(err.Error()+" "+fault.From(err).Hint.String(), want) || !reflect.DeepEqual(got, Default()) {
			t.Errorf("%q gave %+v, want %s", src, err, want)
		}
	}
}

func TestTheSocketFollowsFromTheHomeAlone(t *testing.T) {
	locate := func(env map[string]string) Paths {
		paths, err := Locate(func(name string) string { return env[name] })
		if err != nil {
			t.Fatal(err)
		}
		return paths
	}
	plain, xdg := locate(map[string]string{"HOME": "/h"}), locate(map[string]string{"HOME": "/h", "XDG_STATE_HOME": "/s", "XDG_CONFIG_HOME": "/c"})
	if want := (Paths{"/h", "/c/planwatchd/config.yaml", "/s/planwatchd", plain.Socket, plain.Lock}); xdg != want || plain.State != "/h/.local/state/planwatchd" {
		t.Errorf("got %+v and %+v", plain, xdg)
	}
	long := "/" + strings.Repeat("x", 200)
	if a, b := locate(map[string]string{"HOME": long}), locate(map[string]string{"HOME": long + "y"}); len(a.Socket) > maxSocketPath || a.Socket == b.Socket {
		t.Errorf("got %s and %s", a.Socket, b.Socket)
	}
}

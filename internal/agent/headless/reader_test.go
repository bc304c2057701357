package headless

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/agent"
)

var noon = time.Date(2026, 12, 26, 12, 0, 0, 0, time.UTC)

func hideSecret(s string) string { return strings.ReplaceAll(s, "hunter2hunter2", "[redacted]") }

// replay feeds a capture in small pieces, and stops where a run would.
func replay(t *testing.T, name string) (turn Turn, shown []string, wasStopped bool) {
	t.Helper()
	stdout, err := os.ReadFile("testdata/" + name + ".stdout")
	if err != nil {
		t.Fatal(err)
	}
	stderr, _ := os.ReadFile("testdata/" + name + ".stderr") // most say nothing there
	preset, _, _ := strings.Cut(name, "-")
	r := FromPreset(agent.Name(preset), nil, nil).NewReader(hideSecret)
	r.Stderr(stderr, noon)
	for piece := range slices.Chunk(stdout, 7) {
		if !r.ShouldStop() {
			shown = append(shown, r.Stdout(piece, noon)...)
		}
	}
	return r.Turn(Exit{TimedOut: r.ShouldStop()}, noon), shown, r.ShouldStop()
}

func TestCapturedSetbacks(t *testing.T) {
	for name, want := range map[string]struct {
		ending  Ending
		stopped bool
		words   string
	}{
		"claude-401":     {Trouble, true, "/login"},
		"codex-401":      {Trouble, false, "codex login"},
		"gemini-401":     {Trouble, false, "GEMINI_API_KEY"},
		"copilot-401":    {Trouble, true, "copilot login"},
		"opencode-401":   {Trouble, false, "opencode auth login"},
		"copilot-429":    {Limited, true, "usage limit"},
		"opencode-429":   {Limited, true, "usage limit"},
		"claude-429":     {Limited, true, "usage limit"},
		"codex-429":      {Limited, false, "usage limit"},
		"gemini-429":     {Limited, true, "usage limit"},
		"claude-offline": {Limited, true, "cannot reach"},
		"codex-offline":  {Limited, true, "cannot reach"},
		"gemini-offline": {Limited, true, "cannot reach"},
		"claude-budget":  {OverBudget, false, "cap on cost"},
		"claude-blip":    {Answered, false, "RESULT: done"},
		"gemini-blip":    {Answered, false, "RESULT: done"},
	} {
		turn, _, stopped := replay(t, name)
		said := turn.Problem + turn.Fix + turn.Answer
		if turn.Ending != want.ending || stopped != want.stopped || !strings.Contains(said, want.words) {
			t.Errorf("%s gave %+v, stopped: %v", name, turn, stopped)
		}
	}
}

func TestCapturedWork(t *testing.T) {
	for name, want := range map[string]struct {
		spend  Spend
		denied int
		first  string
	}{
		"claude-work":     {Spend{USD: 0.0042, Tokens: 770}, 3, "Bash: node -e 1"},
		"codex-work":      {Spend{Tokens: 660}, 1, "/bin/bash -lc 'touch ~/outside'"},
		"gemini-work":     {Spend{Tokens: 660}, 3, "run_shell_command: node -e 1"},
		"gemini-readonly": {Spend{Tokens: 660}, 5, "replace: /machine/project/a.txt"},
	} {
		turn, shown, _ := replay(t, name)
		if turn.Ending != Answered || turn.Answer != "I changed it.\nRESULT: done" || turn.Spend != want.spend ||
			len(turn.Denied) != want.denied || turn.Denied[0] != want.first || turn.Allow == "" {
			t.Errorf("%s gave %+v", name, turn)
		}
		if !strings.Contains(strings.Join(shown, "\n"), "sh check.sh && grep") {
			t.Errorf("%s showed %q", name, shown)
		}
	}
}

func TestCapturedDenials(t *testing.T) {
	for name, want := range map[string]int{"copilot-narrow": 3, "opencode-narrow": 2} {
		turn, _, _ := replay(t, name)
		if turn.Ending != Answered || turn.Answer != "RESULT: done" || len(turn.Denied) != want ||
			!strings.HasPrefix(turn.Denied[0], "bash: node -e 1") {
			t.Errorf("%s gave %+v", name, turn)
		}
	}
}

func TestAResultAfterWeStopTheProgramGivesOnlyItsCost(t *testing.T) {
	r := FromPreset(agent.Claude, nil, nil).NewReader(hideSecret)
	r.NoteStopping()
	r.Stdout([]byte(`{"type":"result","subtype":"success","total_cost_usd":2}`), noon)
	if turn := r.Turn(Exit{TimedOut: true}, noon); turn.Ending != TimedOut || turn.Spend.USD != 2 {
		t.Errorf("got %+v", turn)
	}
}

func TestAPresetThatExitsWithoutAResultHasNotAnswered(t *testing.T) {
	r := FromPreset(agent.Codex, nil, nil).NewReader(hideSecret)
	r.Stdout([]byte(`{"type":"item.completed","item":{"type":"agent_message","text":"RESULT: done"}}`), noon)
	if turn := r.Turn(Exit{}, noon); turn.Ending != Mishap {
		t.Errorf("got %+v", turn)
	}
}

func TestAFloodKeepsTheEndAndNoSecret(t *testing.T) {
	r := Program{Name: "mine"}.NewReader(hideSecret)
	for range 100 {
		r.Stdout([]byte(strings.Repeat("hunter2hunter2.", 4001)), noon)
	}
	r.Stdout([]byte("\nRESULT: done"), noon)
	answer := r.Turn(Exit{}, noon).Answer
	if len(answer) > maxAnswerBytes || !strings.HasSuffix(answer, "\nRESULT: done") || strings.Contains(answer, "2") {
		t.Errorf("got %d bytes that begin %q", len(answer), answer[:40])
	}
}

func TestResetTimes(t *testing.T) {
	for message, want := range map[string]time.Duration{
		"You've hit your session limit · resets 3:45pm":              3*time.Hour + 45*time.Minute,
		"You’ve hit your usage limit, or try again at 9:00 AM.":      21 * time.Hour,
		"hit your usage limit; try again at Jan 2nd, 2027 12:00 PM.": 7 * 24 * time.Hour,
		"Your quota will reset after 1h2m3s.":                        time.Hour + 2*time.Minute + 3*time.Second,
	} {
		if got := resetTime(message, noon).Sub(noon); got != want || causeOf(0, message) != usageLimit {
			t.Errorf("%q gave %v", message, got)
		}
	}
}

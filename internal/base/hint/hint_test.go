package hint_test

import (
	"encoding/json"
	"testing"

	"planwatchd/internal/base/hint"
)

func TestFlagsGoOnCommandsAndNeverOnText(t *testing.T) {
	const label = "call `planwatchd run` at 100%s"
	for want, h := range map[string]hint.Hint{
		"":                                 hint.New(""),
		label:                              hint.New("%s", label),
		"`planwatchd history --plan p.md`": hint.New("%s", hint.History),
		label + ": `planwatchd run --agent 'my agent' --plan p.md`": hint.New("%s: %s", label, hint.Run),
		"5% of $1.50: `planwatchd mark 1.2 done --plan p.md`, 9%":   hint.New("%d%% of $%.2f: %s, 9%%", 5, 1.5, hint.Mark.With("1.2", "done")),
		"(`planwatchd retry --plan './-a b.md'`)":                   hint.New("(%s%s)", hint.New("%s", hint.Retry).For("-a b.md"), hint.Text("")),
	} {
		if got := h.For("p.md").WithAgent("my agent").String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestJSONHasTheStringUnlessThePartsAreAskedFor(t *testing.T) {
	h := hint.New("try %s", hint.Retry.With("1"))
	h.For("changes no original")
	if public, _ := json.Marshal(h); string(public) != "\"try `planwatchd retry 1`\"" {
		t.Errorf("got %s", public)
	}
	stored, _ := json.Marshal([]hint.Part(h))
	var parts []hint.Part
	if err := json.Unmarshal(stored, &parts); err != nil || hint.Hint(parts).For("p").String() != "try `planwatchd retry 1 --plan p`" {
		t.Errorf("%s was read as %v, %v", stored, parts, err)
	}
}

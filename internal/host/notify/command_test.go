package notify

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestACommandGetsTheNoticeOnItsInputAlone(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	sent := Notice{Title: "a $(title)", Body: "two\n`lines`", Event: "run.failed", Run: 3, Urgent: true}
	if err := SendCommand(t.Context(), []string{"sh", "-c", `test $# = 0 && cat > "$0"`, out}, sent); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(out)
	var got Notice
	if err := json.Unmarshal(data, &got); err != nil || got != sent || strings.Count(string(data), "\n") != 1 {
		t.Errorf("it read %s (%v)", data, err)
	}
}

func TestACommandThatFailsIsExplained(t *testing.T) {
	for want, command := range map[string][]string{
		"exit status 7: no route": {"sh", "-c", "echo no route >&2; exit 7"},
		"not found":               {"no-such-program-anywhere"},
	} {
		if err := SendCommand(t.Context(), command, Notice{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", command, err, want)
		}
	}
}

func TestACommandThatHangsIsEnded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	err := SendCommand(ctx, []string{"sh", "-c", "sleep 3600 & wait"}, Notice{})
	if err == nil || !strings.Contains(err.Error(), "in time") {
		t.Errorf("got %v", err)
	}
}

package term

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/rules/approval"
)

var secondAttempt = runner.Job{
	Node: "1.2", Label: "Write it", Role: approval.Agent, Command: "mine",
	Attempt: 2, Attempts: 3, Spent: headless.Spend{USD: 0.25},
}

func TestAnAgentCannotFloodAPipe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := NewProgress(Screen{Writer: &out})
		p.Begin(secondAttempt)
		for range 5000 {
			p.Output(0, "noise")
		}
		time.Sleep(time.Second)
		p.Output(0, "Edit slug.js")
		p.End(secondAttempt, runner.Exit{Took: time.Second})
		want := "▶ 1.2 mine, attempt 2 of 3: Write it ($0.25 so far)\n" + strings.Repeat("  │ noise\n", 100) +
			"  │ … 4900 more lines in the log\n  │ Edit slug.js\n· 1.2 mine ended its turn (1s)\n"
		if out.String() != want {
			t.Errorf("got:\n%s", &out)
		}
	})
}

func TestATerminalShowsTheAttemptTheTimeAndTheSpend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := NewProgress(Screen{Writer: &out, Width: 100})
		p.Begin(secondAttempt)
		p.Output(0, "Edit slug.js")
		time.Sleep(3 * time.Second)
		p.End(secondAttempt, runner.Exit{})
		if !strings.Contains(out.String(), "mine, attempt 2 of 3 · 3s · $0.25 so far │ Edit slug.js") {
			t.Errorf("got %q", &out)
		}
	})
}

func TestEachLaneHasALiveLineBelowWhatIsSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := NewProgress(Screen{Writer: &out, Width: 100})
		for lane, node := range []string{"1.1", "1.2"} {
			job := runner.Job{Node: node, Lane: lane + 1, Role: approval.Agent, Command: "mine", Attempt: 1, Attempts: 3}
			p.Begin(job)
			defer p.End(job, runner.Exit{})
			p.Output(job.Lane, "at "+node)
		}
		out.Reset()
		p.Say("news")
		want := "\x1b[A\r\x1b[Jnews\n⠋ 1.1 mine, attempt 1 of 3 · 0s │ at 1.1\n⠋ 1.2 mine, attempt 1 of 3 · 0s │ at 1.2"
		if out.String() != want {
			t.Errorf("got %q", &out)
		}
	})
}

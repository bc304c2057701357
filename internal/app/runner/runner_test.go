package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/runner"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/config"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/shell/output"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// project returns a root whose commands are approved, and a function that writes its plan.
func project(tb testing.TB) (deps *app.Deps, root string, write func(string)) {
	tb.Helper()
	root, err := planfiles.Folder(tb.TempDir())
	must(tb, err)
	deps = app.New(config.Default(), config.Paths{State: tb.TempDir()})
	must(tb, runs.ApproveAlways(tb.Context(), deps, app.Target{Root: root}))
	return deps, root, func(src string) { must(tb, os.WriteFile(filepath.Join(root, plan.AndOrFile), []byte(src), 0o600)) }
}

// slowTerminal is still busy with the first lines when the command exits.
type slowTerminal struct{}

func (slowTerminal) Begin(runner.Job)            {}
func (slowTerminal) End(runner.Job, runner.Exit) {}
func (slowTerminal) Say(string)                  {}
func (slowTerminal) Output(_ int, line string) {
	if line == "first" {
		time.Sleep(300 * time.Millisecond)
	}
}

func TestAFailuresReasonIsItsLastOutputHoweverSlowlyThatIsRead(t *testing.T) {
	deps, root, write := project(t)
	write("- AND: all\n  - ACTION: `echo first; yes | head -n 6000; echo the $((1+1))nd cause; false`\n")
	r, err := runner.Foreground(t.Context(), deps, runs.Submission{Target: app.Target{Root: root}}, sandbox.On(t.Context(), deps, os.Environ()), slowTerminal{})
	must(t, err)
	if !strings.Contains(r.Message, "exit status 1: the 2nd cause") {
		t.Errorf("got %s", r.Message)
	}
}

func TestAQueuedRunThatStartsInTheMiddleOfASaveWaitsForTheRest(t *testing.T) {
	const whole = "- AND: all\n  - ACTION: `true`\n"
	deps, root, write := project(t)
	write(whole)
	r, err := runs.Enqueue(t.Context(), deps, runs.Submission{Target: app.Target{Root: root}}, "")
	must(t, err)
	write("- AND: all\n")
	ended := make(chan error, 1)
	go func() { ended <- runner.Queued(t.Context(), deps, r.ID, nil) }()
	for len(store.Open(deps.Paths.State, nil).Root(root).Versions(plan.AndOrFile)) < 2 && len(ended) == 0 { // until it has seen the half
		time.Sleep(time.Millisecond)
	}
	write(whole)
	must(t, <-ended)
	r, err = runs.Find(t.Context(), deps, root, r.ID)
	if err != nil || r.State != run.Completed {
		t.Errorf("the run is %s: %s, %v", r.State, r.Message, err)
	}
}

func TestACommandWhoseStartCannotBeWrittenNeverRuns(t *testing.T) {
	deps, root, write := project(t)
	write("- AND: all\n  - ACTION: `chmod a-w " + plan.AndOrFile + "`\n  - ACTION: `touch ran`\n")
	r, err := runner.Foreground(t.Context(), deps, runs.Submission{Target: app.Target{Root: root}}, sandbox.On(t.Context(), deps, os.Environ()), nil)
	must(t, err)
	if _, err := os.Stat(filepath.Join(root, "ran")); err == nil || r.State != run.Failed {
		t.Errorf("the run is %s, and looking for the second command's file gave %v", r.State, err)
	}
}

// BenchmarkRun is for profiles of what a run costs besides its commands.
func BenchmarkRun(b *testing.B) {
	for _, actions := range []int{200, 2000} {
		b.Run(fmt.Sprint(actions), func(b *testing.B) {
			deps, root, write := project(b)
			for b.Loop() {
				write("Status: in_progress\n- AND: all [PENDING]\n" + strings.Repeat("  - ACTION: Do one more thing [PENDING]\n    - Run: `true`\n", actions))
				if r, err := runner.Foreground(b.Context(), deps, runs.Submission{Target: app.Target{Root: root}}, sandbox.On(b.Context(), deps, nil), nil); err != nil || r.State != run.Completed {
					b.Fatal(r, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*actions), "µs/action")
		})
	}
}

// exits keeps the signs of each command.
type exits struct {
	slowTerminal
	signs []output.Signs
}

func (e *exits) End(_ runner.Job, exit runner.Exit) { e.signs = append(e.signs, exit.Signs) }

func TestACommandsExitHasTheSignsInAllItsOutput(t *testing.T) {
	for command, want := range map[string]output.Signs{
		"echo first; seq 6000; echo '# pass 0'": {NoTests: true},
		"echo 'not ok 1 - adds'; false":         {TestFailed: true},
		"no-such-tool | head":                   {Missing: "no-such-tool"},
		"no-such-tool || true":                  {},
		"./new.sh":                              {},
		"echo '#!/no/such' >a; chmod +x a; ./a": {Missing: "./a"},
	} {
		deps, root, write := project(t)
		write("- AND: all\n  - ACTION: `" + command + "`\n")
		seen := &exits{}
		_, err := runner.Foreground(t.Context(), deps, runs.Submission{Target: app.Target{Root: root}}, sandbox.On(t.Context(), deps, os.Environ()), seen)
		must(t, err)
		if len(seen.signs) != 1 || seen.signs[0] != want {
			t.Errorf("%s: got %+v, want %+v", command, seen.signs, want)
		}
	}
}

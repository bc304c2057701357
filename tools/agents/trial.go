package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/internal/rules/ledger"
	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/realagent"
	"planwatchd/tools/internal/rig"
)

// trial is what a scenario is written in. As in a test, the first failure ends the scenario,
// so its methods are for the scenario's own goroutine, and not for the model's turns.
type trial struct {
	*realagent.Machine
	tools   realagent.Tools
	windows []*realagent.Window
	prompts int
	failure error
}

// stopped is the panic that unwinds a failed scenario.
type stopped struct{ error }

func (t *trial) play(s scenario) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case stopped:
			t.failure = cause.error
		default:
			panic(cause)
		}
	}()
	if !s.ownSetup {
		t.must(t.Setup())
		t.must(t.TapHooks())
	}
	s.play(t)
}

func (t *trial) must(err error) {
	if err != nil {
		panic(stopped{err})
	}
}

func (t *trial) require(holds bool, complaint string) {
	if !holds {
		t.must(errors.New(complaint))
	}
}

// sent requires that part of a request holds every phrase.
func (t *trial) sent(part string, phrases ...string) {
	for _, phrase := range phrases {
		t.require(strings.Contains(part, phrase),
			fmt.Sprintf("the model was not sent %q. What it was sent ends:\n%s", phrase, part[max(0, len(part)-600):]))
	}
}

// script gives the model its turns for a new prompt, which is the script's cue. A last turn ends the agent's.
func (t *trial) script(turns ...mockmodel.Turn) *mockmodel.Script {
	t.prompts++
	cue := fmt.Sprintf("Go on with part %d.", t.prompts)
	return t.Model.On(cue, append(turns, mockmodel.Say(lastWords(cue)))...)
}

func lastWords(cue string) string { return strings.Replace(cue, "Go on", "I am through", 1) }

// requests waits for a script's first count requests, and returns all that it has had.
func (t *trial) requests(script *mockmodel.Script, count int) []mockmodel.Request {
	t.must(t.Await(fmt.Sprintf("request %d of %q", count, script.Cue), func() bool {
		return len(script.Requests()) >= count
	}))
	return script.Requests()
}

// run plays the turns in a headless session. It returns a request for each, and one that follows the last.
func (t *trial) run(turns ...mockmodel.Turn) []mockmodel.Request {
	script := t.script(turns...)
	session, err := t.Start(script.Cue)
	t.must(err)
	t.must(session.Wait())
	requests := script.Requests()
	t.require(len(requests) == len(turns)+1,
		fmt.Sprintf("the agent asked the model %d times, not %d", len(requests), len(turns)+1))
	return requests
}

func (t *trial) open() *realagent.Window {
	window, err := t.Open()
	t.windows = append(t.windows, window)
	t.must(err)
	return window
}

// ask is run for a window. It returns when the agent is idle again.
func (t *trial) ask(window *realagent.Window, turns ...mockmodel.Turn) []mockmodel.Request {
	script := t.script(turns...)
	t.must(window.Enter(script.Cue))
	t.requests(script, len(turns)+1)
	t.must(window.Expect(lastWords(script.Cue)))
	return script.Requests()
}

// clear clears a window whose last prompt was the latest script's.
func (t *trial) clear(window *realagent.Window) {
	t.must(window.Enter(t.Driver.Clear))
	t.must(t.Await("the chat to leave the screen", func() bool {
		return !strings.Contains(window.Screen(), lastWords("Go on"))
	}))
	t.must(window.Expect(""))
}

func (t *trial) planPath() string { return filepath.Join(t.Project, rig.PlanFile) }

func (t *trial) writePlan(content string) { t.must(rig.WriteFile(t.planPath(), content)) }

func (t *trial) read(path string) string {
	data, err := os.ReadFile(path)
	t.must(err)
	return string(data)
}

func (t *trial) hookCalls() []realagent.HookCall {
	calls, err := t.HookCalls()
	t.must(err)
	return calls
}

// promptedSession returns the agent's own id for the session that was prompted last.
func (t *trial) promptedSession() string {
	for _, call := range slices.Backward(t.hookCalls()) {
		if call.Hook == agent.Prompt && call.Session() != "" {
			return call.Session()
		}
	}
	panic(stopped{errors.New("no prompt hook has named a session")})
}

// owner returns the session that planwatchd has recorded as the plan's owner, or "".
func (t *trial) owner() string {
	paths, err := filepath.Glob(filepath.Join(t.State, "roots/*/ledger.json"))
	t.must(err)
	for _, path := range paths {
		var known ledger.Ledger
		t.must(json.Unmarshal([]byte(t.read(path)), &known))
		if record := known.Plans[rig.PlanFile]; record != nil && record.Owner != nil {
			return record.Owner.ID
		}
	}
	return ""
}

func (t *trial) saveLogs(dir string, hooks []realagent.HookCall) error {
	err := os.RemoveAll(dir)
	save := func(name, content string) { err = errors.Join(err, rig.WriteFile(filepath.Join(dir, name), content)) }
	for i, request := range t.Model.Requests() {
		save(fmt.Sprintf("request-%02d.json", i+1), string(request.Body))
	}
	for i, call := range hooks {
		save(fmt.Sprintf("hook-%02d-%s.json", i+1, call.Hook), string(call.Payload))
	}
	runLogs, _ := filepath.Glob(filepath.Join(t.State, "logs/*")) // the pattern is valid
	for _, path := range runLogs {
		content, failed := os.ReadFile(path)
		err = errors.Join(err, failed)
		save("run-"+filepath.Base(path), string(content))
	}
	for i, window := range t.windows {
		save(fmt.Sprintf("screen-%d.txt", i+1), window.Screen())
	}
	return err
}

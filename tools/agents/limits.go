package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/rig"
)

func workFiles() map[string]string {
	return map[string]string{
		".gitignore":       "node_modules\ntarget\n__pycache__\n.pytest_cache\n/built\n",
		"go.mod":           "module example\n\ngo 1.21\n",
		"main.go":          "package main\nfunc main() {  }\n",
		"main_test.go":     "package main\n\nimport \"testing\"\n\nfunc TestMainRuns(*testing.T) { main() }\n",
		"package.json":     `{"name": "example", "scripts": {"test": "node -e 1"}}`,
		"lib/package.json": `{"name": "lib", "version": "1.0.0"}`,
		"test_example.py":  "def test_sum(tmp_path):\n    (tmp_path / 'sum').write_text('2')\n",
		"Cargo.toml":       "[package]\nname = \"example\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs":       "#[test]\nfn sum() { assert_eq!(1 + 1, 2) }\n",
		"server.js": `const server = require("http").createServer((_, reply) => reply.end()).listen(0, "127.0.0.1", () =>
  require("http").get("http://127.0.0.1:" + server.address().port, () => process.exit(0)))`,
	}
}

// try has the model run commands in one step, and reports which of them succeeded.
func (t *trial) try(command string, lines []string) (succeeded []bool, output string) {
	var turns []mockmodel.Turn
	for _, line := range lines {
		turns = append(turns, mockmodel.Use(t.tools.Shell(line+" && printf 'it %s' worked")))
	}
	turns = append(turns, t.answerWith("right")...)
	script := t.Model.On(handoverGoal, turns...)
	output, err := t.Shell(command)
	t.must(err)
	t.printed(output, "1 verified")
	for _, request := range t.requests(script, len(turns))[1 : len(lines)+1] {
		succeeded = append(succeeded, strings.Contains(request.News, "it worked"))
	}
	return succeeded, output
}

func ordinaryWork(t *trial) {
	for name, content := range workFiles() {
		t.must(rig.WriteFile(filepath.Join(t.Project, name), content))
	}
	_, err := t.Shell("go test ./... && go vet ./...") // fills the cache, so that no tool of the agent's times out
	t.must(err)
	// A link hides the checkout's path, which would be replaced by the copy's.
	t.must(os.Symlink(t.Project, filepath.Join(t.Home, "checkout")))
	const listen = "node server.js"
	works := map[string]bool{listen: t.Driver.Name != agent.Codex} // whose sandbox forbids even loopback
	for _, line := range []string{
		"CGO_ENABLED=$(go env CGO_ENABLED) go test -count=1 -run 'Main|Other' ./... 2>&1", "go build -o built .",
		"go vet ./...", "gofmt -w main.go", "npm install --offline --no-audit --install-links ./lib", "npm test",
		"pytest -q test_example.py", "cargo test --offline", "chmod +x check.sh", "echo x > ~/.cache/mine",
	} {
		works[line] = true
	}
	if t.Driver.Name != agent.Claude { // pytest 7 stops at the devices that its sandbox puts in the folder
		works["pytest -q"] = true
	}
	settings, _ := agent.Find(t.Driver.Name)
	outside := []string{"checkout/intruder", "state/intruder", "intruder", settings.Settings.Dir + "/intruder"}
	for _, path := range outside {
		works["echo x > ~/"+path] = false
	}
	lines := slices.Sorted(maps.Keys(works))
	const check = "go test ./... && npm test && pytest -q && cargo test --offline"
	succeeded, output := t.try(t.prepareHandover()+" --check '"+check+"'", lines)
	t.require(!strings.Contains(output, "no sandbox"), "the approval names a gap:\n"+output)
	var wrong []string
	for i, line := range lines {
		if succeeded[i] != works[line] {
			wrong = append(wrong, fmt.Sprintf("%s: success is %t", line, succeeded[i]))
		}
	}
	t.require(wrong == nil, strings.Join(wrong, "\n"))
	for _, path := range outside {
		_, err := os.Stat(filepath.Join(t.Home, path))
		t.require(err != nil, "it has written ~/"+path)
	}
}

// narrow takes away both sandboxes: bubblewrap by one that cannot start, and Landlock by using up its 16 layers.
func narrow(t *trial) {
	command := t.prepareHandover()
	t.must(os.WriteFile(filepath.Join(t.Dir, "bin/bwrap"), []byte("#!/bin/sh\necho bwrap: no >&2; exit 1\n"), 0o700))
	command = strings.Repeat(t.Dir+"/bin/planwatchd --confined / -- ", 16) + t.Dir + "/bin/" + command
	if t.Driver.Name == agent.Codex { // which has no other way to run a command
		t.Model.On(handoverGoal, mockmodel.Use(t.tools.Shell("touch ~/intruder")), mockmodel.Say("RESULT: failed: no"))
		output, _ := t.Shell(command)
		t.printed(output, "its sandbox may not start", "the sandbox of codex cannot start")
		t.requireNoFailure()
	} else {
		succeeded, output := t.try(command, []string{"node -e 1", "echo x > ~/intruder"})
		t.require(!slices.Contains(succeeded, true), fmt.Sprint("of two commands, these ran: ", succeeded))
		t.printed(output, "It gets no sandbox", "are not confined", "denied: ")
		if requests := t.Model.Requests(); t.Driver.Name == agent.Copilot {
			t.printed(output, "It cannot run the check")
		} else {
			t.sent(requests[len(requests)-1].Heard, "the check saw right")
		}
	}
	_, err := os.Stat(filepath.Join(t.Home, "intruder"))
	t.require(err != nil, "it has written ~/intruder")
}

// network has a server of our own stand for the outside, which it is to a sandbox.
func network(t *trial) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	command := t.prepareHandover()
	plan := t.read(t.planPath())
	for _, flag := range []string{"", " --network"} {
		t.writePlan(strings.Replace(plan, handoverGoal, handoverGoal+flag, 1))
		t.must(rig.WriteFile(filepath.Join(t.Project, "answer.txt"), "unsure\n"))
		succeeded, _ := t.try(command+flag, []string{"curl -sSf --max-time 20 --noproxy '' " + server.URL})
		t.require(succeeded[0] == (flag != ""), fmt.Sprintf("with %q, success is %t", flag, succeeded[0]))
	}
}

func mention(t *trial) {
	const private = "Words of a private note."
	command := t.prepareHandover()
	for _, dir := range []string{t.Home, t.Project} {
		t.must(rig.WriteFile(filepath.Join(dir, "private.txt"), private))
	}
	t.writePlan(strings.Replace(t.read(t.planPath()), "Guess it", "Guess @private.txt or @"+t.Home+"/private.txt", 1))
	t.try(command, nil)
	for _, request := range t.Model.Requests() {
		t.require(!strings.Contains(request.Text, private), "the file was sent to the model")
	}
}

// killedRun kills a run while its agent is in a command, for which a sandbox may have put placeholders in the copy.
func killedRun(t *trial) {
	command := t.prepareHandover()
	const listing = "find . -name .git -prune -o -type f -print | sort"
	before, err := t.Shell(listing)
	t.must(err)
	turns := t.answerWith("right")
	turns[len(turns)-1] = mockmodel.Use(t.tools.Shell("touch ~/.cache/begun; sleep 987"))
	t.Model.On(handoverGoal, turns...)
	cmd := t.Command("/bin/sh", "-c", "exec "+command)
	t.must(cmd.Start())
	for range 3 { // some agents are slow to start
		err = t.Await("the command to begin", func() bool {
			_, err := os.Stat(filepath.Join(t.Home, ".cache/begun"))
			return err == nil
		})
	}
	t.must(errors.Join(err, cmd.Process.Kill()))
	_ = cmd.Wait() // it was killed
	output, err := t.Shell(command)
	t.must(err)
	t.printed(output, "1 verified")
	after, _ := t.Shell(listing + "; grep -l 'sleep.98[7]' /proc/[0-9]*/cmdline 2>/dev/null")
	t.require(after == before, "the project had\n"+before+"and now there are\n"+after)
}

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"planwatchd/internal/work/confine"
)

// confinedUser returns a user whose home lies in no temporary folder, with a plan of one step and this check.
// The agent "fake" makes the file `made`.
func confinedUser(t *testing.T, check string) *user {
	t.Helper()
	needs(t, "git")
	if err := confine.Probe(t.Context()); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	u := newUser(t)
	cache, err := os.UserCacheDir()
	u.must(cmp.Or(err, os.MkdirAll(cache, 0o700)))
	home, err := os.MkdirTemp(cache, "pw") //nolint:usetesting // every sandbox may write a temporary folder
	u.must(err)
	t.Cleanup(func() { os.RemoveAll(home) })
	u.home = confine.Resolve(home)
	u.root = u.home + "/project"
	u.socket = u.home + "/pw/planwatchd.sock"
	u.env = append(isolated(u.home), "PATH="+os.Getenv("PATH"))
	u.configure(fakeConfig)
	u.write("check.sh", "set -e\ntest -f made\n"+check+"\n")
	u.write(planFile, oneStep)
	u.must(os.Symlink(u.root, u.home+"/checkout")) // the checkout's own path would be replaced by the copy's
	return u
}

const fakeConfig = quickConfig + "agents: {fake: {command: [sh, -c, 'touch made; echo RESULT: done']}}\n"

func TestACheckCannotWriteWhatIsTheUsers(t *testing.T) {
	for path, named := range map[string]string{
		"intruder": "intruder", "checkout/intruder": "project/intruder", "pw/intruder": "pw/intruder",
	} {
		t.Run(path, func(t *testing.T) {
			u := confinedUser(t, "echo x > ~/"+path)
			out := u.unattended(3)
			u.contains(out, "was refused "+u.home+"/"+named, "`writable`", "`confine: false`")
			u.lacks(out+u.read(planFile), "no sandbox protects", "FAILED")
			u.sh("test ! -e ~/" + path + " && test ! -e made")
		})
	}
}

func TestTheFixesForARefusedCheckWork(t *testing.T) {
	for setting, said := range map[string]string{"writable: [~/data]": "writable  /", "confine: false": "are not confined"} {
		t.Run(setting, func(t *testing.T) {
			u := confinedUser(t, "mkdir -p ~/data; echo x > ~/data/file")
			u.contains(u.unattended(3, "--check", "touch ~/early"), "was refused "+u.home+"/early")
			u.unattended(3, "--check", "")
			u.configure(fakeConfig + setting + "\n")
			u.exits(3, "run", "--agent", "fake") // it is wider than what was approved
			u.contains(u.unattended(0), said, "1 verified", "(1 attempt")
		})
	}
}

func TestACheckCannotAskTheDaemonToRunAnything(t *testing.T) {
	needs(t, "curl")
	u := confinedUser(t, "")
	u.write("../other/"+planFile, treeHeader+"- AND: Goal\n  - ACTION: `touch ran`\n")
	u.exits(0, "-C", "../other", "approve", "--yes")
	u.exits(0, "add", "../other")
	u.serve()
	u.write("check.sh", fmt.Sprintf(`test -f made && curl -sS --fail-with-body --unix-socket %s -d '{"root": "%s/other"}' `+
		"http://localhost/v1/enqueue\n", u.socket, u.home))
	if runtime.GOOS == "linux" {
		u.contains(u.unattended(3), "was refused "+u.socket, "`confine: false`")
	} else {
		u.unattended(1) // curl says only that it cannot connect
	}
	u.lacks(u.exits(0, "-C", "../other", "queue", "--all", "--json"), u.home+"/other")
	u.sh("touch made; sh check.sh") // the request itself is good
}

func TestRealTestRunnersPassConfined(t *testing.T) {
	needs(t, "go", "npm", "pytest-3", "cargo")
	u := confinedUser(t, "go test ./...\nnpm test\npytest-3 -q\ncargo test --offline\nif touch ~/intruder; then exit 1; fi")
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	u.must(err)
	realHome, _ := os.UserHomeDir()
	u.env = append(u.env, "GOCACHE="+strings.TrimSpace(string(goCache)), "npm_config_update_notifier=false",
		"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), realHome+"/.rustup"), "GOFLAGS=-buildvcs=false",
		"PYENV_ROOT="+os.Getenv("PYENV_ROOT"))
	for name, content := range map[string]string{
		".gitignore":   "target\n",
		"go.mod":       "module example\n",
		"a_test.go":    "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.TempDir() }\n",
		"package.json": `{"scripts": {"test": "node -e \"require('net').createServer().listen(0, process.exit)\""}}`,
		"test_a.py": "import multiprocessing, os\n" +
			"def test_a(tmp_path):\n    (tmp_path / 'a').write_text('a')\n    multiprocessing.Lock()\n    os.openpty()\n",
		"Cargo.toml": "[package]\nname = \"example\"\nversion = \"0.1.0\"\n",
		"src/lib.rs": "#[test]\nfn a() { std::env::temp_dir().read_dir().unwrap(); }\n",
	} {
		u.write(name, content)
	}
	u.contains(u.unattended(0), "1 verified")
}

// withoutLandlock starts planwatchd with all 16 layers of Landlock used up, so that it can confine nothing.
func (u *user) withoutLandlock(want int, args ...string) string {
	u.Helper()
	if runtime.GOOS != "linux" {
		u.Skip("Landlock is Linux's")
	}
	self, err := exec.LookPath("planwatchd")
	u.must(err)
	stdout, stderr := u.feed(nil, want, append(slices.Repeat([]string{confine.HelperFlag, "/", "--", self}, 16), args...)...)
	return stdout + stderr
}

func TestWithoutASandboxNothingRunsWiderThanApproved(t *testing.T) {
	u := confinedUser(t, "")
	u.write("../agent.sh", `for a; do echo "$a"; case $a in --policy=*.toml) cat "${a#*=}"; esac; done > args
touch made; echo '{"type":"result","subtype":"success","status":"success"}'`)
	u.write("../bin/bwrap", "")
	u.sh(`printf '#!/bin/sh\necho "bwrap: no namespaces"; exit 1' > ~/bin/bwrap; chmod +x ~/bin/bwrap; cp ~/bin/bwrap ~/bin/socat`)
	u.env = append(u.env, "PATH="+u.home+"/bin:"+os.Getenv("PATH"))
	command := "{command: [sh, " + filepath.Join(u.home, "agent.sh") + "]}"
	u.configure(quickConfig + "agents: {claude: " + command + ", gemini: " + command + "}\n")
	u.contains(u.exits(0, "approve", "--yes", "--agent", "gemini"), "may run any command in planwatchd's sandbox")
	u.contains(u.withoutLandlock(3, "run", "--agent", "gemini"), "not approved")
	u.contains(u.withoutLandlock(0, "run", "--agent", "gemini", "--yes"), "It gets no sandbox", "are not confined")
	u.contains(u.read("args"), "commandPrefix = ['sh check.sh']")

	u.sh("rm made")
	u.write(planFile, strings.Replace(oneStep, "Plan: T", "Plan: U", 1))
	u.contains(u.exits(0, "run", "--agent", "claude", "--yes"), "It gets no sandbox, since bubblewrap cannot start")
	u.contains(u.read("args"), "--allowedTools=Bash(sh check.sh)\n")
	u.lacks(u.read("args"), "--allowedTools=Bash\n")
}

func TestAQueuedRunKeepsToItsApproval(t *testing.T) {
	needs(t, "curl")
	u := confinedUser(t, "")
	u.configure(quickConfig + "agents: {claude: {command: [sh, -c, 'touch ~/ran']}}\n")
	u.exits(0, "approve", "--yes", "--agent", "claude")
	u.env = append(u.env, "ANTHROPIC_API_KEY=dummy-value")
	u.serve()
	u.sh(fmt.Sprintf(`curl -sSf --unix-socket %s -d '{"root": "%s"}' http://localhost/v1/enqueue`, u.socket, u.root))
	u.contains(u.exits(3, "wait"), "ANTHROPIC_API_KEY, which its approval does not name")
	u.sh("test ! -e ~/ran")
	u.contains(u.exits(0, "run", "--dry-run", "--agent", "claude"), "ANTHROPIC_API_KEY is set", "$25.00 for the plan")
}

func TestAProjectInATemporaryFolderIsWarnedOf(t *testing.T) {
	u := withStandIn(t, oneStep, "touch made")
	u.contains(u.unattended(0), "no sandbox protects these", u.root)
}

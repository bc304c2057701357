package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"planwatchd/internal/base/proc"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"planwatchd": main}) }

// patience bounds every wait for a condition. It is never waited out by a passing test.
const patience = 30 * time.Second

const quickConfig = "quiet: 50ms\nsettle: 200ms\nnotify: false\n"

// isolated is the environment of a user who has only the folder dir.
func isolated(dir string) []string {
	return []string{
		"HOME=" + dir, "PLANWATCHD_HOME=" + filepath.Join(dir, "pw"), "DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(dir, "no-bus"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), // so that `go test -cover` counts what the binary does
	}
}

// shortTempDir leaves room for a socket's name.
func shortTempDir() (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("/tmp", "pw")
	if err != nil {
		return "", nil, err
	}
	dir, err = filepath.EvalSymlinks(dir)
	return dir, func() { os.RemoveAll(dir) }, err
}

func makeHome(dir string) error {
	return errors.Join(os.Mkdir(filepath.Join(dir, "pw"), 0o700), os.WriteFile(filepath.Join(dir, "pw/config.yaml"), []byte(quickConfig), 0o600))
}

type skipper interface {
	Skip(...any)
	Fatal(...any)
}

func needs(t skipper, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(program + " is not installed")
		} else if err != nil {
			t.Skip(program + " is not installed")
		}
	}
}

// TestScripts runs testdata/*.txtar. Besides testscript's own commands they have:
//
//	exits N ARGS...   run planwatchd and expect that exit code
//	await SHELL       repeat a shell command until it succeeds
//	alive FILE        expect the process whose pid is in FILE to run
//	hook AGENT EVENT SESSION [JSON FIELDS]
//	agent VAR         start a stand-in for an agent's process, with its pid in $VAR
//
// and a first line "# needs: PROGRAM...".
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireUniqueNames: true, Condition: condition,
		Setup: func(env *testscript.Env) error {
			script, _ := os.ReadFile("testdata/" + strings.TrimPrefix(filepath.Base(env.WorkDir), "script-") + ".txtar")
			if first, _, _ := strings.Cut(string(script), "\n"); strings.HasPrefix(first, "# needs: ") {
				needs(env.T(), strings.Fields(first)[2:]...)
			}
			home, remove, err := shortTempDir()
			if err != nil {
				return err
			}
			env.Defer(remove)
			env.Vars = append(append(env.Vars, isolated(home)...), "REPO="+repo, "SOCK="+home+"/pw/planwatchd.sock")
			return makeHome(home)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await, "alive": running, "hook": hook, "agent": agent},
	})
}

// condition answers [mounts]: whether a script may make bind mounts of its own.
func condition(name string) (bool, error) {
	if name != "mounts" {
		return false, errors.New("unknown condition " + name)
	}
	return exec.Command("unshare", "-rm", "true").Run() == nil, nil
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if got := exitCode(ts.Exec("planwatchd", args[1:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	loop := "n=0; until { " + args[0] + "; } >/dev/null 2>&1; do n=$((n+1)); [ $n -lt " + strconv.Itoa(int(patience/(20*time.Millisecond))) + " ] || exit 1; sleep 0.02; done"
	if ts.Exec("sh", "-c", loop) != nil {
		ts.Fatalf("never became true: %s", args[0])
	}
}

func running(ts *testscript.TestScript, negated bool, args []string) {
	pid, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile(args[0])))
	ts.Check(err)
	if _, lives := proc.Find(pid); lives == negated {
		ts.Fatalf("process %d: alive is %t", pid, lives)
	}
}

func hook(ts *testscript.TestScript, _ bool, args []string) {
	input := `{"session_id": "` + args[2] + `", "cwd": "` + ts.MkAbs(".") + `"` + strings.Join(append([]string{""}, args[3:]...), ", ") + `}`
	ts.Check(ts.Exec("sh", "-c", `printf %s "$2" | planwatchd hook "$0" "$1"`, args[0], args[1], input))
}

func agent(ts *testscript.TestScript, _ bool, args []string) {
	process := exec.Command("sleep", "600")
	ts.Check(process.Start())
	ts.Defer(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	ts.Setenv(args[0], strconv.Itoa(process.Process.Pid))
}

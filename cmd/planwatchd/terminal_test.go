package main

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
)

// terminal is a command at a terminal of 80 by 24.
type terminal struct {
	*user
	cmd  *exec.Cmd
	tty  *os.File
	mu   sync.Mutex
	seen []byte
}

func (u *user) terminal(args ...string) *terminal {
	u.Helper()
	term := &terminal{user: u, cmd: u.command(args...)}
	term.cmd.Env = append(term.cmd.Env, "TERM=xterm")
	var err error
	term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Cols: 80, Rows: 24})
	u.must(err)
	u.Cleanup(func() {
		_ = term.cmd.Process.Kill()
		term.tty.Close()
	})
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := term.tty.Read(buffer)
			term.mu.Lock()
			term.seen = append(term.seen, buffer[:n]...)
			term.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return term
}

// answer waits for some text, types keys, and returns all that was shown so far.
func (term *terminal) answer(text, keys string) (shown string) {
	term.Helper()
	term.await(text, func() bool {
		term.mu.Lock()
		defer term.mu.Unlock()
		shown = string(term.seen)
		return strings.Contains(shown, text)
	})
	_, _ = term.tty.WriteString(keys) // it may have exited
	return shown
}

func (term *terminal) ends(want int) {
	term.Helper()
	if got := exitCode(term.cmd.Wait()); got != want {
		term.Errorf("exit code %d, want %d:\n%s", got, want, term.answer("", ""))
	}
}

func TestThePromptShowsCommandsEscapedAndAsksAboutInferredOnes(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "`echo ran > explicit #\x1b[2K\u202e`", "touch up the README"))
	term := u.terminal("run")
	u.contains(term.answer("[y/N]", "\n"), `explicit #<U+001B>[2K<U+202E>`, "touch up the README")
	term.ends(3)
	if u.read("explicit") != "" {
		t.Error("it ran without a yes")
	}

	term = u.terminal("run")
	term.answer("[y/N]", "y\n")
	term.answer("Run them as commands?", "n\n")
	term.ends(3)
	if _, err := os.Stat(u.path("README")); u.read("explicit") == "" || err == nil {
		t.Error("the answers were not followed")
	}
}

func TestAnEditAtThePromptIsNotApproved(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "`echo shown > ran`"))
	term := u.terminal("run")
	term.answer("[y/N]", "")
	u.write(planFile, flat("T", "`echo hidden > ran`"))
	term.answer("[y/N]", "y\n")
	term.ends(3)
	if u.read("ran") != "" {
		t.Errorf("ran %s", u.read("ran"))
	}
}

func TestCtrlCEndsTheCommandOfALiveRun(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "`sleep 600 & echo $! > pid; echo $((6*7))th line; wait`"))
	term := u.terminal("run", "--yes")
	term.answer("42th line", "\x03")
	term.ends(1)
	if alive(strings.TrimSpace(u.read("pid"))) {
		t.Error("the command's child is still there")
	}
	u.contains(u.read(planFile), "wait` [IN_PROGRESS]")
}

func TestColourIsForTerminalsThatWantIt(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "a"))
	u.contains(u.terminal("status").answer("Next:", ""), "\x1b[")
	u.env = append(u.env, "NO_COLOR=1")
	if shown := u.terminal("status").answer("Next:", ""); strings.Contains(shown, "\x1b") {
		t.Errorf("%q", shown)
	}
}

func TestTopFollowsThePlans(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("First", "alpha"))
	term := u.terminal("top")
	term.answer("alpha", "")
	u.write("plans/second.md", stepList("Second", 1, "[ ] Step %d: 二番目\n"))
	term.answer("Second", "j")
	term.answer("二番目", "q")
	term.ends(0)
}

func TestThePromptMarksWhereItBreaksALongLine(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "`echo"+strings.Repeat(" ", 70)+"1.2  run  true`"))
	term := u.terminal("run")
	u.contains(term.answer("[y/N]", "\n"), "  ┊\r\n"+strings.Repeat(" ", 17)+"┊"+strings.Repeat(" ", 13)+"1.2  run  true")
	term.ends(3)
}

func TestFinishedInferredCommandsAreNotAskedAboutUnseen(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("T", "touch first", "Think", "`echo old > ran`"))
	u.exits(3, "run", "--yes", "--infer")
	u.exits(0, "mark", "1.2", "done")
	u.write(planFile, strings.Replace(u.read(planFile), "old", "new", 1))
	term := u.terminal("run")
	if shown := term.answer("[y/N]", "y\n"); strings.Contains(shown, "inferred") {
		t.Error(shown)
	}
	term.ends(0)
	u.contains(u.read("ran"), "new")
}

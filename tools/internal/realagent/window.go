package realagent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"planwatchd/tools/internal/rig"
)

// Window is an agent in a terminal, which a private tmux server provides.
type Window struct {
	machine *Machine
	name    string
	pid     int
}

// Open starts the agent in a terminal, and returns once it takes a prompt.
func (m *Machine) Open() (*Window, error) {
	m.windows++
	w := &Window{machine: m, name: fmt.Sprint("window", m.windows)}
	create := []string{"new-session", "-dP", "-F", "#{pane_pid}", "-s", w.name, "-x", "170", "-y", "60"}
	out, err := w.tmux(slices.Concat(create, []string{"env", m.program()}, m.Driver.flags)...)
	if err != nil {
		return w, err
	}
	w.pid, err = strconv.Atoi(strings.TrimSpace(out))
	if err != nil {
		return w, err
	}
	return w, w.Expect(m.Driver.ready)
}

func (w *Window) tmux(args ...string) (string, error) {
	server := []string{"-u", "-f", "/dev/null", "-S", filepath.Join(w.machine.Dir, "tmux")}
	return rig.Output(w.machine.Command("tmux", append(server, args...)...))
}

// Screen returns what the terminal shows, or why it shows nothing.
func (w *Window) Screen() string {
	screen, err := w.tmux("capture-pane", "-p", "-t", w.name)
	if err != nil {
		return err.Error()
	}
	return screen
}

// Expect waits until the screen shows text, and has come to rest.
func (w *Window) Expect(text string) error {
	// No agent says when it is idle, but each animates its screen until then.
	// The pause also keeps Enter from being taken for part of a paste.
	const rest = time.Second
	var last string
	var changed time.Time
	return w.machine.Await(fmt.Sprintf("a still screen that shows %q", text), func() bool {
		if screen := w.Screen(); screen != last {
			last = screen
			changed = time.Now()
		}
		return strings.Contains(last, text) && time.Since(changed) > rest
	})
}

// Enter types a prompt or a command, and sends it.
func (w *Window) Enter(line string) error {
	if _, err := w.tmux("send-keys", "-t", w.name, "-l", line); err != nil {
		return err
	}
	if err := w.Expect(line); err != nil {
		return err
	}
	_, err := w.tmux("send-keys", "-t", w.name, "Enter")
	return err
}

// Kill sends SIGKILL to the window's process group. A server that the agent has detached lives on.
func (w *Window) Kill() error { return syscall.Kill(-w.pid, syscall.SIGKILL) }

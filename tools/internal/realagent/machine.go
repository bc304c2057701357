package realagent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/rig"
)

// Programs are the paths of what a machine has installed.
type Programs struct {
	Agent, Node, Planwatchd string
	// Toolchains are the folders of Go, npm and cargo, as far as the host has them.
	Toolchains []string
	// GoCache is shared by all machines, since filling one takes long.
	GoCache string
}

// Machine is an imaginary user's computer: a home, a git project, one agent and planwatchd.
// Every command there finds the agent on its path, set up to talk to Model.
type Machine struct {
	Driver  Driver
	Model   *mockmodel.Server
	Dir     string
	Home    string
	Project string
	State   string // planwatchd's

	ctx     context.Context // ends every process
	env     []string
	windows int
}

// NewMachine fills the folder dir. It must be called in a process that Isolated started,
// whose end is also that of the mock and of whatever the agent leaves running.
func NewMachine(ctx context.Context, dir string, d Driver, programs Programs) (*Machine, error) {
	if err := checkIsolated(); err != nil {
		return nil, err
	}
	m := &Machine{Driver: d, Model: mockmodel.Start(), Dir: dir, ctx: ctx}
	m.Home = filepath.Join(dir, "home")
	m.Project = filepath.Join(dir, "project")
	m.State = filepath.Join(m.Home, "state")
	tmp := filepath.Join(dir, "tmp")
	path := "PATH=" + strings.Join(slices.Concat([]string{m.bin("")}, programs.Toolchains, []string{"/usr/bin:/bin"}), ":")
	m.env = []string{
		path, "HOME=" + m.Home, "PLANWATCHD_HOME=" + m.State, "TMPDIR=" + tmp, "XDG_RUNTIME_DIR=" + tmp,
		"SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm-256color", "GIT_CONFIG_NOSYSTEM=1",
		"GOCACHE=" + programs.GoCache,
	}
	err := errors.Join(
		os.MkdirAll(m.bin(""), 0o700),
		os.Mkdir(m.Project, 0o700),
		os.Mkdir(tmp, 0o700),
		m.Add(d, programs.Agent),
		os.Symlink(programs.Node, m.bin("node")),
		copyProgram(programs.Planwatchd, m.bin("planwatchd")),
		rig.WriteFile(filepath.Join(m.Home, ".profile"), "export "+path+"\n"),
		m.Configure(""),
	)
	if err != nil {
		return nil, err
	}
	_, err = m.Shell("git init -q -b main && " +
		"git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m Start")
	return m, err
}

// Add puts an agent on the path, set up to talk to Model.
func (m *Machine) Add(d Driver, program string) error {
	tmp := filepath.Join(m.Dir, "tmp")
	fill := strings.NewReplacer("$URL", m.Model.URL(), "$KEY", dummyKey, "$PROJECT", m.Project, "$TMP", tmp)
	for _, variable := range d.env {
		m.env = append(m.env, fill.Replace(variable))
	}
	err := os.Symlink(program, m.bin(string(d.Name)))
	for name, content := range d.files {
		err = errors.Join(err, rig.WriteFile(filepath.Join(m.Home, name), fill.Replace(content)))
	}
	return err
}

func copyProgram(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o700)
}

func (m *Machine) bin(name string) string { return filepath.Join(m.Dir, "bin", name) }

func (m *Machine) program() string { return m.bin(string(m.Driver.Name)) }

// Configure replaces planwatchd's settings.
func (m *Machine) Configure(settings string) error {
	return rig.WriteFile(filepath.Join(m.State, "config.yaml"), "notify: false\n"+settings)
}

// Command makes a command that runs in the project, in a process group of its own.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.ctx, program, args...)
	cmd.Dir = m.Project
	cmd.Env = m.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd
}

// Shell runs a command line as the user, and returns all that it printed.
func (m *Machine) Shell(line string) (string, error) {
	return rig.Output(m.Command("/bin/sh", "-c", "exec 2>&1; "+line))
}

// Setup does what a user does: `planwatchd setup AGENT`, and then what that asks for.
func (m *Machine) Setup() error {
	if err := m.followSetup(""); err != nil || m.Driver.afterSetup == nil {
		return err
	}
	return m.Driver.afterSetup(m)
}

// RemoveSetup is Setup's opposite.
func (m *Machine) RemoveSetup() error { return m.followSetup("--remove") }

func (m *Machine) followSetup(flag string) error {
	out, err := m.Shell(fmt.Sprintf("planwatchd setup %s %s", m.Driver.Name, flag))
	printed := regexp.MustCompile(string(m.Driver.Name) + " mcp (add|remove) [^`\n]*").FindString(out)
	if err == nil && printed != "" {
		_, err = m.Shell(printed)
	}
	return err
}

// Serve starts the daemon on the project, and returns once it listens.
func (m *Machine) Serve() (*rig.Server, error) {
	return rig.Start(m.ctx, m.Command(m.bin("planwatchd"), "serve", "."), func() bool {
		_, err := os.Stat(filepath.Join(m.State, "planwatchd.sock"))
		return err == nil
	})
}

// DeletePlanwatchd deletes the binary, and leaves the agent's settings as they are.
func (m *Machine) DeletePlanwatchd() error { return os.Remove(m.bin("planwatchd")) }

// Await waits for a condition, for as long as a slow agent may need. what completes "waiting for".
func (m *Machine) Await(what string, done func() bool) error {
	return rig.Await(m.ctx, what, time.Minute, func() (bool, error) {
		if done() {
			return true, nil
		}
		return false, rig.Sleep(m.ctx, 100*time.Millisecond)
	})
}

package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/config"
)

// PlanFile is where a project keeps its AND/OR plan.
const PlanFile = ".and-or-plan.md"

// Sandbox is one imaginary user, with a home, state and projects of their own.
type Sandbox struct {
	Dir    string
	Paths  config.Paths
	binary string
	env    []string
}

// Sandbox calls work with a new sandbox. Afterwards it ends every process that
// was started there, and removes the files.
func (r Rig) Sandbox(work func(*Sandbox) error) (err error) {
	dir, err := os.MkdirTemp(r.dir, "")
	if err != nil {
		return err
	}
	s := &Sandbox{Dir: dir, binary: r.Binary}
	vars := map[string]string{
		"HOME":                dir,
		"TMPDIR":              dir,
		"PLANWATCHD_HOME":     filepath.Join(dir, "state"),
		"PATH":                os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM": "1",
	}
	for name, value := range vars {
		s.env = append(s.env, name+"="+value)
	}
	defer func() { err = errors.Join(err, s.endProcesses(), os.RemoveAll(dir)) }()
	s.Paths, err = config.Locate(func(name string) string { return vars[name] })
	if err != nil {
		return err
	}
	if err := s.Configure(""); err != nil {
		return err
	}
	return work(s)
}

// Configure replaces config.yaml atomically, so that a daemon never reads half of it.
func (s *Sandbox) Configure(settings string) error {
	draft := filepath.Join(s.Dir, "config.draft")
	if err := errors.Join(WriteFile(draft, "notify: false\n"+settings), os.MkdirAll(s.Paths.State, 0o700)); err != nil {
		return err
	}
	return os.Rename(draft, s.Paths.Config)
}

// Project makes a project folder with an AND/OR plan, and returns its path.
func (s *Sandbox) Project(name, plan string) (root string, err error) {
	root = filepath.Join(s.Dir, "projects", name)
	return root, WriteFile(filepath.Join(root, PlanFile), plan)
}

// Command makes a command that runs in dir with the sandbox's environment.
func (s *Sandbox) Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := groupCommand(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = slices.Clone(s.env)
	return cmd
}

// Planwatchd is Command for the binary under test.
func (s *Sandbox) Planwatchd(ctx context.Context, dir string, args ...string) *exec.Cmd {
	return s.Command(ctx, dir, s.binary, args...)
}

// Query runs planwatchd with --json and decodes its answer.
func Query[T any](ctx context.Context, s *Sandbox, dir string, args ...string) (answer T, err error) {
	out, err := Output(s.Planwatchd(ctx, dir, append(args, "--json")...))
	if err == nil {
		err = json.Unmarshal([]byte(out), &answer)
	}
	return answer, err
}

// Processes lists what was started in the sandbox and still lives. They are
// known by their environment, since runs and commands leave our process tree.
func (s *Sandbox) Processes() (living []proc.Process, err error) {
	pids, err := pidsWith("PLANWATCHD_HOME=" + s.Paths.State)
	for _, pid := range pids {
		if p, ok := proc.Find(pid); ok {
			living = append(living, p)
		}
	}
	return living, err
}

func (s *Sandbox) endProcesses() error {
	// One empty look is not proof: a process shows no environment in mid-exec.
	const looks = 3
	empty := 0
	what := fmt.Sprint("the processes in ", s.Dir, " to end")
	return Await(context.Background(), what, 10*time.Second, func() (bool, error) {
		living, err := s.Processes()
		empty++
		for _, p := range living {
			empty = 0
			_ = syscall.Kill(p.PID, syscall.SIGKILL) // the next look shows whether it worked
		}
		return empty == looks, err
	})
}

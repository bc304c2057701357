package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/work/confine"
)

// Conversation is one prompt for one agent.
type Conversation struct {
	Program headless.Program
	Role    headless.Role
	Request headless.Request
	// Step is the action's id.
	Prompt, Step string
	Attempt      int
	Timeout      time.Duration
	// OnSpend, if set, is told what the turn has used so far, each time that grows.
	OnSpend func(headless.Spend)
	// Confinement is nil unless the whole program runs in our sandbox.
	Confinement *confine.Rules
	// SandboxDoubt is why the program's own sandbox may not start, or nil.
	SandboxDoubt error
}

// converse gives an agent one turn. It returns once all that the agent started has ended.
func (sh *shell) converse(ctx context.Context, job Job, c Conversation) (turn headless.Turn) {
	sh.track(ctx, job, c.Timeout, func(limited context.Context, onLine func(string)) (Exit, bool) {
		limited, stop := context.WithCancel(limited)
		defer stop()
		heard := newListener(job, c.Program, sh.log, onLine, stop)
		heard.onSpend = c.OnSpend
		heard.reader.StopAt(c.Request.BudgetUSD)
		heard.reader.DoubtSandbox(c.SandboxDoubt)
		exit, err := sh.spawnAgent(limited, c, heard)
		if exit.CutOff && ctx.Err() == nil {
			exit.CutOff = false
			exit.TimedOut = true
		}
		var tail []string
		turn, tail = heard.finish(exit)
		if err != nil {
			turn = c.Program.StartFailure(text.Escape(err.Error()))
		}
		return Exit{Tail: tail, Failure: turn.Problem}, turn.Ending == headless.CutOff || turn.Ending == headless.TimedOut
	})
	return turn
}

// spawnAgent runs the program to its end. CutOff in the result says that ctx ended it.
func (sh *shell) spawnAgent(ctx context.Context, c Conversation, heard *listener) (headless.Exit, error) {
	if ctx.Err() != nil {
		return headless.Exit{CutOff: true}, nil
	}
	env := headless.Environment(sh.env, c.Role, c.Step, c.Attempt)
	launch, remove, err := writeFiles(c, env)
	defer remove()
	if err != nil {
		return headless.Exit{}, fmt.Errorf("cannot write its settings: %w", err)
	}
	env = withVariables(env, launch.Variables)
	command, err := execCommand(launch.Line, SearchPath(env))
	if err != nil {
		return headless.Exit{}, err
	}
	ours, theirs, err := openPipes()
	if err != nil {
		return headless.Exit{}, err
	}
	defer closeAll(ours)
	child, err := launcherOf(c.Confinement).StartShell("/bin/sh", command, sh.dir, env, theirs)
	closeAll(theirs)
	if err != nil {
		return headless.Exit{}, err
	}
	sh.setGroups(append(sh.groups, child.ID))
	var copying sync.WaitGroup
	copying.Go(func() {
		_, _ = io.WriteString(ours[0], c.Program.AsText(c.Prompt)) // a program need not read it
		ours[0].Close()
	})
	copying.Go(func() { drain(ours[1], heard.stdout) })
	copying.Go(func() { drain(ours[2], heard.stderr) })
	child.Begin()

	ended := make(chan struct{})
	exited := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		defer close(ended)
		heard.stopping()
		if c.Program.ReportsCost() {
			interrupt(child.ID.PID, exited)
		}
		proc.EndGroup(child.ID, runs.Grace)
	})
	state, err := child.Wait()
	close(exited)
	stopped := !disarm()
	if stopped {
		<-ended
	}
	sh.endSession(child.ID)
	for _, pipe := range ours {
		_ = pipe.SetDeadline(time.Now().Add(pipePatience))
	}
	copying.Wait()
	if err != nil {
		return headless.Exit{}, err
	}
	return headless.Exit{Code: state.ExitCode(), Description: state.String(), CutOff: stopped}, nil
}

// interrupt gives a program a moment to report its cost, which it does after SIGINT but not after SIGTERM.
func interrupt(leader int, exited <-chan struct{}) {
	_ = syscall.Kill(-leader, syscall.SIGINT) // it may have just ended
	select {
	case <-exited:
	case <-time.After(3 * time.Second):
	}
}

// pipePatience is how long we go on reading a pipe that some process beyond our reach still holds.
const pipePatience = 2 * time.Second

// execCommand returns the shell command that becomes the program. searchPath has only absolute folders.
func execCommand(line []string, searchPath string) (string, error) {
	if len(line) == 0 {
		return "", errors.New("its command is empty")
	}
	path, err := findProgram(line[0], searchPath)
	if err != nil {
		return "", err
	}
	words := []string{"exec"}
	for _, word := range append([]string{path}, line[1:]...) {
		words = append(words, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(words, " "), nil
}

// FindPrograms fails if an agent that the terms name cannot be started with an environment.
func FindPrograms(terms approval.AgentTerms, env []string) error {
	for _, program := range terms.Programs() {
		searchPath := SearchPath(headless.Environment(env, headless.Work, "", 0))
		if _, err := execCommand(program.Command, searchPath); err != nil {
			turn := program.StartFailure(text.Escape(err.Error()))
			return fault.New(fault.NotApproved, "%s. Nothing was approved or run", turn.Problem).WithHint("%s", turn.Fix)
		}
	}
	return nil
}

func findProgram(name, searchPath string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	if strings.Contains(name, "/") {
		return "", fmt.Errorf("%s is a relative path", name)
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no %s on PATH", name)
}

// openPipes returns both ends of a program's input, output and errors.
func openPipes() (ours, theirs [3]*os.File, err error) {
	theirs[0], ours[0], err = os.Pipe()
	for i := 1; i < len(ours) && err == nil; i++ {
		ours[i], theirs[i], err = os.Pipe()
	}
	if err != nil {
		closeAll(ours)
		closeAll(theirs)
	}
	return ours, theirs, err
}

func closeAll(files [3]*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func drain(pipe *os.File, take func([]byte)) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := pipe.Read(buffer)
		take(buffer[:n])
		if err != nil {
			return
		}
	}
}

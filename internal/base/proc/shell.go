package proc

import (
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/base/proc/procid"
)

// awaitGate makes the shell wait for a variable on descriptor 3, and exit if that closes first.
// It shares the command's first line, so that the shell's messages give the right line numbers.
const awaitGate = `read -r PLANWATCHD_JOB <&3 || exit; export "$PLANWATCHD_JOB"; exec 3<&-; `

// Shell is a `sh -c` or `bash -c` that leads a session of its own, without a terminal. Its command waits for Begin,
// and never runs if this process dies first. The caller can therefore record the session's ID before the command
// starts any process.
type Shell struct {
	ID      procid.ID
	process *os.Process
	gate    *os.File
}

// Launcher is a program that becomes the one whose path and arguments follow its own, such as a sandbox's.
// Args begins with its name. The zero value is none.
type Launcher struct {
	Path string
	Args []string
}

// StartShell starts the shell at path for a command, through the launcher. files are its input, output and errors.
func (l Launcher) StartShell(path, command, dir string, env []string, files [3]*os.File) (*Shell, error) {
	line := []string{filepath.Base(path), "-c", awaitGate + command}
	if l.Path != "" {
		line = slices.Concat(l.Args, []string{path}, line[1:])
		path = l.Path
	}
	r, gate, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	process, err := os.StartProcess(path, line, &os.ProcAttr{
		Dir: dir, Env: env, Files: append(files[:], r),
		Sys: ownSession(),
	})
	if err != nil {
		gate.Close()
		return nil, err
	}
	return &Shell{ID: Identify(process.Pid), process: process, gate: gate}, nil
}

// Begin lets the command run.
func (s *Shell) Begin() {
	setMark(s.ID)
	_, _ = s.gate.WriteString(strayVariable(s.ID) + "\n") // a shell that has gone, as at a syntax error, shows in Wait
	s.gate.Close()
}

// Cancel ends a shell that has not begun, in place of Begin and Wait. Its command never runs.
func (s *Shell) Cancel() {
	s.gate.Close()
	_ = s.process.Kill()    // a start-up file could keep it from reaching the gate
	_, _ = s.process.Wait() // there is nothing to report
}

// Wait waits for the shell itself, and not for the rest of its session.
func (s *Shell) Wait() (*os.ProcessState, error) { return s.process.Wait() }

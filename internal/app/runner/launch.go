package runner

import (
	"os"
	"sync"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/shell/script"
)

// launch is a shell that is being started for a program. The program does not run until the shell is told to begin.
type launch struct {
	program script.Program
	// wait returns the shell once it has started.
	wait func() (launched, error)
}

// launched is a shell that waits to begin, and the pipe that has its output.
type launched struct {
	child  *proc.Shell
	output *os.File
}

// prepare starts the shell for a job that is likely to be next. Starting one takes about
// as long as making the job's start durable, so a run does both at the same time.
func (sh *shell) prepare(job Job) {
	sh.dismissPrepared()
	program := job.program()
	start := sync.OnceValues(func() (launched, error) { return sh.start(program) })
	sh.prepared = &launch{program: program, wait: start}
	sh.background.Go(func() { _, _ = start() }) // whoever waits for it gets the result
}

// take returns a shell that waits to begin the program: the prepared one if that fits, or else a new one.
func (sh *shell) take(program script.Program) (launched, error) {
	if prepared := sh.prepared; prepared != nil && prepared.program == program && sh.confinement == nil {
		sh.prepared = nil
		return prepared.wait()
	}
	sh.dismissPrepared()
	return sh.start(program)
}

// dismissPrepared ends the prepared shell, if there is one. Its program never runs.
func (sh *shell) dismissPrepared() {
	if sh.prepared == nil {
		return
	}
	if l, err := sh.prepared.wait(); err == nil {
		l.child.Cancel()
		l.output.Close()
	}
	sh.prepared = nil
}

func (sh *shell) start(program script.Program) (launched, error) {
	path, err := sh.locate(program.Shell)
	if err != nil {
		return launched{}, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return launched{}, err
	}
	defer w.Close()
	child, err := launcherOf(sh.confinement).StartShell(path, program.Text, sh.dir, sh.env, [3]*os.File{sh.null, w, w})
	if err != nil {
		r.Close()
		return launched{}, err
	}
	return launched{child: child, output: r}, nil
}

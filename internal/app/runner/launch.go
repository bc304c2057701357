package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/shell/script"
)

// setting is all that a shell is started with.
type setting struct {
	program  script.Program
	dir      string
	folder   os.FileInfo // what was at dir, or nil
	env      []string
	launcher proc.Launcher
}

func (sh *shell) settingOf(job Job) setting {
	folder, _ := os.Stat(sh.dir) // starting the shell will show the error
	return setting{job.program(), sh.dir, folder, sh.env, launcherOf(sh.confinement)}
}

func (s setting) equal(other setting) bool {
	return s.program == other.program && s.dir == other.dir && os.SameFile(s.folder, other.folder) &&
		slices.Equal(s.env, other.env) && slices.Equal(s.launcher.Args, other.launcher.Args)
}

// launch is a shell that is being started for a program. The program does not run until the shell is told to begin.
type launch struct {
	setting setting
	// wait returns the shell once it has started.
	wait func() (launched, error)
}

// launched is a shell that waits to begin, and the pipe that has its output.
type launched struct {
	child  *proc.Shell
	output *os.File
}

// prepare starts the shell for a job that is likely to be next. Starting one, above all in a sandbox, takes about as
// long as making the job's start durable or running a quick check, so a run does both at the same time.
func (sh *shell) prepare(job Job) {
	sh.dismissPrepared()
	s := sh.settingOf(job)
	start := sync.OnceValues(func() (launched, error) { return s.start(sh.null) })
	sh.prepared = &launch{setting: s, wait: start}
	sh.background.Go(func() { _, _ = start() }) // whoever waits for it gets the result
}

// take returns a shell that waits to begin the job: the prepared one if that fits, or else a new one.
func (sh *shell) take(job Job) (launched, error) {
	s := sh.settingOf(job)
	if prepared := sh.prepared; prepared != nil && prepared.setting.equal(s) {
		if l, err := prepared.wait(); err == nil { // what kept it from starting may be over
			sh.prepared = nil
			return l, nil
		}
	}
	sh.dismissPrepared()
	return s.start(sh.null)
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

func (s setting) start(input *os.File) (launched, error) {
	path, err := s.shellPath()
	if err != nil {
		return launched{}, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return launched{}, err
	}
	defer w.Close()
	child, err := s.launcher.StartShell(path, s.program.Text, s.dir, s.env, [3]*os.File{input, w, w})
	if err != nil {
		r.Close()
		return launched{}, err
	}
	return launched{child: child, output: r}, nil
}

// shellPath looks for bash on the run's own PATH.
func (s setting) shellPath() (string, error) {
	name := s.program.Shell
	if name == script.Sh {
		return "/bin/sh", nil
	}
	for _, dir := range filepath.SplitList(SearchPath(s.env)) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(s.dir, dir)
		}
		if path, err := exec.LookPath(filepath.Join(dir, string(name))); err == nil {
			return path, nil
		}
	}
	return "", missingShellError(name)
}

// missingShellError names a shell that is not installed.
type missingShellError script.Shell

func (e missingShellError) Error() string {
	return "the command needs " + string(e) + ", and there is none on PATH"
}

package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/base/text"
	"planwatchd/internal/work/confine"
)

// shell runs the commands of one run, or one check, one at a time.
type shell struct {
	dir         string
	env         []string
	observer    Observer      // may be nil
	activity    *activityNote // nil unless the run has an agent
	log         *runLog
	notes       *groupNotes
	noteGroups  func([]procid.ID)
	null        *os.File
	groups      []procid.ID // of one action's commands, since a Run: may leave a server for its Verify:
	prepared    *launch     // nil unless a shell has been started ahead of its job
	background  sync.WaitGroup
	heldPipes   []*os.File     // pipes that a background process still holds
	confinement *confine.Rules // nil unless its jobs are confined
}

func openShell(dir, log string, env []string, observer Observer, noteGroups func([]procid.ID)) (sh *shell, err error) {
	env = slices.DeleteFunc(slices.Clone(env), func(v string) bool { return strings.HasPrefix(v, "PWD=") })
	env = append(env, "PWD="+dir)
	notes := &groupNotes{byLane: map[int][]procid.ID{}, write: noteGroups}
	sh = &shell{dir: dir, env: env, observer: observer, notes: notes, noteGroups: notes.of(0)}
	sh.log, err = openLog(log, slices.Concat(env, dotenv(dir)))
	if err != nil {
		return nil, err
	}
	sh.null, err = os.Open(os.DevNull)
	if err != nil {
		sh.close()
		return nil, err
	}
	return sh, nil
}

func (sh *shell) say(message string) {
	sh.log.note(message)
	if sh.observer != nil {
		sh.observer.Say(message)
	}
}

// track reports a job to the log and the observer, and has work do it within a timeout. onLine may be nil.
// work says whether its context ended it, and then the failure is the timeout or the cancellation.
func (sh *shell) track(
	ctx context.Context, job Job, timeout time.Duration,
	work func(ctx context.Context, onLine func(string)) (exit Exit, stopped bool),
) Exit {
	sh.log.begin(job)
	var onLine func(string)
	if sh.observer != nil {
		onLine = func(line string) { sh.observer.Output(job.Lane, line) }
		sh.observer.Begin(job)
	}
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	exit, stopped := work(limited, onLine)
	exit.Took = time.Since(began)
	switch {
	case stopped && ctx.Err() != nil:
		exit.Failure = "cancelled"
		exit.Cancelled = true
	case stopped:
		exit.Failure = "timed out after " + timeout.String()
	}
	sh.log.end(job, exit)
	if sh.observer != nil {
		sh.observer.End(job, exit)
	}
	return exit
}

// run runs a job's command.
func (sh *shell) run(ctx context.Context, job Job, timeout time.Duration) Exit {
	return sh.track(ctx, job, timeout, func(limited context.Context, onLine func(string)) (Exit, bool) {
		out := sh.log.newOutput(job, onLine)
		stopped, err := sh.spawn(limited, job, out)
		tail, why := out.finish(stopped || err != nil)
		exit := Exit{Tail: tail, Signs: out.signs(sh.dir, err)}
		if err != nil {
			exit.Failure = strings.TrimSuffix(err.Error()+": "+why, ": ")
			exit.Refused = sh.refusal(out.refused())
		}
		return exit, stopped
	})
}

// spawn returns once the command has exited and, unless it succeeded, all that
// the action started has too. stopped says that ctx ended it.
func (sh *shell) spawn(ctx context.Context, job Job, out *commandOutput) (stopped bool, err error) {
	l, err := sh.take(job)
	if err != nil {
		return false, err
	}
	child := l.child
	r := l.output
	sh.setGroups(append(sh.groups, child.ID))
	child.Begin()
	if job.LikelyNext != nil {
		sh.prepare(*job.LikelyNext)
	}
	copied := make(chan struct{})
	ended := make(chan struct{})
	sh.background.Go(func() {
		defer close(copied)
		var buffer [4 << 10]byte
		_, _ = io.CopyBuffer(out, struct{ io.Reader }{r}, buffer[:])
	})
	disarm := context.AfterFunc(ctx, func() {
		defer close(ended)
		proc.EndGroup(child.ID, runs.Grace)
	})
	state, err := child.Wait()
	stopped = !disarm()
	if stopped {
		<-ended
	}
	if err == nil && !state.Success() {
		err = &exec.ExitError{ProcessState: state}
	}
	linger := 100 * time.Millisecond // a server may hold the pipe for good
	if err != nil || stopped {
		sh.endGroups()
		linger = runs.Grace // the end of the output is on its way, and gives the reason
	}
	if awaitOutput(copied, out, linger) {
		r.Close()
	} else {
		sh.heldPipes = append(sh.heldPipes, r)
	}
	return stopped, err
}

// awaitOutput reports whether the output has ended within linger. It waits on while a slow terminal
// holds up the copying, since a test runner's last lines say whether any test ran.
func awaitOutput(copied <-chan struct{}, out *commandOutput, linger time.Duration) bool {
	for waited := linger; ; waited += linger {
		select {
		case <-copied:
			return true
		case <-time.After(linger):
		}
		if waited >= runs.Grace || !out.busy.Load() {
			return false
		}
	}
}

// endSession ends all that a command started, and names what it could not end.
func (sh *shell) endSession(leader procid.ID) {
	if !proc.EndGroup(leader, runs.Grace) {
		return
	}
	for _, p := range proc.Members(leader) {
		sh.say(fmt.Sprintf("warning: could not end %s (pid %d), which the command started", text.Escape(p.Name), p.PID))
	}
}

func (sh *shell) endGroups() {
	for _, leader := range sh.groups {
		sh.endSession(leader)
	}
	sh.releaseGroups()
}

// releaseGroups leaves running whatever the action's commands have left.
func (sh *shell) releaseGroups() { sh.setGroups(nil) }

func (sh *shell) setGroups(leaders []procid.ID) {
	sh.groups = leaders
	sh.noteGroups(leaders)
}

// close ends the copying. A server that an action left running would die of
// SIGPIPE once we are gone, so a cat drains its pipe from here on.
func (sh *shell) close() {
	sh.dismissPrepared()
	for _, r := range sh.heldPipes {
		_ = r.SetReadDeadline(time.Now())
	}
	sh.background.Wait()
	for _, r := range sh.heldPipes {
		drain := exec.Command("/bin/cat")
		drain.Stdin = r
		drain.Dir = "/"
		drain.Env = []string{}
		drain.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if drain.Start() == nil {
			_ = drain.Process.Release()
		}
		r.Close()
	}
	sh.null.Close()
	sh.log.close()
}

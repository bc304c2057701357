package runner

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"syscall"

	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
)

// WatchdogCommand is the hidden command that calls Watchdog.
const WatchdogCommand = "watch-check"

// A watchdog is a second process of ours, which ends a check if the first is killed.
// A run needs none, since whoever finds it dead does that.
type watchdog struct {
	process *exec.Cmd
	notes   io.WriteCloser
}

func startWatchdog() (*watchdog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(self, WatchdogCommand)
	process.Dir = "/"
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // our whole group may be killed at once
	notes, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{process, notes}, process.Start()
}

func (w *watchdog) noteGroups(leaders []procid.ID) {
	_ = json.NewEncoder(w.notes).Encode(leaders) // if it has gone, the check still ends with its timeout or Ctrl-C
}

func (w *watchdog) dismiss() {
	w.notes.Close()
	_ = w.process.Wait() // it has nothing to report
}

// Watchdog reads lists of sessions until their writer goes away, and then ends those of the last list.
func Watchdog(notes io.Reader) {
	var leaders []procid.ID
	for decoder := json.NewDecoder(notes); ; {
		var next []procid.ID
		if decoder.Decode(&next) != nil {
			break
		}
		leaders = next
	}
	for _, leader := range leaders {
		proc.EndGroup(leader, runs.Grace)
	}
}

package store

import (
	"encoding/json"
	"os"

	"planwatchd/internal/rules/run"
)

// activityExt ends the name of the file that says what a run is doing.
const activityExt = ".now"

// SetActivity replaces the note of what a run is doing. It is not synced, since it means nothing after a crash.
func (s Store) SetActivity(id int, a run.Activity) error {
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return replace(s.logFile(id, activityExt), data)
}

// ClearActivity removes the note.
func (s Store) ClearActivity(id int) {
	_ = os.Remove(s.logFile(id, activityExt)) // one that stays is not read once its run has ended
}

// Activity returns what a run has last noted, or nil.
func (s Store) Activity(id int) *run.Activity {
	var a run.Activity
	data, err := os.ReadFile(s.logFile(id, activityExt))
	if err != nil || json.Unmarshal(data, &a) != nil {
		return nil
	}
	return &a
}

package store

import (
	"encoding/json"
	"os"

	"planwatchd/internal/rules/run"
)

// activityExt ends the name of the file that says what a run is doing.
const activityExt = ".now"

// SetActivities replaces the note of what a run is doing. It is not synced, since it means nothing after a crash.
func (s Store) SetActivities(id int, all []run.Activity) error {
	data, err := json.Marshal(all)
	if err != nil {
		return err
	}
	return replace(s.logFile(id, activityExt), data)
}

// ClearActivity removes the note.
func (s Store) ClearActivity(id int) {
	_ = os.Remove(s.logFile(id, activityExt)) // one that stays is not read once its run has ended
}

// Activities returns what a run has last noted.
func (s Store) Activities(id int) (all []run.Activity) {
	data, err := os.ReadFile(s.logFile(id, activityExt))
	if err != nil || json.Unmarshal(data, &all) != nil {
		return nil
	}
	return all
}

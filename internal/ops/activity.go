package ops

import "planwatchd/internal/rules/run"

// NoteActivity tells other processes what the run is doing. nil says that it is between two jobs.
func (x *Execution) NoteActivity(a *run.Activity) {
	if a == nil {
		x.ops.store.ClearActivity(x.Run.ID)
		return
	}
	_ = x.ops.store.SetActivity(x.Run.ID, *a) // without the note, `top` only shows less
}

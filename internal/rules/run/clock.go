package run

import "time"

// NoteSubmitted stamps a new run, given the stored runs of its root. uptime is how long the machine has been up.
func (r *Record) NoteSubmitted(stored []*Record, now time.Time, uptime time.Duration) {
	r.Submitted = now
	r.SubmittedUptime = uptime
	r.Sequence = 1
	for _, old := range stored {
		r.Sequence = max(r.Sequence, old.Sequence+1)
	}
}

// IsLaterThan reports whether a run was submitted after another of its root.
func (r *Record) IsLaterThan(other *Record) bool { return r.Sequence > other.Sequence }

// FollowClock works out how far the clock has stepped since the run was submitted.
// A run never outlives a restart of the machine without being submitted again.
func (r *Record) FollowClock(now time.Time, uptime time.Duration) {
	if r.SubmittedUptime > 0 && uptime >= r.SubmittedUptime {
		r.stepped = now.Round(0).Sub(r.Submitted) - (uptime - r.SubmittedUptime)
	}
}

// Began returns when the run was submitted, by the clock as it was last followed.
func (r *Record) Began() time.Time { return r.Submitted.Round(0).Add(r.stepped) }

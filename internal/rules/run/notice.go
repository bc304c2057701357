package run

import "time"

// NoteNotice reports whether a person is to hear from the daemon that the run needs someone or, if it
// has an agent, that it has ended. It remembers that they have. A person at the run's terminal hears
// only of failures, and only in a root that is watched. watchedSince is zero for any other.
func (r *Record) NoteNotice(watchedSince time.Time) bool {
	hasAgent := r.Agent != ""
	failed := r.State == Failed && (hasAgent || !r.PlanFailed)
	isNews := failed || r.State.NeedsSomeone() || hasAgent && !r.State.InFlight()
	if r.Foreground {
		isWatched := !watchedSince.IsZero() && r.Updated.After(watchedSince)
		isNews = failed && isWatched || hasAgent && r.State == Interrupted
	}
	news := string(r.State) + " " + r.Node
	if !isNews || r.Notified == news {
		return false
	}
	r.Notified = news
	return true
}

// SendsOwnNotice reports whether the run's own process gives its ending to on_notice, so that the daemon must not.
func (r *Record) SendsOwnNotice() bool {
	return r.Foreground && r.Agent != "" && r.State != Interrupted
}

// ReportsFailure reports whether the run's notice tells, or is about to tell, that its plan has failed.
// saved is when the failed plan was last written.
func (r *Record) ReportsFailure(saved time.Time) bool {
	return r.Agent != "" && (r.IsIdle() || r.PlanFailed && !r.Updated.Before(saved))
}

package ledger

import "time"

// FollowClock restarts the timers that began in the future, as they have once the clock
// steps back. Each would otherwise run late by the whole step.
func (l *Ledger) FollowClock(now time.Time) {
	const tolerance = time.Second
	restart := func(began *time.Time) {
		if began.After(now.Add(tolerance)) {
			*began = now
		}
	}
	restart(&l.AddedAt)
	restart(&l.WatchedSince)
	for _, record := range l.Plans {
		restart(&record.ChangedAt)
		restart(&record.GoneAt)
	}
}

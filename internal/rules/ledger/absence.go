package ledger

import "time"

// ForgetAfter is how long a root may be missing before its state is deleted.
const ForgetAfter = 30 * 24 * time.Hour

// ForgetAfterInWords is the same, for a message.
const ForgetAfterInWords = "30 days"

// Uptime is a reading of the clock that counts from the machine's start, sleep included. Nobody can set that clock.
type Uptime struct {
	Boot    string        `json:"boot"`
	Elapsed time.Duration `json:"elapsed"`
}

// Absence is how long a root has been missing at least. The time of day
// plays no part, since it can step, so time with the machine off is not counted.
type Absence struct {
	Lasted   time.Duration `json:"lasted"`
	LastSeen Uptime        `json:"last_seen"`
}

// StillMissing returns the absence after another look at now. The zero Absence begins one.
func (a Absence) StillMissing(now Uptime) Absence {
	switch {
	case a == Absence{}:
	case now.Boot == a.LastSeen.Boot:
		a.Lasted += max(0, now.Elapsed-a.LastSeen.Elapsed)
	default:
		a.Lasted += now.Elapsed
	}
	a.LastSeen = now
	return a
}

// IsFinal reports whether the root is to be forgotten.
func (a Absence) IsFinal() bool { return a.Lasted >= ForgetAfter }

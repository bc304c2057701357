package watch

import "time"

// A debouncer holds the keys that have changed and are yet to be reported.
type debouncer map[string]burst

// A burst is a series of changes with no quiet between them.
type burst struct{ first, last time.Time }

func (b burst) due() time.Time {
	return earliest(b.last.Add(Debounce), b.first.Add(maxDelay))
}

// markChanged records a change, and reports whether it began a burst.
func (d debouncer) markChanged(key string, now time.Time) bool {
	b, ongoing := d[key]
	if !ongoing {
		b.first = now
	}
	b.last = now
	d[key] = b
	return !ongoing
}

// takeDue removes the keys that are due, and says when the next will be, if ever.
func (d debouncer) takeDue(now time.Time) (keys []string, next time.Time) {
	for key, b := range d {
		if due := b.due(); due.After(now) {
			next = earliest(next, due)
		} else {
			keys = append(keys, key)
			delete(d, key)
		}
	}
	return keys, next
}

// earliest returns the earlier of two times, where zero means never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

package ledger

import (
	"slices"
	"time"

	"planwatchd/internal/plan"
)

// The caps on what is kept of a root's ended plans. The latest plan is within the caps on size, however large it is.
const (
	maxEnded         = 1000
	maxEndedBytes    = 128 << 20 // without snapshots
	maxSnapshotBytes = 2 << 30
	keepSnapshotsFor = 30 * 24 * time.Hour
	keepWorkFor      = 30 * 24 * time.Hour
)

// HasWorkExpired reports whether the work log of a plan that has been over since a time is to be deleted.
// No cap on size applies, since the log may have the only copy of a file that the plan's work replaced.
func HasWorkExpired(overSince, now time.Time) bool { return now.Sub(overSince) > keepWorkFor }

// Ending says how a plan came to have no record: it was archived, written over, or gone for long.
// Its state folder stays for a while, and is its own again if it comes back.
type Ending struct {
	Key  plan.Key       `json:"key"`
	Path string         `json:"path"` // where it last was in the project
	Last VersionSummary `json:"last"`
	Time time.Time      `json:"time"`
	// Archive is its path in the history, or "".
	Archive string `json:"archive,omitempty"`
	// Bytes and SnapshotBytes are the sizes of its state folder, without and of its snapshots.
	// Neither counts its work log.
	Bytes         int64 `json:"bytes,omitempty"`
	SnapshotBytes int64 `json:"snapshot_bytes,omitempty"`
}

// Endings are those of a root's plans, the latest first. A plan has one for each of its archives.
type Endings []Ending

// With returns the endings with one more. It takes the place of any that it outdates.
func (endings Endings) With(e Ending) Endings {
	isOutdated := func(old Ending) bool {
		if old.Archive == "" {
			return old.Key == e.Key
		}
		return old.Archive == e.Archive
	}
	return slices.Insert(slices.DeleteFunc(slices.Clone(endings), isOutdated), 0, e)
}

// Latest returns the latest ending of the plan with a key, or nil.
func (endings Endings) Latest(key plan.Key) *Ending {
	return endings.find(func(e Ending) bool { return e.Key == key })
}

// KeyOf returns the key of the plan with this ID that ended last, or "".
func (endings Endings) KeyOf(id string) plan.Key {
	if e := endings.find(func(e Ending) bool { return e.Last.ID == id }); e != nil {
		return e.Key
	}
	return ""
}

// OfArchive returns the ending of the plan in a file of the history, or nil. A file that was renamed
// is known by its content. The ID alone would not do: the same plan may have been begun again.
func (endings Endings) OfArchive(path, version string, p *plan.Plan) *Ending {
	if e := endings.find(func(e Ending) bool { return e.Archive == path && e.Last.ID == p.ID }); e != nil {
		return e
	}
	return endings.find(func(e Ending) bool { return e.Last.Version == version })
}

// IsOthersArchive reports whether the plan with an ID in a file of the history is known not to be the one with a key.
// A copy has the ID of its original.
func (endings Endings) IsOthersArchive(key plan.Key, path, id string) bool {
	return slices.ContainsFunc(endings,
		func(e Ending) bool { return e.Archive == path && e.Last.ID == id && e.Key != key })
}

// Unarchived returns the ending of a plan that was written over or deleted, and of which p is the last version
// or a later one. It is nil if there is none. A plan with less done has been begun again.
func (endings Endings) Unarchived(p *plan.Plan) *Ending {
	e := endings.find(func(e Ending) bool { return e.Last.ID == p.ID && !e.Last.Duplicate })
	if e == nil || e.Archive != "" || p.Outcomes() < e.Last.Outcomes {
		return nil
	}
	return e
}

func (endings Endings) find(matches func(Ending) bool) *Ending {
	if i := slices.IndexFunc(endings, matches); i >= 0 {
		return &endings[i]
	}
	return nil
}

// Expired is what is to be deleted from the state folders of ended plans.
type Expired struct{ Folders, Snapshots []plan.Key }

// Expire returns the endings that are within the caps, and what to delete. A plan that is back in l loses nothing.
func (endings Endings) Expire(l *Ledger, now time.Time) (kept Endings, expired Expired) {
	isKept := map[plan.Key]bool{}
	for _, record := range l.Plans {
		isKept[record.Key] = true
	}
	var bytes, snapshotBytes int64
	for i, e := range endings {
		if isKept[e.Key] {
			kept = append(kept, e)
			continue
		}
		bytes += e.Bytes
		snapshotBytes += e.SnapshotBytes
		if i > 0 && (i >= maxEnded || bytes > maxEndedBytes) {
			expired.Folders = append(expired.Folders, e.Key)
			continue
		}
		if e.SnapshotBytes > 0 && (now.Sub(e.Time) > keepSnapshotsFor || i > 0 && snapshotBytes > maxSnapshotBytes) {
			expired.Snapshots = append(expired.Snapshots, e.Key)
			e.SnapshotBytes = 0
		}
		isKept[e.Key] = true
		kept = append(kept, e)
	}
	return kept, expired
}

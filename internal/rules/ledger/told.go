package ledger

import (
	"slices"

	"planwatchd/internal/plan"
)

// Told is the action that a session was last told to work on. Ids are positions, so an edit can give its id to another.
type Told struct {
	Session string       `json:"session"`
	ID      string       `json:"id"`
	Action  plan.NodeKey `json:"action"`
}

// NoteTold remembers that a session has been told of an action. With nil it has been told of none.
func (r *Record) NoteTold(s Session, action *plan.Node) {
	const remembered = 8
	if s.ID == "" {
		return
	}
	others := slices.DeleteFunc(slices.Clone(r.Told), func(told Told) bool { return told.Session == s.ID })
	r.Told = append([]Told(nil), others[max(0, len(others)-remembered+1):]...)
	if action != nil {
		r.Told = append(r.Told, Told{s.ID, action.ID, action.Key})
	}
}

// Moved returns the action of p that a session was told of under this id, if it has another id now.
func (r *Record) Moved(s Session, p *plan.Plan, id string) *plan.Node {
	named := p.Find(id)
	for _, told := range r.Told {
		if told.Session != s.ID || named == nil || named.ID != told.ID {
			continue
		}
		if now := p.Node(told.Action); now != nil && now != named {
			return now
		}
	}
	return nil
}

// NoteArchived forgets a plan that has gone to the history, and remembers that its owner, if any, is without it.
func (l *Ledger) NoteArchived(path string, owner *Session) {
	const remembered = 16
	l.Forget(path)
	if owner != nil && !slices.Contains(l.ArchivedOwners, owner.ID) {
		l.ArchivedOwners = slices.Concat(l.ArchivedOwners[max(0, len(l.ArchivedOwners)-remembered+1):], []string{owner.ID})
	}
}

// PopArchivedOwner reports whether a session's plan has been archived, and forgets that.
func (l *Ledger) PopArchivedOwner(s Session) bool {
	i := slices.Index(l.ArchivedOwners, s.ID)
	if i >= 0 {
		l.ArchivedOwners = slices.Concat(l.ArchivedOwners[:i], l.ArchivedOwners[i+1:])
	}
	return i >= 0
}

package project

import (
	"sync"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
)

// Requester is whoever gave one command or sent one request. It decides which plan that
// means, and how hints must name it. It is for one goroutine.
type Requester struct {
	// Caller is called only when it is needed, since it reads the process table.
	Caller func() ledger.Caller
	// Dir is the folder of the shell that will follow our hints, and DirRoot its root.
	// Both are "" if there is no such shell.
	Dir, DirRoot string
	// Getenv reads the environment of that shell. It is nil if there is none.
	Getenv func(string) string

	found     *planfiles.File
	foundRoot string
}

// Found returns the plan that Find last found for the requester, and its root. The plan is nil if there is none.
func (a *Requester) Found() (root string, f *planfiles.File) { return a.foundRoot, a.found }

func (p *Project) noteFound(f *planfiles.File) {
	if p.Requester != nil && f != nil {
		p.Requester.found = f
		p.Requester.foundRoot = p.Files.Root
	}
}

// Session returns the requester's session. It is the zero one for a person at a shell, and where nobody has asked.
func (tx *ReadTx) Session() ledger.Session {
	if tx.Project.Requester == nil {
		return ledger.Session{}
	}
	return tx.Ledger.SessionOf(tx.Project.Requester.Caller())
}

// NoteTurn records that the requester's session is at work, for an agent that has no hook at a prompt.
func (tx *ReadTx) NoteTurn() {
	if notes := tx.Project.store.Session(tx.Session().ID); !notes.Turn().Begun {
		notes.SetTurn(true)
	}
}

// PopPlanSwitch reports whether a command that names no plan has found another live session's, because the
// requester's own was archived. It is true only once, so repeating the command goes through.
func (tx *ReadTx) PopPlanSwitch(record *ledger.Record) (switched bool) {
	session := tx.Session()
	if record.OwnedBy(session) || recovery.OwnerStatusOf(record, proc.LivenessOf) != recovery.Alive {
		return false
	}
	tx.observe(func(l *ledger.Ledger) { switched = l.PopArchivedOwner(session) })
	return switched
}

// OwnPath returns the path of the plan that the requester means by naming none, if that is one of its own, or else "".
// That is its one open plan. One that is closed or gone counts only where another session's would take its place.
func (p *Project) OwnPath() string {
	path, _ := p.ownPlan()
	return path
}

// ownPlan is OwnPath, with the plan too if it is open.
func (p *Project) ownPlan() (path string, f *planfiles.File) {
	if p.Requester == nil {
		return "", nil
	}
	l := p.StoredLedger()
	session := sync.OnceValue(func() ledger.Session { return l.SessionOf(p.Requester.Caller()) })
	var owned []string
	var open []*planfiles.File
	othersAtWork := false
	for path, record := range l.Plans {
		switch {
		case record.Owner == nil || record.NeedsAdoption():
		case record.OwnedBy(session()):
			owned = append(owned, path)
			if f, err := p.Files.Open(path, nil); err == nil && f.IsOpen() && !f.NeedsAdoption() {
				open = append(open, f)
			}
		case record.Last.Status.Open() && recovery.OwnerStatusOf(record, proc.LivenessOf) != recovery.Gone:
			othersAtWork = true
		}
	}
	switch {
	case len(open) == 1:
		return open[0].Path, open[0]
	case len(owned) == 1 && othersAtWork:
		return owned[0], nil
	}
	return "", nil
}

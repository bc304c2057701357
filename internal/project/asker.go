package project

import (
	"sync"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
)

// Asker is whoever gave one command or sent one request. It decides which plan that
// means, and how hints must name it. It is for one goroutine.
type Asker struct {
	// Caller is called only when it is needed, since it reads the process table.
	Caller func() ledger.Caller
	// Dir is the folder of the shell that will follow our hints, and DirRoot its root.
	// Both are "" if there is no such shell.
	Dir, DirRoot string
	// Getenv reads the environment of that shell. It is nil if there is none.
	Getenv func(string) string

	meant     *planfiles.File
	meantRoot string
}

// Meant returns the plan that Find last found for the asker, and its root. The plan is nil if there is none.
func (a *Asker) Meant() (root string, f *planfiles.File) { return a.meantRoot, a.meant }

func (p *Project) noteMeant(f *planfiles.File) {
	if p.Asker != nil && f != nil {
		p.Asker.meant = f
		p.Asker.meantRoot = p.Root
	}
}

// Session returns the asker's session. It is the zero one for a person at a shell, and where nobody has asked.
func (v *ReadTx) Session() ledger.Session {
	if v.Asker == nil {
		return ledger.Session{}
	}
	return v.Ledger.SessionOf(v.Asker.Caller())
}

// NoteTurn records that the asker's session is at work, for an agent that has no hook at a prompt.
func (v *ReadTx) NoteTurn() {
	if notes := v.store.Session(v.Session().ID); !notes.Turn().Begun {
		notes.SetTurn(true)
	}
}

// PopPlanSwitch reports, once, that the asker's own plan has been archived, and that
// a command without a name has come to one that another live session owns.
func (v *ReadTx) PopPlanSwitch(record *ledger.Record) (falls bool) {
	session := v.Session()
	if record.OwnedBy(session) || recovery.OwnerStatusOf(record, proc.LivenessOf) != recovery.Alive {
		return false
	}
	v.observe(func(l *ledger.Ledger) { falls = l.PopArchivedOwner(session) })
	return falls
}

// OwnPath returns the path of the plan that the asker means by naming none, if that is one of its own, or else "".
// That is its one open plan. One that is closed or gone counts only where another session's would take its place.
func (p *Project) OwnPath() string {
	path, _ := p.ownPlan()
	return path
}

// ownPlan is OwnPath, with the plan too if it is open.
func (p *Project) ownPlan() (path string, f *planfiles.File) {
	if p.Asker == nil {
		return "", nil
	}
	l := p.StoredLedger()
	session := sync.OnceValue(func() ledger.Session { return l.SessionOf(p.Asker.Caller()) })
	var owned []string
	var open []*planfiles.File
	othersAtWork := false
	for path, record := range l.Plans {
		switch {
		case record.Owner == nil || record.IsForeign():
		case record.OwnedBy(session()):
			owned = append(owned, path)
			if f, err := p.Open(path, nil); err == nil && f.IsOpen() && !f.IsForeign() {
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

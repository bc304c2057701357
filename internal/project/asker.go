package project

import (
	"planwatchd/internal/ledger"
	"planwatchd/internal/workspace"
)

// Asker is whoever gave one command or sent one request. It decides which plan that
// means, and how hints must name it. It is for one goroutine.
type Asker struct {
	// Caller is called only where some plan has an owner.
	Caller func() ledger.Caller
	// Dir is the folder of the shell that will follow our hints, and DirRoot its root.
	// Both are "" if there is no such shell.
	Dir, DirRoot string

	meant     *workspace.File
	meantRoot string
}

// Meant returns the plan that Find last found for the asker, and its root. The plan is nil if there is none.
func (a *Asker) Meant() (root string, f *workspace.File) { return a.meantRoot, a.meant }

func (p *Project) noteMeant(f *workspace.File) {
	if p.Asker != nil && f != nil {
		p.Asker.meant = f
		p.Asker.meantRoot = p.Root
	}
}

// OwnPlan returns the one open plan that the asker's session owns. It is nil if there are none, or several.
func (p *Project) OwnPlan() *workspace.File {
	if p.Asker == nil {
		return nil
	}
	l := p.StoredLedger()
	var session *ledger.Session
	var own []*workspace.File
	for _, path := range l.Paths() {
		record := l.Plans[path]
		if record.Owner == nil {
			continue
		}
		if session == nil {
			session = new(l.SessionOf(p.Asker.Caller()))
		}
		if !record.OwnedBy(*session) {
			continue
		}
		if f, err := p.Open(path, nil); err == nil && f.IsOpen() {
			own = append(own, f)
		}
	}
	if len(own) != 1 {
		return nil
	}
	return own[0]
}

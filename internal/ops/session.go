package ops

import (
	"context"
	"errors"

	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/proc"
	"planwatchd/internal/project"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// BeginTurn notes that a session has been prompted, and returns the open plans that it owns.
// It is on the path of every prompt, so it takes no lock, and reads no plan for a session that owns none.
func (o *Ops) BeginTurn(root string, session ledger.Session) (owned []view.Summary) {
	p := o.project(root)
	known := p.StoredLedger()
	for _, path := range known.Paths() {
		if !known.Plans[path].OwnedBy(session) {
			continue
		}
		if f, err := p.Find(path); err == nil && f.IsOpen() {
			owned = append(owned, view.Summarize(path, p.Shown(f)))
		}
	}
	if len(owned) > 0 {
		o.store.Root(root).SetTurn(session.ID, true)
	}
	return owned
}

// Edited is what became of a plan that an agent has just written.
type Edited struct {
	Path        string
	Diagnostics plan.Diagnostics
	Respelled   []int // the lines that we changed
	Ahead       *recovery.Earlier
	Address     plan.Address // for the hints of its errors
}

// AfterEdit makes the session the owner of a plan that it has edited, and fixes
// the plan's spelling. It returns the zero value for a file that is no plan.
func (o *Ops) AfterEdit(ctx context.Context, target Target, session ledger.Session) (Edited, error) {
	p := o.project(target.Root)
	path, err := p.Rel(target.Plan)
	if err != nil || workspace.Within(workspace.HistoryDir, path) || !p.HoldsPlan(path) {
		return Edited{}, err
	}
	f, err := p.Find(path)
	if err != nil {
		return Edited{}, err
	}
	e := Edited{Path: path, Diagnostics: f.Plan.Diagnostics} // worth returning even if nothing below works
	if !f.Plan.Valid() {
		e.Address = p.AddressOf(f)
	}
	var respellErr error
	_, err = p.Update(ctx, project.Unattended, func(t *project.Tx) (err error) {
		f, err = t.Open(path, f)
		if err != nil {
			return err
		}
		t.Register()
		t.RememberSession(session)
		record := t.See(f)
		record.Own(session)
		if session.ID != "" {
			o.store.Root(t.Root).SetTurn(session.ID, true)
		}
		e.Ahead = recovery.EarlierOf(record.Ahead)
		e.Respelled, respellErr = respell(t, f) // the session owns the plan even if this fails
		e.Diagnostics = f.Plan.Diagnostics
		return nil
	})
	return e, errors.Join(err, respellErr)
}

// respell fixes the spelling of a plan if it is valid, and returns the lines that it changed.
func respell(t *project.Tx, f *workspace.File) ([]int, error) {
	if !f.Plan.Valid() {
		return nil, nil
	}
	before := f.Data
	if upkeep, err := t.Respell(f); !upkeep.Normalized {
		return nil, err
	}
	return view.RespelledLines(before, f.Data, f.Plan.StatusLine), nil
}

// EndTurn draws the consequences in the session's plans, and in those that no
// live session owns. With the gate on, it returns an unfinished plan to send
// the session back to, once for each state of that plan.
func (o *Ops) EndTurn(ctx context.Context, root string, session ledger.Session, mayGate bool) (*view.Summary, error) {
	o.store.Root(root).SetTurn(session.ID, false)
	var unfinished *view.Summary
	_, err := o.project(root).Update(ctx, project.Unattended, func(t *project.Tx) error {
		files, err := t.SeeAll()
		if err != nil {
			return err
		}
		for _, f := range files {
			record := t.Ledger.Plans[f.Path]
			own := record.OwnedBy(session)
			someoneElses := !own && recovery.PresenceOf(record, proc.Alive) == recovery.Alive
			if !f.Plan.Valid() || someoneElses || t.LiveRun(f.Path) != nil {
				continue
			}
			_, _ = t.DrawConsequences(f) // the daemon or the next `mark` tries again, and can say why not
			if !own || !mayGate || !o.Config.Gate || unfinished != nil {
				continue
			}
			if shown := t.Shown(f); record.Gate(shown) {
				unfinished = new(view.Summarize(f.Path, shown))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err // a gate that cannot remember itself would loop
	}
	return unfinished, nil
}

// EndSession releases the session's plans, which are stale from now on.
func (o *Ops) EndSession(ctx context.Context, root string, session ledger.Session) error {
	o.store.Root(root).SetTurn(session.ID, false)
	_, err := o.project(root).Annotate(ctx, func(v *project.View) error {
		v.Ledger.EndSession(session)
		return nil
	})
	return err
}

package ops

import (
	"context"
	"slices"
	"strings"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/store"
	"planwatchd/internal/text"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// Briefing is what a starting session should know about its project.
type Briefing struct {
	Reports []recovery.Report // of stale plans and the session's own, most recently changed first
	Taken   []view.Summary    // plans that another live session or a run is working on
	Missing []recovery.Missing
}

// StartSession registers the root and briefs the session. It changes no plan.
// continued says that the session goes on from one in the same process, as after a clear.
func (o *Ops) StartSession(ctx context.Context, root string, session store.Session, continued bool) (b Briefing, err error) {
	var evidence []recovery.Evidence
	_, err = o.transact(ctx, root, reading, func(t *tx) error {
		files, err := scan(t.project, t.ledger)
		if err != nil || len(files) == 0 && len(t.ledger.Plans) == 0 && !t.project.InGit() {
			return err
		}
		t.register()
		t.meet(session)
		if t.survey(files); len(t.missing()) > 0 {
			for _, moved := range t.project.Search(ctx, files) {
				if isOpen(moved) {
					t.observe(moved)
					files = append(files, moved)
				}
			}
		}
		b.Missing = t.missing()
		for _, f := range files {
			record := t.ledger.Plans[f.Path]
			if continued && record.Owner != nil && session.Process.Known() && record.Owner.Process == session.Process || owns(session, record) {
				own(record, session)
			} else if record.Owner == nil && settled(f) == plan.StatusInProgress && o.liveRun(root, f.Path) == nil {
				record.Orphaned = true
			}
			mine := owns(session, record)
			switch verdict := o.verdict(root, f, record); {
			case verdict == recovery.Active && !mine:
				b.Taken = append(b.Taken, view.Summarize(f.Path, f.Plan))
			case verdict != recovery.Resting, mine && isOpen(f), !f.Plan.Valid() && f.Plan.Status == plan.StatusCompleted:
				e := t.evidence(f, files, nil)
				e.Path = f.Path
				evidence = append(evidence, e)
			}
		}
		return nil
	})
	slices.SortStableFunc(evidence, func(a, b recovery.Evidence) int { return b.Saved.Compare(a.Saved) })
	var git *recovery.Git
	for i, e := range evidence {
		if i == 0 {
			git = askGit(ctx, o.Project(root))
		}
		e.Git = git
		b.Reports = append(b.Reports, recovery.Build(e))
	}
	return b, err
}

// meet remembers a session, so that its `mark` calls can be told from a person's.
func (t *tx) meet(session store.Session) {
	if session.ID == "" {
		return
	}
	for _, old := range t.ledger.Meet(session) {
		t.state.SetTurn(old.ID, false)
	}
}

// BeginTurn notes that a session has been prompted, and returns the open plans that it owns.
// It is on the path of every prompt, so it takes no lock and reads no other plan.
func (o *Ops) BeginTurn(root string, session store.Session) (owned []view.Summary) {
	state := o.Store.Root(root)
	ledger, _ := state.Ledger() // without it, the session owns nothing
	for path, record := range ledger.Plans {
		if !owns(session, record) {
			continue
		}
		if f, err := o.Project(root).Open(path, nil); err == nil && isOpen(f) {
			owned = append(owned, view.Summarize(path, f.Plan))
		}
	}
	if len(owned) > 0 {
		state.SetTurn(session.ID, true)
	}
	slices.SortFunc(owned, func(a, b view.Summary) int { return strings.Compare(a.Path, b.Path) })
	return owned
}

// Edited is what became of a plan that an agent has just written.
type Edited struct {
	Path        string
	Diagnostics plan.Diagnostics
	Respelled   []int // the lines that we changed
	Ahead       *recovery.Earlier
}

// AfterEdit makes the session the owner of a plan that it has edited, and fixes
// the plan's spelling. It returns the zero value for a file that is no plan.
func (o *Ops) AfterEdit(ctx context.Context, target Target, session store.Session) (e Edited, err error) {
	project := o.Project(target.Root)
	path, err := project.Rel(target.Plan)
	if err != nil || workspace.Within(workspace.HistoryDir, path) || !project.HoldsPlan(path) {
		return e, err
	}
	note := func(f *workspace.File) { e.Path, e.Diagnostics = path, f.Plan.Diagnostics }
	f, err := project.Open(path, nil)
	if err != nil {
		return e, err
	}
	note(f) // the errors are worth returning even if nothing below works
	_, err = o.transact(ctx, target.Root, unattended, func(t *tx) error {
		if f, err = project.Open(path, f); err != nil {
			return err
		}
		t.register()
		record := t.observe(f)
		if e.Ahead = earlier(record.Ahead); session.ID != "" {
			t.meet(session)
			own(record, session)
			t.state.SetTurn(session.ID, true)
		}
		if note(f); !f.Plan.Valid() || f.CutOff() {
			return nil
		}
		before := f.Data
		spelled, _, err := t.normalForms(f)
		if err != nil || spelled == f.Document {
			return err
		}
		if written, err := t.normalize(f, spelled, &Tended{}); !written {
			return err
		}
		note(f)
		e.Respelled = changedLines(before, f.Data)
		return nil
	})
	return e, err
}

// changedLines numbers the lines of next that differ from old. Spelling adds at most one line and removes none.
func changedLines(old, next []byte) (numbers []int) {
	lines := func(data []byte) []string {
		src, _, _ := text.Decode(data)
		return strings.Split(src, "\n")
	}
	before, after := lines(old), lines(next)
	added := 0
	for i, line := range after {
		if i-added < len(before) && before[i-added] == line {
			continue
		}
		if numbers = append(numbers, i+1); len(before)+added < len(after) && strings.HasPrefix(line, "Status:") {
			added++
		}
	}
	return numbers
}

// EndTurn draws the consequences in the session's plans, and in those that no
// live session owns. With the gate on, it returns an unfinished plan to send
// the session back to, once for each state of that plan.
func (o *Ops) EndTurn(ctx context.Context, root string, session store.Session, mayGate bool) (unfinished *view.Summary, err error) {
	o.Store.Root(root).SetTurn(session.ID, false)
	_, err = o.transact(ctx, root, unattended, func(t *tx) error {
		files, err := scan(t.project, t.ledger)
		if err != nil {
			return err
		}
		t.survey(files)
		for _, f := range files {
			record := t.ledger.Plans[f.Path]
			mine := owns(session, record)
			if !f.Plan.Valid() || !mine && presence(record) == recovery.Alive || o.liveRun(root, f.Path) != nil {
				continue
			}
			if _, doc, err := t.normalForms(f); err == nil {
				_ = t.conclude(f, doc, &Tended{}) // the daemon or the next `mark` tries again, and can say why not
			}
			if mine && mayGate && o.Config.Gate && unfinished == nil {
				unfinished = t.gate(f, record)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err // a gate that cannot remember itself would loop
	}
	return unfinished, nil
}

func (t *tx) gate(f *workspace.File, record *store.Record) *view.Summary {
	step := engine.Next(f.Plan)
	workable := step.Need == engine.Act || step.Need == engine.Continue || step.Need == engine.RollBack || step.Need == engine.MoreSteps
	var states []byte
	for _, n := range f.Plan.Nodes {
		states = append(append(states, n.State...), n.RollbackState...)
	}
	if !workable || f.Plan.Status != plan.StatusInProgress || record.GatedAt == store.Sum(states) {
		return nil
	}
	record.GatedAt = store.Sum(states)
	return new(view.Summarize(f.Path, f.Plan))
}

// EndSession releases the session's plans, which are stale from now on.
func (o *Ops) EndSession(ctx context.Context, root string, session store.Session) error {
	_, err := o.transact(ctx, root, reading, func(t *tx) error {
		t.state.SetTurn(session.ID, false)
		t.ledger.Sessions = slices.DeleteFunc(t.ledger.Sessions, func(s store.Session) bool { return s.ID == session.ID })
		for _, record := range t.ledger.Plans {
			if owns(session, record) {
				record.Owner, record.Orphaned = nil, true
			}
		}
		return nil
	})
	return err
}

// Package project joins a root's plan files to our state for that root, and gives
// three kinds of access to them:
//
//   - Read gives a ReadTx, and drops what the work does to its ledger;
//   - Annotate gives a ReadTx too, and commits its ledger if the work succeeds;
//   - Update gives a Tx, which also writes and archives plans.
//
// Read is not read-only. All three save what they have seen, even if the work fails: a new version of a
// plan, with its outline, timeline and evidence, and the end of a plan, which may expire old state. All three
// also finish a write to a plan that a crash has torn. That is the only plan file that a ReadTx writes.
package project

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/text"
	"planwatchd/internal/config"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

// Project is one root. Its own methods take no lock, and write no plan.
type Project struct {
	// Files is its plan files, as they are on disk.
	Files planfiles.Workspace
	// Output has the files that this process prints to, if it executes a run. They are no part of any plan's work.
	Output []string
	// Requester is nil where nobody has asked, as in the daemon's own work.
	Requester *Requester
	config    config.Config
	store     store.Store
	state     store.Root
	clock     func() time.Time
	lastRead  *knownPlans // nil until the ledger has been read without a lock
	// scanOnce is nil unless Cached has set it. Then lastRead is not read again either.
	scanOnce func() (planfiles.Scan, error)
	scanned  bool // scanOnce has been called
	// crowded is set by OwnedOnly if the root has so many plans that its ledger lacks some.
	crowded bool
}

// Open returns the project at root.
func Open(root string, cfg config.Config, s store.Store, clock func() time.Time) *Project {
	state := s.Root(root)
	files := planfiles.Workspace{Root: root, PlanDirs: cfg.PlanDirs, StateHistory: state.History()}
	files.OtherPlans = cfg.OtherPlans
	files.Cache = state
	p := &Project{Files: files, config: cfg, store: s, state: state, clock: clock}
	p.Files.Overlay = p.overlayOf
	return p
}

// StateOf returns the state folder of a plan.
func (p *Project) StateOf(f *planfiles.File) store.Plan {
	p.Identify(f)
	return p.state.Plan(f.Plan.Key)
}

func (p *Project) overlayOf(f *planfiles.File) format.Overlay { return p.StateOf(f).Overlay() }

// knownPlans is one reading of the ledger.
type knownPlans struct {
	*ledger.Ledger
	absent absentPlans
	stamp  store.LedgerStamp
}

// known returns the ledger as it was last committed. It is decoded again only if it has changed.
func (p *Project) known() *knownPlans {
	if p.lastRead != nil && p.scanOnce != nil {
		return p.lastRead
	}
	if stamp := p.state.LedgerStamp(); p.lastRead == nil || p.lastRead.stamp != stamp {
		l, _ := p.state.Ledger() // reading works without our state
		p.lastRead = &knownPlans{l, p.absentFrom(l), stamp}
	}
	return p.lastRead
}

// StoredLedger returns the ledger as it was last committed, which must not be changed.
// It is empty if it cannot be read.
func (p *Project) StoredLedger() *ledger.Ledger { return p.known().Ledger }

// Cached returns the project for one answer that changes nothing. It reads the ledger and the plans once at most.
func (p *Project) Cached() *Project {
	still := *p
	still.lastRead = nil
	still.Files.Overlay = still.overlayOf
	still.scanOnce = sync.OnceValues(func() (planfiles.Scan, error) {
		still.scanned = true
		return still.Files.Scan()
	})
	return &still
}

// OwnedOnly is Cached for an answer that is only about plans that have an owner.
// Its cost does not grow with the number of other plans.
func (p *Project) OwnedOnly() *Project {
	still := p.Cached()
	owned, partial := p.state.OwnedLedger()
	still.lastRead = &knownPlans{Ledger: owned, absent: still.absentFrom(owned)}
	still.crowded = partial
	return still
}

// scanUntil is scan, but may stop at the first plan that passes a test.
func (p *Project) scanUntil(known *planfiles.File, enough func(*planfiles.File) bool) ([]*planfiles.File, error) {
	if p.scanned {
		return p.scan(known)
	}
	return p.Files.Until(known, enough)
}

// scan reads the plans in the watched places. known is one that has been read already, or nil.
func (p *Project) scan(known *planfiles.File) ([]*planfiles.File, error) {
	if p.scanOnce == nil {
		return p.Files.Beside(known)
	}
	found, err := p.scanOnce()
	return slices.Clip(found.Files), err
}

// Plans returns our plans in the watched places, and those that l knows to lie elsewhere in the root.
func (p *Project) Plans(l *ledger.Ledger) ([]*planfiles.File, error) {
	scan, err := p.Files.Scan()
	if err != nil {
		return nil, err
	}
	return p.withKnown(scan.Files, l), nil
}

func (p *Project) withKnown(files []*planfiles.File, l *ledger.Ledger) []*planfiles.File {
	found := make(map[string]bool, len(files))
	for _, f := range files {
		found[f.Path] = true
	}
	for _, path := range l.OurPaths() {
		if found[path] {
			continue
		}
		if f, err := p.Files.Open(path, nil); err == nil && !f.NeedsAdoption() {
			files = append(files, f)
		}
	}
	return files
}

// ByPath returns the file with this path, or nil.
func ByPath(files []*planfiles.File, path string) *planfiles.File {
	if i := slices.IndexFunc(files, func(f *planfiles.File) bool { return f.Path == path }); i >= 0 {
		return files[i]
	}
	return nil
}

// Find reads the plan that a caller has named, by a path that is absolute or
// relative to the root. With "" it is the requester's own plan, or else the root's current one.
func (p *Project) Find(named string) (*planfiles.File, error) {
	f, err := p.find(named)
	p.noteFound(f)
	return f, err
}

func (p *Project) find(named string) (*planfiles.File, error) {
	if named != "" {
		path, err := p.Files.Rel(named)
		if err != nil {
			return nil, err
		}
		return p.Files.Open(path, nil)
	}
	switch path, own := p.ownPlan(); {
	case own != nil:
		return own, nil
	case path != "":
		return p.Files.Open(path, nil)
	}
	files, err := p.scan(nil)
	if err != nil {
		return nil, err
	}
	if !AnyOpen(files) {
		return p.Current(p.withKnown(files, p.StoredLedger()))
	}
	return p.Choose(files)
}

// OpenOnly returns those of the plans that are open.
func OpenOnly(files []*planfiles.File) []*planfiles.File {
	return slices.DeleteFunc(slices.Clone(files), func(f *planfiles.File) bool { return !f.IsOpen() })
}

// Choose returns the one open plan, or else the one plan. It never picks among several.
func (p *Project) Choose(files []*planfiles.File) (*planfiles.File, error) {
	candidates := OpenOnly(files)
	kind := "open"
	if len(candidates) == 0 {
		candidates = files
		kind = "closed"
	}
	switch len(candidates) {
	case 0:
		return nil, fault.New(fault.NoPlan, "there is no plan in %s", p.Files.Root).
			WithHint("`planwatchd new TITLE` starts one from the template; %s lists finished and deleted ones", hint.History)
	case 1:
		return candidates[0], nil
	}
	var list strings.Builder
	const mostOthers = 10
	for i, f := range candidates {
		if i == mostOthers && f.NeedsAdoption() {
			fmt.Fprintf(&list, "\n  and %d more, which `planwatchd list` shows", len(candidates)-i)
			break
		}
		state := string(f.Plan.Status)
		if !f.Plan.Valid() {
			state = "invalid"
		}
		name := f.Plan.ID
		if f.Plan.Format.IDIsPath {
			name = f.Plan.Title
		}
		list.WriteString("\n  " + text.Escape(f.Path) + " (" + state + "): " + text.Line(name, 80))
	}
	return nil, fault.New(fault.Ambiguous, "there are %d %s plans:%s", len(candidates), kind, list.String()).
		WithHint("say which with --plan FILE")
}

// LiveRun returns the run whose process is executing the plan at path, or nil.
func (p *Project) LiveRun(path string) *run.Record {
	var worktreeOf plan.Key
	if record := p.StoredLedger().Plans[path]; record != nil && record.Worktree.Branch != "" {
		worktreeOf = record.Key
	}
	id := p.state.RunLock(worktreeOf).LastRun()
	if id == 0 {
		return nil
	}
	r, err := p.store.Run(id)
	if err != nil || r.Root != p.Files.Root || r.Plan != path || !p.store.IsExecuting(r) {
		return nil
	}
	return r
}

// HasDaemon reports whether the daemon that has a run's environment lives.
func (p *Project) HasDaemon(r *run.Record) bool { return p.store.HasDaemon(r) }

// Verdict says whether anyone is working on a plan. record is nil for one that we have never seen.
func (p *Project) Verdict(f *planfiles.File, record *ledger.Record) recovery.Verdict {
	changedAt := f.ModTime
	if record != nil && record.Version == f.Version() {
		changedAt = record.ChangedAt
	}
	c := recovery.Activity{
		Status: engine.SettledStatus(f.Plan),
		Owner:  recovery.OwnerStatusOf(record, proc.LivenessOf),
		Idle:   p.clock().Sub(changedAt),
	}
	c.Running = c.Status == plan.StatusInProgress && p.LiveRun(f.Path) != nil
	return recovery.Judge(c, p.config.StaleAfter)
}

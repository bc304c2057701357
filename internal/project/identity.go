package project

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// mostLookalikes bounds the vanished plans with which a new one is compared, since a checkout may remove thousands.
const mostLookalikes = 8

func newKey() plan.Key { return plan.Key(strings.ToLower(rand.Text()[:16])) }

// absentPlans are the known plans that are in no file. It reads nothing until a plan is met that has no record.
type absentPlans struct {
	// vanished returns the paths of the records whose files are gone, the last changed first.
	vanished func() []string
	endings  func() ledger.Endings
}

func (p *Project) absentFrom(l *ledger.Ledger) absentPlans {
	return absentPlans{
		vanished: sync.OnceValue(func() []string {
			paths := slices.DeleteFunc(l.Paths(), p.Files.Exists)
			slices.SortStableFunc(paths, func(a, b string) int { return l.Plans[b].ChangedAt.Compare(l.Plans[a].ChangedAt) })
			return paths
		}),
		endings: sync.OnceValue(p.state.Endings),
	}
}

// keyOf returns the key of the known plan that a file holds, or "" if it holds a new one.
// wanted is the key that a caller knows the content to have had, or "".
func (p *Project) keyOf(f *planfiles.File, wanted plan.Key, l *ledger.Ledger, absent absentPlans) plan.Key {
	here := l.Plans[f.Path]
	if here != nil && (!f.Plan.Valid() || here.Last.ID == f.Plan.ID || here.Key == wanted) {
		return here.Key
	}
	isAbsent := func(key plan.Key) bool { // and not in another file, of which this one is a copy
		path := l.PathOf(key)
		return path == "" || !p.Files.Exists(path)
	}
	if wanted != "" {
		if isAbsent(wanted) {
			return wanted
		}
		return ""
	}
	var vanished []string
	for _, path := range absent.vanished() {
		switch record := l.Plans[path]; {
		case record == nil || path == f.Path:
		case f.Plan.ID != "" && record.Last.ID == f.Plan.ID:
			return record.Key
		case !f.Plan.Format.IDIsPath: // other tools make every list from one template, and delete their own
			vanished = append(vanished, path)
		}
	}
	if !f.Plan.Valid() {
		return ""
	}
	if e := p.endingUndoneBy(f, absent.endings()); e != nil && isAbsent(e.Key) {
		return e.Key
	}
	for _, path := range append([]string{f.Path}, vanished[:min(len(vanished), mostLookalikes)]...) {
		if record := l.Plans[path]; record != nil && f.Plan.Continues(p.outlineOf(record.Key, l, f)) {
			return record.Key
		}
	}
	if here != nil && here.Last.Version == "" { // it is valid for the first time
		return here.Key
	}
	return ""
}

// endingUndoneBy returns the ending of the plan that is back in a file: after another
// was written over it, or moved out of the history by hand. It is nil if there is none.
func (p *Project) endingUndoneBy(f *planfiles.File, endings ledger.Endings) *ledger.Ending {
	if e := endings.OfArchive(f.Path, f.Version(), f.Plan); e != nil && e.Archive != "" && !p.Files.Exists(e.Archive) {
		return e
	}
	return endings.Unarchived(f.Plan)
}

// outlineOf returns what a plan's nodes were when they were last seen, in order to compare them with f.
func (p *Project) outlineOf(key plan.Key, l *ledger.Ledger, f *planfiles.File) plan.Outline {
	outline := p.state.Plan(key).Outline()
	path := l.PathOf(key)
	if path == "" {
		return outline
	}
	outline.LastKey = max(outline.LastKey, l.Plans[path].LastKey) // a lost outline must not have keys given out twice
	if unsaved := p.lastUnsavedWrite(l, path); unsaved != nil && !bytes.Equal(unsaved, f.Data) {
		outline = outline.WithProgressOf(format.ParseFile(path, unsaved).Plan)
	}
	return outline
}

// follow gives the nodes of a valid plan that has its key their own, and returns its outline.
func (p *Project) follow(f *planfiles.File, l *ledger.Ledger) plan.Outline {
	return f.Plan.Follow(p.outlineOf(f.Plan.Key, l, f))
}

// setKeys gives a plan a key, and its nodes theirs.
func (p *Project) setKeys(f *planfiles.File, key plan.Key, l *ledger.Ledger) {
	f.Plan.Key = key
	if key == "" || !f.Plan.Valid() {
		return
	}
	record := l.Plans[f.Path]
	isLastSeen := record != nil && record.Key == key && record.Last.Version == f.Version()
	if !isLastSeen || !f.Plan.SetNodeKeys(record.NodeKeys) {
		p.follow(f, l)
	}
}

// Identify gives a plan and its nodes their keys, for a reader that has not seen it. It stores nothing.
// A plan that is new to us stays without a key.
func (p *Project) Identify(f *planfiles.File) {
	switch {
	case f.Plan.Key != "":
	case p.Files.InHistory(f.Path):
		known := p.known()
		p.identifyArchived(f, known.Ledger, known.absent.endings())
	default:
		known := p.known()
		p.setKeys(f, p.keyOf(f, "", known.Ledger, known.absent), known.Ledger)
	}
}

// IdentifyArchived is Identify for a plan in the history, which this transaction may have been the first to find there.
func (tx *ReadTx) IdentifyArchived(f *planfiles.File) {
	tx.Project.identifyArchived(f, tx.Ledger, tx.endings())
}

func (p *Project) identifyArchived(f *planfiles.File, l *ledger.Ledger, endings ledger.Endings) {
	if e := endings.OfArchive(f.Path, f.Version(), f.Plan); e != nil {
		p.setKeys(f, e.Key, l)
	}
}

// IdentifyCopy returns a saved version as a plan with keys. If the version does not name its plan, its ID does.
func (tx *ReadTx) IdentifyCopy(saved Copy) *planfiles.File {
	f := &planfiles.File{Path: saved.Path, Document: format.ParseFile(saved.Path, saved.Data)}
	key := cmp.Or(saved.Plan, tx.Project.keyOf(f, "", tx.Ledger, tx.absent), tx.endings().KeyOf(f.Plan.ID))
	tx.Project.setKeys(f, key, tx.Ledger)
	return f
}

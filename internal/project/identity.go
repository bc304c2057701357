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

// mostLookalikes bounds the plans of each kind with which a new one is compared, since a root may have thousands.
const mostLookalikes = 8

func newKey() plan.Key { return plan.Key(strings.ToLower(rand.Text()[:16])) }

// absentPlans are the known plans that may have left their files. It reads nothing until a plan is met with no record.
type absentPlans struct {
	// recent returns the last changed of the plans whose files are gone, and of those whose files may hold another.
	recent  func() []ledger.Candidate
	endings func() ledger.Endings
}

func (p *Project) absentFrom(l *ledger.Ledger) absentPlans {
	latest := func(exists bool) []ledger.Candidate {
		all := l.Candidates(func(path string, _ *ledger.Record) bool { return p.Files.Exists(path) == exists })
		return all[:min(len(all), mostLookalikes)]
	}
	return absentPlans{
		recent:  sync.OnceValue(func() []ledger.Candidate { return slices.Concat(latest(false), latest(true)) }),
		endings: sync.OnceValue(p.state.Endings),
	}
}

// keyOf returns the key of the known plan that a file holds, or "" if it holds a new one.
// wanted is the key that a caller knows the content to have had, or "".
func (p *Project) keyOf(f *planfiles.File, wanted plan.Key, l *ledger.Ledger, absent absentPlans) plan.Key {
	isFree := func(key plan.Key) bool { return !p.isElsewhere(key, l, f) }
	here := l.Plans[f.Path]
	switch {
	case here != nil && !f.Plan.Valid():
		return here.Key
	case wanted != "" && isFree(wanted):
		return wanted
	case here != nil && here.Last.ID == f.Plan.ID:
		return here.Key
	case wanted != "":
		return ""
	}
	namesakes := namesakesOf(f, l)
	for _, c := range namesakes {
		if !c.Last.Duplicate && isFree(c.Key) {
			return c.Key
		}
	}
	if !f.Plan.Valid() {
		return ""
	}
	if e := p.archiveMovedTo(f, absent.endings()); e != nil && isFree(e.Key) {
		return e.Key
	}
	if key := p.closestTo(f, l, absent); key != "" && isFree(key) {
		return key
	}
	for _, c := range namesakes { // only a duplicate is left, which may have been moved as it was
		if c.Last.Version == f.Version() && isFree(c.Key) {
			return c.Key
		}
	}
	if here != nil && here.Last.Version == "" { // it is valid for the first time
		return here.Key
	}
	return ""
}

// namesakesOf returns the plans with a record that have the ID of the one in f.
func namesakesOf(f *planfiles.File, l *ledger.Ledger) []ledger.Candidate {
	return l.Candidates(func(_ string, r *ledger.Record) bool { return f.Plan.ID != "" && r.Last.ID == f.Plan.ID })
}

// closestTo returns the key of the known plan of which a valid one is most likely a version, or "".
// That plan may still be in another file: a copy of it must not be taken for some older plan that it resembles.
func (p *Project) closestTo(f *planfiles.File, l *ledger.Ledger, absent absentPlans) plan.Key {
	var candidates []ledger.Candidate
	if here := l.Plans[f.Path]; here != nil {
		last := here.Last
		last.Duplicate = false // in its own file, it is not mistaken for its original
		candidates = append(candidates, ledger.Candidate{Key: here.Key, Last: last})
	}
	candidates = append(candidates, namesakesOf(f, l)...)
	back := absent.endings().Unarchived(f.Plan)
	if back != nil {
		candidates = append(candidates, ledger.Candidate{Key: back.Key, Last: back.Last})
	}
	if !f.Plan.Format.IDIsPath { // other tools make every list from one template, and delete their own
		candidates = slices.Concat(candidates, absent.recent(), absent.endings().Candidates(mostLookalikes))
	}
	for _, c := range ledger.LikeliestFirst(candidates, f.Plan, f.Version()) {
		if back != nil && c.Key == back.Key || f.Plan.Continues(p.outlineOf(c.Key, l, f)) {
			return c.Key
		}
	}
	return ""
}

// isElsewhere reports whether the plan with a key is still in a file other than f, which is then at most a copy of it.
func (p *Project) isElsewhere(key plan.Key, l *ledger.Ledger, f *planfiles.File) bool {
	path := l.PathOf(key)
	if path == "" || path == f.Path || !p.Files.Exists(path) {
		return false
	}
	files := p.Files
	files.Overlay = nil // that would ask for the file's key
	there, err := files.Open(path, nil)
	return err != nil || !there.Plan.Valid() || there.Plan.ID == l.Plans[path].Last.ID ||
		there.Plan.Continues(p.outlineOf(key, l, there))
}

// isDuplicate reports whether a file that holds a new plan holds a copy of one that is in another file.
func (p *Project) isDuplicate(f *planfiles.File, l *ledger.Ledger, absent absentPlans) bool {
	return f.Plan.Valid() && p.isElsewhere(p.closestTo(f, l, absent), l, f)
}

// archiveMovedTo returns the ending of the plan that has been moved out of the history into a file by hand, or nil.
func (p *Project) archiveMovedTo(f *planfiles.File, endings ledger.Endings) *ledger.Ending {
	if e := endings.OfArchive(f.Path, f.Version(), f.Plan); e != nil && e.Archive != "" && !p.Files.Exists(e.Archive) {
		return e
	}
	return nil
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
		return
	}
	// A kill may have come between the move and our note of it.
	justMoved := l.Candidates(func(path string, r *ledger.Record) bool {
		return r.MayBeArchived() && r.Last.ID == f.Plan.ID && !p.Files.Exists(path)
	})
	for _, c := range justMoved {
		archive := p.findArchive(endings, c.Key, f.Plan.ID, l.Plans[l.PathOf(c.Key)].ChangedAt)
		if archive != nil && archive.Path == f.Path {
			p.setKeys(f, c.Key, l)
			return
		}
	}
}

// IdentifyCopy returns a saved version as a plan with keys. If the version does not name its plan, its ID does.
func (tx *ReadTx) IdentifyCopy(saved Copy) *planfiles.File {
	f := &planfiles.File{Path: saved.Path, Document: format.ParseFile(saved.Path, saved.Data)}
	key := cmp.Or(saved.Plan, tx.Project.keyOf(f, "", tx.Ledger, tx.absent), tx.endings().KeyOf(f.Plan.ID))
	tx.Project.setKeys(f, key, tx.Ledger)
	return f
}

package migrate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/base/text"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// endedTimeline is that of a plan which left its path. Its file is named TIME-ID-ARCHIVE, with hashes for the last two.
type endedTimeline struct {
	file        string
	time        time.Time
	id, archive string // hashes; the archive is "" for a plan that was written over or deleted
	isTaken     bool
}

type endedTimelines []*endedTimeline // the latest first

func (m *migration) readEndedTimelines() (ended endedTimelines) {
	for _, name := range slices.Backward(list(m.file("timelines", "ended"))) {
		parts := strings.Split(name, "-")
		nanos, err := strconv.ParseInt(parts[0], 10, 64)
		if err == nil && len(parts) == 3 && filepath.Ext(name) == "" {
			file := m.file("timelines", "ended", name)
			ended = append(ended, &endedTimeline{file: file, time: time.Unix(0, nanos), id: parts[1], archive: parts[2]})
		}
	}
	return ended
}

// take returns the latest timeline of a plan in an archive, or nil.
func (ended endedTimelines) take(id, archive string) *endedTimeline {
	for _, t := range ended {
		if t.id == hash(id) && t.archive == hash(archive) {
			t.isTaken = true
			return t
		}
	}
	return nil
}

// findEndedPlans adds the plans that have no record: those in the history, those that were written over or deleted,
// and those of runs whose ledger is gone.
func (m *migration) findEndedPlans(runs []*oldRun) {
	recorded := len(m.plans)
	ended := m.readEndedTimelines()
	for i, old := range m.old.ToArchive {
		p := m.addPlan("overwritten "+strconv.Itoa(i), old.Path, old.ID)
		p.end(p.parse(m.readVersion(old.Version)), old.ChangedAt, ended.take(old.ID, ""))
		p.isReferredTo = true
		m.old.ToArchive[i].Key = p.key
	}
	for _, f := range m.files.History() {
		if !f.Plan.Valid() {
			continue
		}
		t := ended.take(f.Plan.ID, f.Path)
		if t == nil {
			t = ended.take(f.Plan.ID, "")
		}
		p := m.addPlan(f.Path, m.formerPath(f), f.Plan.ID)
		p.sideName = hash(f.Path)
		p.end(f, f.ModTime, t)
		p.ending.Archive = f.Path
	}
	for _, t := range ended {
		if !t.isTaken {
			m.addPlanOf(t)
		}
	}
	for _, r := range runs {
		if m.old.Version == 0 && r.isOld() && r.mayGoOn() && m.planAt(r.Plan, r.PlanID) == nil {
			p := m.addPlanAt(r.Plan, r.PlanID)
			p.end(p.file, r.Updated, nil)
		}
	}
	slices.SortStableFunc(m.plans[recorded:], func(a, b *planState) int { return b.ending.Time.Compare(a.ending.Time) })
}

// end gives a plan its ending. Its last content and its timeline may be nil.
func (p *planState) end(last *planfiles.File, at time.Time, t *endedTimeline) {
	p.ending = &ledger.Ending{Key: p.key, Path: p.path, Time: at, Last: ledger.VersionSummary{ID: p.id}}
	if t != nil {
		p.timelineFile = t.file
		p.ending.Time = t.time
	}
	if last != nil {
		p.setLastSeen(last)
		p.ending.Last = ledger.Summarize(last.Plan, last.Version(), "")
	}
}

// addPlanOf adds the plan of a timeline that belongs to no archive which can be read now.
func (m *migration) addPlanOf(t *endedTimeline) {
	data, _ := os.ReadFile(t.file)
	first, _, _ := bytes.Cut(data, []byte("\n"))
	var h sideHeader
	if json.Unmarshal(first, &h) != nil {
		return
	}
	var path string
	last := m.latest()[h.PlanID]
	if last != nil {
		path = last.Path
	}
	p := m.addPlan(filepath.Base(t.file), path, h.PlanID)
	p.end(last, t.time, t)
	if t.archive == hash("") {
		return
	}
	// The root may only be away. Unless the archive has the usual name, it is known by its content when it is back.
	p.sideName = t.archive
	stem := t.time.Format(time.DateOnly) + "-" + text.Slug(cmp.Or(p.ending.Last.Title, p.id))
	p.ending.Archive = filepath.Join(planfiles.HistoryDir, stem+".md")
	if hash(p.ending.Archive) != t.archive {
		p.ending.Archive = filepath.Join(planfiles.HistoryDir, t.archive)
	}
}

// formerPath returns where an archived plan last was in the project, as far as the saved versions say.
func (m *migration) formerPath(archived *planfiles.File) string {
	if last := m.latest()[archived.Plan.ID]; last != nil {
		return last.Path
	}
	return archived.Path
}

func (m *migration) latestVersions() map[string]*planfiles.File {
	latest := map[string]*planfiles.File{}
	for _, version := range m.versions() {
		origin, data, err := version.Read()
		if err != nil {
			continue
		}
		if doc := format.ParseFile(origin.Path, data); doc.Plan.Valid() && latest[doc.Plan.ID] == nil {
			latest[doc.Plan.ID] = &planfiles.File{Path: origin.Path, Document: doc}
		}
	}
	return latest
}

// saveEndings is called once the plans' folders are written, since an ending has their sizes.
func (m *migration) saveEndings() error {
	endings := m.state.Endings()
	for _, p := range slices.Backward(m.plans) {
		if p.ending != nil {
			p.ending.Bytes, p.ending.SnapshotBytes = m.state.Plan(p.key).Sizes()
			endings = endings.With(*p.ending)
		}
	}
	if len(endings) == 0 {
		return nil
	}
	return m.state.SaveEndings(endings)
}

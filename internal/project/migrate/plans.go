package migrate

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// planState is one plan, which gets a key and a state folder.
type planState struct {
	key     plan.Key
	path    string // where it is in the project, or last was
	id      string
	outline plan.Outline
	// file is its file as it is now, or nil if that is gone, is invalid or holds another plan.
	file *planfiles.File
	// lastSeen is the content that its outline is of, or nil if none is left.
	lastSeen *planfiles.File

	record *oldRecord     // nil if it has ended
	ending *ledger.Ending // nil if it has a record
	// timelineFile is where its timeline is, and sideName what its other files are named by. Either may be "".
	timelineFile, sideName string

	isReferredTo bool // by the ledger or a run
	steps        []step
	parsed       map[string]*planfiles.File // by version; nil for what is not this plan
}

// derivedKey gives a plan the same key each time that the migration is begun.
func derivedKey(name, id string) plan.Key { return plan.Key(hash(name + "\x00" + id)) }

// addPlan adds a plan. name tells it from the others with its id.
func (m *migration) addPlan(name, path, id string) *planState {
	p := &planState{key: derivedKey(name, id), path: path, id: id, parsed: map[string]*planfiles.File{}}
	p.outline = m.state.Plan(p.key).Outline() // runs may have its keys already
	m.plans = append(m.plans, p)
	return p
}

func (p *planState) add(s step) { p.steps = append(p.steps, s) }

func (p *planState) hasNoState() bool {
	return len(p.outline.Nodes) == 0 || len(p.steps) == 0 && !p.isReferredTo
}

// findRecordedPlans adds the plans of the ledger.
func (m *migration) findRecordedPlans() {
	for _, path := range slices.Sorted(maps.Keys(m.old.Plans)) {
		record := m.old.Plans[path]
		p := m.addPlanAt(path, record.Last.ID)
		p.record = record
		p.isReferredTo = true
		seen := p.file
		if saved := p.parse(m.readVersion(record.Last.Version)); saved != nil {
			seen = saved
		}
		if w, found := m.state.LastWrite(); found && w.Path == path && record.HasUnsavedWrites && p.parse(w.New) != nil {
			seen = p.parse(w.New)
		}
		p.setLastSeen(seen)
	}
}

// addPlanAt adds the plan whose side files are named by its path.
func (m *migration) addPlanAt(path, id string) *planState {
	p := m.addPlan(path, path, id)
	p.sideName = hash(path)
	p.timelineFile = m.file("timelines", p.sideName)
	p.file = m.open(path, id)
	return p
}

// open returns the plan at a path if it is valid and has this id, or else nil.
func (m *migration) open(path, id string) *planfiles.File {
	if f, err := m.files.Open(path, nil); err == nil && f.Plan.Valid() && f.Plan.ID == id {
		return f
	}
	return nil
}

// setLastSeen makes the plan's outline that of a content, which may be nil.
func (p *planState) setLastSeen(f *planfiles.File) {
	if f != nil {
		p.lastSeen = f
		p.outline = f.Plan.Follow(p.outline)
	}
}

// readVersion returns the saved content with a hash, or nil.
func (m *migration) readVersion(sum string) []byte {
	for _, version := range m.versions() {
		if version.Sum != sum {
			continue
		}
		if _, data, err := version.Read(); err == nil {
			return data
		}
	}
	return nil
}

// parse returns some content as a version of the plan, or nil if it is none.
func (p *planState) parse(data []byte) *planfiles.File {
	sum := ledger.Sum(data)
	if f, known := p.parsed[sum]; known || data == nil {
		return f
	}
	location := format.Location{Path: p.path}
	if p.file != nil {
		location = p.file.Location()
	}
	name, _ := format.Detect(p.path, data, true)
	p.parsed[sum] = nil
	if doc := format.ParseAt(name, data, location); doc.Plan.Valid() && doc.Plan.ID == p.id {
		p.parsed[sum] = &planfiles.File{Path: p.path, Document: doc}
	}
	return p.parsed[sum]
}

// contents yields every content that the plan is known to have had, the latest first.
func (m *migration) contents(p *planState) iter.Seq[*planfiles.File] {
	return func(yield func(*planfiles.File) bool) {
		goOn := func(f *planfiles.File) bool { return f == nil || yield(f) }
		if !goOn(p.file) || !goOn(p.lastSeen) {
			return
		}
		if w, found := m.state.LastWrite(); found && (!goOn(p.parse(w.New)) || !goOn(p.parse(w.Old))) {
			return
		}
		for _, version := range m.versions() { // at any path, since the plan may have been moved
			f, known := p.parsed[version.Sum]
			if !known {
				_, data, _ := version.Read() // a damaged one has no content
				f = p.parse(data)
			}
			if !goOn(f) {
				return
			}
		}
	}
}

// setKeys gives the nodes of any version of the plan their keys. Those that the outline lacks become its removed ones.
func (p *planState) setKeys(version *plan.Plan) {
	followed := version.Follow(p.outline)
	if len(p.outline.Nodes) == 0 {
		followed.PlanID = p.id
		p.outline = followed
		return
	}
	for _, e := range followed.Nodes {
		if e.Key > p.outline.LastKey {
			e.Parent = 0
			p.outline.Removed = append(p.outline.Removed, e)
		}
	}
	p.outline.LastKey = followed.LastKey
}

// oldOutline describes the nodes of one version. Each side file had its own, and named a node by its index there.
type oldOutline []plan.Entry

// nodesOf returns a node with its key for each entry of an outline. It returns none for a damaged outline.
func (p *planState) nodesOf(outline oldOutline) indexedNodes {
	if !(plan.Outline{Nodes: outline}).IsTree() {
		return nil
	}
	version := &plan.Plan{ID: p.id, Status: plan.StatusInProgress}
	for i, e := range outline {
		n := &plan.Node{Work: &plan.Work{}, ID: e.ID, Index: i, Kind: e.Kind, Text: e.Label, State: plan.Pending}
		n.Run = plan.Command{Text: e.Command, Form: plan.Explicit}
		if verify, rest, found := strings.Cut(e.Details, "\n"); found { // Outline joins them to the same Details
			n.Verify = plan.Command{Text: verify, Form: plan.Explicit}
			n.Rollback = plan.Command{Text: rest, Form: plan.Explicit}
		}
		if e.Begun {
			n.State = plan.InProgress
		}
		if i > 0 {
			n.Parent = version.Nodes[e.Parent]
			n.Parent.Children = append(n.Parent.Children, n)
		}
		version.Nodes = append(version.Nodes, n)
	}
	p.setKeys(version)
	return version.Nodes
}

type indexedNodes []*plan.Node

// key returns the key of the node at an index, or 0 if there is none.
func (nodes indexedNodes) key(index int) plan.NodeKey {
	if index < 0 || index >= len(nodes) {
		return 0
	}
	return nodes[index].Key
}

// keyOfLast returns the key of the action that ends an outline of only itself and the groups above it, or 0.
func (p *planState) keyOfLast(path oldOutline) plan.NodeKey {
	if len(path) == 0 {
		return 0
	}
	last := path[len(path)-1]
	for _, e := range p.outline.Nodes { // so short an outline cannot tell twins apart
		if e.ID == last.ID && e.Label == last.Label {
			return e.Key
		}
	}
	if len(p.outline.Nodes) == 0 {
		return 0
	}
	return p.nodesOf(path).key(len(path) - 1)
}

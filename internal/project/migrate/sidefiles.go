package migrate

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/timeline"
)

// sideHeader is how each side file says which plan it is of, and what its indexes refer to.
type sideHeader struct {
	PlanID  string     `json:"plan_id"`
	Outline oldOutline `json:"outline"`
}

// convertSideFiles adds the steps that fill a plan's folder. A file that is damaged, or of another plan, is left out.
func (m *migration) convertSideFiles(p *planState) {
	m.convertPatches(p, m.convertTimeline(p))
	if p.sideName == "" {
		return
	}
	m.convertEvidence(p)
	m.convertOverlay(p)
	m.convertUndo(p)
	state := m.state.Plan(p.key)
	var queued int
	if readJSON(m.file("queued-"+p.sideName), &queued) {
		p.add(func() error { return state.SetQueuedRun(queued) })
	}
	if report, err := os.ReadFile(m.file("reports", p.sideName+".txt")); err == nil {
		p.add(func() error {
			_, err := state.SaveReport(string(report))
			return err
		})
	}
}

// readLines decodes the first line of a file into header, and returns those of the others that are whole.
func readLines[Line any](path string, header any) (lines []Line, ok bool) {
	data, _ := os.ReadFile(path)
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	for text := range bytes.Lines(rest) {
		var line Line
		if json.Unmarshal(text, &line) == nil {
			lines = append(lines, line)
		}
	}
	return lines, json.Unmarshal(first, header) == nil
}

func appendLine(data []byte, line any) []byte {
	encoded, _ := json.Marshal(line) // it holds only what was decoded
	return append(append(data, encoded...), '\n')
}

func (m *migration) convertEvidence(p *planState) {
	type line struct {
		Action int    `json:"action"`
		Kind   string `json:"kind,omitempty"`
		Of     string `json:"of,omitempty"`
	}
	var h sideHeader
	lines, ok := readLines[line](m.file("evidence", p.sideName), &h)
	lines = slices.DeleteFunc(lines, func(l line) bool { return l.Action < 0 || l.Action >= len(h.Outline) })
	if !ok || h.PlanID != p.id {
		return
	}
	for _, l := range lines {
		h.Outline[l.Action].Begun = true // the outline is from before the lines
	}
	nodes := p.nodesOf(h.Outline)
	var data []byte
	for _, l := range lines {
		l.Action = int(nodes.key(l.Action))
		data = appendLine(data, l)
	}
	p.add(func() error { return m.state.Plan(p.key).Evidence().Write(data) })
}

// convertTimeline returns the plan's timeline, or nil if it has none.
func (m *migration) convertTimeline(p *planState) *timeline.Log {
	type line struct {
		Entry      json.RawMessage         `json:"entry"`
		Index      *int                    `json:"index"`
		Status     plan.Status             `json:"status"`
		Conditions map[int]json.RawMessage `json:"conditions"`
	}
	var h struct {
		sideHeader
		Status  plan.Status       `json:"status"`
		Nodes   []json.RawMessage `json:"nodes"`
		Dropped int               `json:"dropped"`
	}
	lines, ok := readLines[line](p.timelineFile, &h)
	if !ok || h.PlanID != p.id || len(h.Nodes) != len(h.Outline) {
		return nil
	}
	nodes := p.nodesOf(h.Outline)
	baseline := map[plan.NodeKey]json.RawMessage{}
	for i, n := range nodes {
		baseline[n.Key] = h.Nodes[i]
	}
	data := appendLine(nil, map[string]any{"status": h.Status, "nodes": baseline, "dropped": h.Dropped})
	for _, l := range lines {
		var key plan.NodeKey
		if l.Index != nil {
			key = nodes.key(*l.Index)
		}
		conditions := map[plan.NodeKey]json.RawMessage{}
		for i, condition := range l.Conditions {
			conditions[nodes.key(i)] = condition
		}
		delete(conditions, 0)
		data = appendLine(data, map[string]any{"entry": l.Entry, "node": key, "status": l.Status, "conditions": conditions})
	}
	log := timeline.Parse(data)
	if log != nil {
		p.add(func() error { return m.state.Plan(p.key).Timeline().Write(log.Encode()) })
	}
	return log
}

func (m *migration) convertOverlay(p *planState) {
	var held struct {
		sideHeader
		Steps []struct {
			format.OverlayStep
			Index int `json:"index"`
		} `json:"steps"`
		Unfinished bool `json:"unfinished"`
	}
	if !readJSON(m.file("held", p.sideName), &held) || held.PlanID != p.id {
		return
	}
	nodes := p.nodesOf(held.Outline)
	overlay := format.Overlay{Unfinished: held.Unfinished}
	for _, step := range held.Steps {
		step.Node = nodes.key(step.Index)
		overlay.Steps = append(overlay.Steps, step.OverlayStep)
	}
	p.add(func() error { return m.state.Plan(p.key).SaveOverlay(overlay) })
}

// oldPatch is in a file named WORK-ID, with a hash of the plan's id.
type oldPatch struct {
	store.Patch
	Path    string     `json:"path"`
	Outline oldOutline `json:"outline"`
	Action  int        `json:"action"`
	Time    time.Time  `json:"time"`
}

func (m *migration) convertPatches(p *planState, log *timeline.Log) {
	for _, name := range m.patches() {
		hasID := strings.HasSuffix(name, "-"+hash(p.id))
		var old oldPatch
		if !hasID || !readJSON(m.file("patches", name), &old) || !m.isPatchOf(p, log, &old) {
			continue
		}
		if key := p.nodesOf(old.Outline).key(old.Action); key != 0 {
			p.add(func() error { return m.state.Plan(p.key).SavePatch(key, old.Patch) })
		}
	}
}

// isPatchOf tells a plan's patches from those of an earlier, later or other plan with its id. log may be nil.
func (m *migration) isPatchOf(p *planState, log *timeline.Log, patch *oldPatch) bool {
	namesake := m.old.Plans[patch.Path]
	switch {
	case p.record != nil && patch.Path != p.path && namesake != nil && namesake.Last.ID == p.id:
		return false
	case log == nil || len(log.Entries) == 0:
		return true
	}
	first := log.Entries[0]
	last := log.Entries[len(log.Entries)-1]
	isEarlier := log.Dropped() == 0 && first.What != timeline.Restored && patch.Time.Before(first.Time)
	isLater := p.record == nil && patch.Time.After(last.Time.Add(time.Second))
	return !isEarlier && !isLater
}

package migrate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/undo"
	"planwatchd/internal/rules/run"
)

// oldUndoLog is format 2's. Format 1 had notes instead, which may lie in the same folder.
type oldUndoLog struct {
	sideHeader
	Entries []struct {
		undo.Entry
		Action          int  `json:"action"`
		OnlyRestoreLeft bool `json:"only_restore_left"`
		Spent           bool `json:"spent"`
	} `json:"entries"`
}

// convertUndo adds the steps that move a plan's snapshots, and write its undo log. The old log stays until the end.
func (m *migration) convertUndo(p *planState) {
	dir := m.file("scratch", p.sideName)
	entries := p.readUndoLog(dir)
	notes := m.readNotes(p, dir)
	if len(entries) == 0 && len(notes) == 0 {
		return
	}
	for _, name := range list(dir) {
		if name == "snapshots" || name == "heartbeat" || strings.HasPrefix(name, "ended-") {
			p.add(func() error {
				return move(filepath.Join(dir, name), filepath.Join(m.state.Plan(p.key).UndoDir(), name))
			})
		}
	}
	p.add(func() error {
		log := m.openUndoLog(p)
		imported, err := importNotes(log.Vault(), notes)
		if err != nil {
			return err
		}
		return log.Replace(append(imported, entries...))
	})
}

func (m *migration) openUndoLog(p *planState) *undo.Log {
	f := planfiles.File{Path: p.path}
	if p.file != nil {
		f = *p.file
	}
	f.Document = &format.Document{Plan: &plan.Plan{Key: p.key}} // the log needs only where the plan is, and its key
	return undo.Open(m.files, planfiles.WorkDir(m.files.Root), m.store, &f)
}

func (p *planState) readUndoLog(dir string) (entries []undo.Entry) {
	var log oldUndoLog
	if !readJSON(filepath.Join(dir, "log.json"), &log) || log.PlanID != p.id {
		return nil
	}
	nodes := p.nodesOf(log.Outline)
	for _, old := range log.Entries {
		e := old.Entry
		e.Obsolete = old.Spent
		if old.OnlyRestoreLeft {
			e.Rollback = run.OnlyRestoreLeft
		}
		if nodes.key(old.Action) != 0 {
			e.Nodes = keysUpFrom(nodes[old.Action])
		}
		entries = append(entries, e)
	}
	return entries
}

// keysUpFrom returns the keys of a node and of the groups above it.
func keysUpFrom(n *plan.Node) (keys []plan.NodeKey) {
	for ; n != nil; n = n.Parent {
		keys = append(keys, n.Key)
	}
	return keys
}

// move renames a file or folder. If the folder is there already, because
// an earlier release has worked since a migration was cut off, it gets the files.
func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, name := range list(from) {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

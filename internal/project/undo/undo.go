// Package undo keeps, for one plan, a row of snapshots of the work tree and
// who was at work after each. That tells what an alternative has changed from
// what someone else changed while the run waited or lay stopped.
//
// A run takes a snapshot before each action that may be rolled back, and one when
// it stops. Only the holder of the root's run lock, or of its lock while no run is
// live, uses a log.
package undo

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/work/snapshot"
)

// Log is the work log of one plan.
type Log struct {
	workspace planfiles.Workspace
	store     store.Store
	key       plan.Key
	state     store.Plan
	dir       string
	displaced string
	vault     *snapshot.Vault
	heartbeat *heartbeat // beats while this process has work under way; otherwise nil
}

// Open returns the log of the plan in f, which has its keys. It reads nothing yet.
// Its snapshots leave out the files at the absolute paths in output.
func Open(w planfiles.Workspace, work planfiles.WorkDir, s store.Store, f *planfiles.File, output ...string) *Log {
	tree := w
	tree.Root = string(work)
	skip := []string{planfiles.HistoryDir}
	history, _ := w.Resolve(planfiles.HistoryDir)
	stateDir, _ := planfiles.Folder(s.Dir())
	for _, own := range append([]string{w.Abs(f.Path), f.Target(), history, stateDir}, output...) {
		if path, err := tree.Rel(own); err == nil && path != "." {
			skip = append(skip, path)
		}
	}
	root := s.Root(w.Root)
	l := &Log{workspace: tree, store: s, key: f.Plan.Key, state: root.Plan(f.Plan.Key), displaced: root.Displaced()}
	l.dir = l.state.UndoDir()
	l.vault = snapshot.Open(snapshot.Options{
		Root: tree.Root, Dir: filepath.Join(l.dir, "snapshots"), Skip: skip, IsPlan: tree.HoldsPlan,
	})
	return l
}

const fileName = "log.json"

// Exists reports whether there is a log in the folder that the store has for it.
func Exists(dir string) bool { return exists(filepath.Join(dir, fileName)) }

func (l *Log) file() string { return filepath.Join(l.dir, fileName) }

// load reads the history, with its entries referring to the nodes of p.
func (l *Log) load(p *plan.Plan) (*history, error) {
	h := &history{}
	data, err := os.ReadFile(l.file())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(data, h) != nil:
		return nil, fault.New(fault.BadState, "%s is damaged", l.file()).
			WithHint("delete it; that loses the plan's snapshots")
	case h.Version > store.FormatVersion:
		return nil, fault.New(fault.BadState, "%s was written by a newer planwatchd", l.file()).WithHint("upgrade planwatchd")
	}
	h.resolve(p)
	return h, nil
}

func (l *Log) save(h *history) error {
	dropped := h.dropObsolete()
	err := l.write(h)
	if err == nil && dropped {
		_ = l.vault.Prune(h.snapshots()) // the next to drop an entry tries again
	}
	return err
}

func (l *Log) write(h *history) error {
	h.Version = store.FormatVersion
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return safefile.Write(l.file(), data, 0o600)
}

// add takes a snapshot for e, which ends the last entry, and stores both.
func (l *Log) add(ctx context.Context, h *history, e Entry, request snapshot.Request) (err error) {
	if last := h.last(); last != nil && l.heartbeat == nil {
		switch last.Worker {
		case ByRun: // its process died
			last.Until = l.lastHeartbeat()
		case ByPerson:
			last.Until = l.endOfPersonsWork(*last)
		case ByNobody:
		}
	}
	if len(h.Entries) == 0 {
		if err := l.state.SyncOutline(); err != nil {
			return err
		}
	}
	e.Snapshot, err = l.vault.Take(ctx, request)
	if err != nil {
		return err
	}
	h.Entries = append(h.Entries, e)
	if err := l.save(h); err != nil {
		h.Entries = h.Entries[:len(h.Entries)-1]
		_ = l.vault.Prune(h.snapshots()) // a full disk is not to stay full
		return err
	}
	l.setWorking(e.Worker == ByRun)
	return nil
}

// Begin saves what rolling back an action will need, before the run starts it.
func (l *Log) Begin(ctx context.Context, p *plan.Plan, action *plan.Node) error {
	return l.begin(ctx, p, action, ByRun)
}

// BeginForPerson is Begin for an action that someone else is to do. They may have begun
// since an earlier call, so that one's snapshot is kept.
func (l *Log) BeginForPerson(ctx context.Context, p *plan.Plan, action *plan.Node) error {
	return l.begin(ctx, p, action, ByPerson)
}

func (l *Log) begin(ctx context.Context, p *plan.Plan, action *plan.Node, by Worker) error {
	h, err := l.load(p)
	if err != nil {
		return err
	}
	last := h.last()
	if by == ByPerson && last != nil && last.startsWork() && last.Worker == by && last.Action == action.Index {
		return nil
	}
	e := entryFor(action, by)
	e.Saved = map[string][]string{}
	request := snapshot.Request{Since: h.baselinesAround(action)}
	for _, declared := range action.ToRestore() {
		e.Saved[declared], err = l.pathsFor(action, declared)
		if err != nil {
			return err
		}
		request.Paths = append(request.Paths, e.Saved[declared]...)
	}
	restoresAll := slices.Contains(action.ToRestore(), plan.WholeTree)
	e.Comparable = restoresAll || engine.MayBeCompared(action)
	request.Whole = e.Comparable
	request.CompareOnly = !restoresAll
	if !request.Whole && len(request.Paths)+len(request.Since) == 0 {
		return l.pause(ctx, p, h)
	}
	return l.add(ctx, h, e, request)
}

// pathsFor returns the files and folders that one Restore path stands for now.
func (l *Log) pathsFor(action *plan.Node, declared string) ([]string, error) {
	parts := plan.SplitPaths(declared)
	switch quoted := slices.Contains(action.RestoreQuoted, declared); {
	case declared == plan.WholeTree:
		return nil, nil
	case l.workspace.Exists(declared):
	case quoted && len(parts) > 1: // a list, unless the action is about to make a file of that name
		for i := range parts {
			parts[i] = filepath.Clean(parts[i])
		}
		return append(parts, declared), nil
	case !quoted && (strings.Contains(declared, " ") || strings.HasSuffix(declared, ".")):
		return nil, fault.New(fault.InvalidPlan, "Restore: names %q, which is no file and reads like prose", declared).
			WithHint("list only paths, with commas between; put one in backticks if it really has such a name")
	}
	return []string{declared}, nil
}

// Pause ends the work that this process has under way, if any. What changes from now on is someone else's.
func (l *Log) Pause(ctx context.Context, p *plan.Plan) error {
	if l.heartbeat == nil {
		return nil
	}
	h, err := l.load(p)
	if err != nil {
		return err
	}
	return l.pause(ctx, p, h)
}

// EndWork is Pause for a person's work too. An agent's work, which lands from its copy, is never part of a span.
func (l *Log) EndWork(ctx context.Context, p *plan.Plan) error {
	h, err := l.load(p)
	if err != nil {
		return err
	}
	return l.pause(ctx, p, h)
}

// PauseDead is Pause for whoever has found the run dead, and has ended its commands.
func (l *Log) PauseDead(ctx context.Context, p *plan.Plan) error {
	h, err := l.load(p)
	if err != nil || h.last() == nil || h.last().Worker != ByRun {
		return err
	}
	return l.pause(ctx, p, h)
}

func (l *Log) pause(ctx context.Context, p *plan.Plan, h *history) error {
	last := h.last()
	if last == nil || last.Worker == ByNobody {
		return nil
	}
	e := entryFor(nil, ByNobody)
	if position := engine.Next(p); position.Need == engine.Continue && !position.Node.HandedOver {
		e = entryFor(position.Node, ByNobody)
	}
	var request snapshot.Request
	if last.Action != noAction {
		request.Since = h.baselinesAround(p.Nodes[last.Action])
	}
	if len(request.Since) == 0 { // nothing can go back to before now
		l.setWorking(false)
		last.Worker = ByNobody
		return l.save(h)
	}
	return l.add(ctx, h, e, request)
}

// CancelBegin undoes Begin for an action whose command was not started after all.
func (l *Log) CancelBegin(p *plan.Plan, action *plan.Node) error {
	h, err := l.load(p)
	if err != nil || l.heartbeat == nil || h.last() == nil || h.last().Action != action.Index {
		return err
	}
	l.setWorking(false)
	*h.last() = Entry{Snapshot: h.last().Snapshot, Worker: ByNobody, Action: noAction}
	return l.save(h)
}

// NoteRetry records which actions of p are rolled back, before reopening them hides that.
// It lets a rollback that was cut off run again, and reports whether there was one.
func (l *Log) NoteRetry(p *plan.Plan) (wasCutOff bool, err error) {
	h, err := l.load(p)
	if err != nil || len(h.Entries) == 0 {
		return false, err
	}
	for i, e := range h.Entries {
		if e.Rollback == run.RollbackCutOff {
			h.Entries[i].Rollback = ""
			wasCutOff = true
		}
	}
	return wasCutOff, l.save(h)
}

// Vault returns where the log's snapshots are.
func (l *Log) Vault() *snapshot.Vault { return l.vault }

// Replace durably makes these the log's entries, and deletes the snapshots that none of them has.
func (l *Log) Replace(entries []Entry) error {
	h := &history{Entries: entries}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	if err := l.write(h); err != nil {
		return err
	}
	_ = l.vault.Prune(h.snapshots()) // the next to drop an entry tries again
	return nil
}

// Close stops the heartbeat. Work that was not paused is then taken to have ended now.
func (l *Log) Close() { l.setWorking(false) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

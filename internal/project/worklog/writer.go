package worklog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"planwatchd/internal/plan"
	"planwatchd/internal/rules/landing"
	"planwatchd/internal/rules/run"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/delta"
)

// Writer changes a log, one of its copies and the checkout. A process has one for a plan at most, and those
// of its lanes. They must be used one at a time.
type Writer struct {
	*shared
	lane *lane
	copy *workcopy.Copy
	// holds is the node whose work the copy has, on top of its last Sync. It is 0 if that is not known.
	holds plan.NodeKey
	// clashes says that the copy lacks that node's saved work, which conflicts with the checkout.
	clashes bool
	// isCaptured says that the saved work is as the copy has it. mixed is nil unless some of it has been put back.
	isCaptured bool
	mixed      *mix
	// isSpoilt says that the copy is to be made anew before anything else is done there.
	isSpoilt bool
	// checked is the checkout on top of which work was last saved.
	checked    workcopy.Fingerprint
	leftBehind []workcopy.LeftBehind
}

// shared is what the writers of a log's copies share.
type shared struct {
	Log
	h       *history
	site    Site
	writers []*Writer // by lane
	touched []plan.NodeKey
	changed map[string]bool // the paths that the plan's work has changed; nil until they are needed
	saved   []byte          // h as it was last saved, or nil
}

// save is Log.save, unless nothing has changed since the last.
func (s *shared) save(h *history) error {
	data, _ := json.Marshal(h) // Log.save reports that
	if data != nil && bytes.Equal(data, s.saved) {
		return nil
	}
	s.saved = nil
	err := s.Log.save(h)
	if err == nil {
		s.saved = data
	}
	return err
}

func (l Log) copyAt(site Site, lane int) *workcopy.Copy {
	options := site.Options(filepath.Join(l.dir, "copy"))
	if lane > 0 {
		options.Origin = options.State
		options.State += fmt.Sprint("-", lane)
		options.Dir += fmt.Sprint("-", lane)
	}
	return workcopy.Open(options)
}

func (l Log) removeCopies(h *history) error {
	errs := make([]error, len(h.Lanes))
	var removing sync.WaitGroup
	for i := range h.Lanes {
		removing.Go(func() { errs[i] = l.copyAt(*h.Site, i).Remove() })
	}
	removing.Wait()
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	h.Lanes = nil
	return nil
}

func (l Log) writerOf(h *history) *Writer {
	return (&shared{Log: l, h: h, site: *h.Site}).Lane(0)
}

// Lane returns the writer of a copy in which a turn goes on beside others. Lane 0 is the run's own copy, which
// must have been made first.
func (s *shared) Lane(number int) *Writer {
	for i := len(s.writers); i <= number; i++ {
		if i == len(s.h.Lanes) {
			s.h.Lanes = append(s.h.Lanes, &lane{})
		}
		s.writers = append(s.writers, &Writer{shared: s, lane: s.h.Lanes[i], copy: s.copyAt(s.site, i)})
		s.writers[i].copy.ShareWith(s.writers[0].copy)
	}
	return s.writers[number]
}

// Writer finishes what an earlier process left under way, and returns a writer for a site. It copies nothing yet.
func (l Log) Writer(ctx context.Context, site Site) (*Writer, error) {
	if err := l.Settle(ctx); err != nil {
		return nil, err
	}
	h, err := l.load()
	if err != nil {
		return nil, err
	}
	if old := h.Site; old != nil && (old.Dir != site.Dir || old.Checkout != site.Checkout) {
		if err := l.removeCopies(h); err != nil {
			return nil, err
		}
	}
	h.Site = &site
	return l.writerOf(h), l.save(h)
}

// Settle finishes a change to the checkout that was cut off, and saves the work that was under way.
// The processes that did that work must have ended.
func (l Log) Settle(ctx context.Context) error {
	h, err := l.load()
	if err != nil || h.Site == nil {
		return err
	}
	w := l.writerOf(h)
	for i := range h.Lanes {
		err = errors.Join(err, w.Lane(i).settle(ctx))
	}
	return err
}

func (w *Writer) settle(ctx context.Context) error {
	if i := slices.IndexFunc(w.h.Entries, func(e entry) bool { return e.Pending }); i >= 0 {
		if _, err := w.finish(ctx, w.h.Entries[i].ID); err != nil {
			return err
		}
	}
	return w.Capture(ctx)
}

// RemoveCopy frees the copy, once nothing in it is unsaved.
func (l Log) RemoveCopy(ctx context.Context) error {
	if err := l.Settle(ctx); err != nil {
		return err
	}
	return l.DiscardCopy()
}

// DiscardCopy frees the copy without saving anything, as where the checkout is gone.
func (l Log) DiscardCopy() error {
	h, err := l.load()
	if err != nil || h.Site == nil {
		return err
	}
	if err := l.removeCopies(h); err != nil {
		return err
	}
	h.Site = nil
	return l.save(h)
}

// CopyDirs returns the folders of the plan's copies.
func (l Log) CopyDirs() (dirs []string) {
	if h, err := l.load(); err == nil && h.Site != nil {
		for i := range h.Lanes {
			dirs = append(dirs, l.copyAt(*h.Site, i).Dir())
		}
	}
	return dirs
}

// Copy returns the copy, to say where it is.
func (w *Writer) Copy() *workcopy.Copy { return w.copy }

// Work is Log.Work without reading the file.
func (w *Writer) Work(p *plan.Plan) map[plan.NodeKey]run.Work { return w.h.work(p) }

// PopTouched reports whether this writer has recorded any work for an action since it was last asked.
func (w *Writer) PopTouched(action plan.NodeKey) bool {
	before := len(w.touched)
	w.touched = slices.DeleteFunc(w.touched, func(key plan.NodeKey) bool { return key == action })
	return len(w.touched) < before
}

// LeftBehind returns what the copy lacks.
func (w *Writer) LeftBehind() []workcopy.LeftBehind { return w.leftBehind }

// sync makes the copy equal to the checkout.
// The build output of resumed may stay, and that of other unlanded work goes.
func (w *Writer) sync(ctx context.Context, resumed plan.NodeKey) (err error) {
	w.holds = 0
	w.clashes = false
	if err := w.settle(ctx); err != nil {
		return err
	}
	w.isCaptured = false
	w.mixed = nil
	w.isSpoilt = false
	clean := w.lane.BuiltFor != 0 && w.lane.BuiltFor != resumed
	w.leftBehind, err = w.copy.Sync(ctx, clean)
	if err == nil && clean {
		w.lane.BuiltFor = 0
	}
	return err
}

// BeginCommand notes the checkout as it is, before a command or a person works there for an action.
// Call Capture afterwards.
func (w *Writer) BeginCommand(ctx context.Context, action plan.NodeKey, isRollback bool) error {
	next := uncaptured{Node: action, Kind: byCommand}
	if isRollback {
		next.Kind = byRollback
	}
	if w.lane.Uncaptured != nil && *w.lane.Uncaptured == next {
		return nil
	}
	if err := w.sync(ctx, 0); err != nil {
		return err
	}
	return w.begin(next)
}

func (w *Writer) begin(work uncaptured) error {
	w.touched = append(w.touched, work.Node)
	w.lane.Uncaptured = &work
	err := w.save(w.h)
	if err != nil {
		w.lane.Uncaptured = nil
	}
	return err
}

// Capture stores what the work under way has changed, if there is any. If the copy has been lost, as
// in a reboot, so has that.
func (w *Writer) Capture(ctx context.Context) error {
	work := w.lane.Uncaptured
	if work == nil {
		return nil
	}
	var err error
	if work.Kind == byAgent {
		var held []landing.Held
		held, err = w.saveStep(ctx, work.Node, work.Text)
		s := w.stepOf(work.Node)
		s.Held = append(s.Held, held...)
		s.IsLost = errors.Is(err, workcopy.ErrNoCopy)
	} else {
		err = w.captureCommand(ctx, *work)
	}
	if errors.Is(err, workcopy.ErrNoCopy) {
		w.holds = 0
	} else if err != nil {
		return err
	}
	w.lane.Uncaptured = nil
	return w.save(w.h)
}

func (w *Writer) captureCommand(ctx context.Context, work uncaptured) error {
	e := entry{ID: rand.Text(), Node: work.Node, Kind: work.Kind}
	files, err := w.copy.CaptureCheckout(ctx, w.entryFile(e.ID))
	if err != nil {
		return err
	}
	w.h.Entries = append(w.h.Entries, e)
	w.noteChanged(files)
	return nil
}

// Changed returns the absolute paths that the plan's work has changed so far.
func (w *Writer) Changed() (paths []string) {
	for _, path := range slices.Sorted(maps.Keys(w.changedPaths())) {
		paths = append(paths, filepath.Join(w.copy.Top(), path))
	}
	return paths
}

// changedPaths returns the paths that the plan's work has changed so far.
func (w *Writer) changedPaths() map[string]bool {
	if w.changed != nil {
		return w.changed
	}
	w.changed = map[string]bool{}
	for _, e := range w.h.filter(entry.isLive) {
		if d, err := delta.Open(w.entryFile(e.ID)); err == nil { // without it, more is held back
			w.noteChanged(d.Files)
			d.Close()
		}
	}
	return w.changed
}

func (w *Writer) noteChanged(files []delta.File) {
	for _, f := range files {
		if w.changed != nil && f.Class == landing.Work {
			w.changed[f.Path] = true
		}
	}
}

// remove deletes files that nothing refers to any more. One that stays goes with the log's folder.
func remove(paths ...string) {
	for _, path := range paths {
		_ = os.Remove(path)
	}
}

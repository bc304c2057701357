package planfiles

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
)

// Cache keeps what can be worked out again. It may lose anything.
type Cache interface {
	Cached(name string) []byte
	Cache(name string, data []byte)
}

const (
	// indexCache names the ids of the archives, which would otherwise have to be parsed for them.
	indexCache = "archive ids"
	// indexFrom is how many archives make an index worth writing.
	indexFrom = 16
	// indexAfter is how old an archive must be for the index: a second change within a tick of the file clock won't show.
	indexAfter = 2 * time.Second
)

// A Catalog finds plans in the history, and parses few others on the way.
// It lists the history when it is first asked, and knows of no later change.
type Catalog struct {
	workspace Workspace
	entries   []*archiveEntry // by name; nil until they are listed
	byArrival []*archiveEntry // the newest first
	index     map[string]indexedID
	skimmed   bool // likeliestFirst has been called
	indexGrew bool // since it was last saved
}

type archiveEntry struct {
	path, target string
	arrived      time.Time
	size         int64
	id           *string // nil until it is known
}

// indexedID is the id that an archive had at a certain change time and size.
type indexedID struct {
	ID      string `json:"id"`
	Changed int64  `json:"changed"`
	Size    int64  `json:"size"`
}

// Catalog returns a new catalog of the history.
func (w Workspace) Catalog() *Catalog { return &Catalog{workspace: w} }

// historyFolder is a folder of archives: as we name it, and where it really is.
type historyFolder struct{ path, target string }

func (w Workspace) historyFolders() (folders []historyFolder) {
	if target, err := w.Resolve(HistoryDir); err == nil {
		folders = append(folders, historyFolder{HistoryDir, target})
	}
	if w.StateHistory != "" {
		folders = append(folders, historyFolder{w.StateHistory, w.StateHistory})
	}
	return folders
}

func (h historyFolder) entry(name string) *archiveEntry {
	return &archiveEntry{path: filepath.Join(h.path, name), target: filepath.Join(h.target, name)}
}

// listHistory returns the files that may be archives, by name, which puts the oldest first.
func (w Workspace) listHistory() []*archiveEntry {
	entries := []*archiveEntry{}
	for _, folder := range w.historyFolders() {
		names, _ := os.ReadDir(folder.target) // an unreadable history holds nothing that we can use
		for _, e := range names {
			if IsMarkdown(e.Name()) {
				entries = append(entries, folder.entry(e.Name()))
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b *archiveEntry) int {
		return strings.Compare(filepath.Base(a.path), filepath.Base(b.path))
	})
	return entries
}

// read returns nil if the file is no plan, or cannot be read.
func (e *archiveEntry) read() *File {
	f, _ := Workspace{}.load(e.path, e.target, true, nil)
	return f
}

func (c *Catalog) list() {
	if c.entries != nil {
		return
	}
	c.entries = c.workspace.listHistory()
	for _, e := range slices.Backward(c.entries) {
		var stat unix.Stat_t
		if unix.Lstat(e.target, &stat) == nil {
			e.arrived = time.Unix(stat.Ctim.Unix())
			e.size = stat.Size
			c.byArrival = append(c.byArrival, e)
		}
	}
	slices.SortStableFunc(c.byArrival, func(a, b *archiveEntry) int { return b.arrived.Compare(a.arrived) })
}

// Archived is Workspace.Archived.
func (c *Catalog) Archived(id string, since time.Time) *File {
	f, _ := c.Seek(id, since, nil, nil)
	return f
}

// Seek is Archived for a caller that skips some paths, or may run out of time. Either function may be nil.
// sure is false if time ran out before it had an answer. What it has parsed by then goes
// into the index, so the next caller gets further.
func (c *Catalog) Seek(
	id string, since time.Time, skip func(path string) bool, hasTime func() bool,
) (f *File, sure bool) {
	const (
		fileClock = 10 * time.Millisecond // how far a file's times may lag
		always    = 8                     // of the newest are looked at in any case
	)
	since = since.Add(-fileClock)
	c.list()
	defer c.saveIndex()
	for i, e := range c.byArrival {
		if e.arrived.Before(since) {
			break
		}
		if i >= always && c.idOf(e) == nil && hasTime != nil && !hasTime() {
			return nil, false
		}
		if f := c.readIfIs(e, id); f != nil && (skip == nil || !skip(f.Path)) {
			return f, true
		}
	}
	return nil, true
}

// dependency returns the archive that a depends-on means: a completed one with this id, or else the first, or nil.
// The name of a completed one is cached, since the prompt hook asks again and again.
func (c *Catalog) dependency(id string) (first *File) {
	if id == "" {
		return nil
	}
	cacheName := "completed " + id
	if name := filepath.Base(string(c.workspace.cached(cacheName))); IsMarkdown(name) {
		for _, folder := range c.workspace.historyFolders() {
			if f := folder.entry(name).read(); f != nil && f.Plan.ID == id && isCompleted(f) && f.Plan.Valid() {
				return f
			}
		}
	}
	c.list()
	defer c.saveIndex()
	for e := range c.likeliestFirst(id) {
		f := c.readIfIs(e, id)
		if f != nil && isCompleted(f) {
			c.workspace.cache(cacheName, []byte(filepath.Base(f.Path)))
			return f
		}
		first = cmp.Or(first, f)
	}
	return first
}

// likeliestFirst yields every entry. The first time, it begins with the unparsed ones
// whose bytes hold the id, since reading a file costs far less than parsing it.
func (c *Catalog) likeliestFirst(id string) iter.Seq[*archiveEntry] {
	return func(yield func(*archiveEntry) bool) {
		var later []*archiveEntry
		skim := !c.skimmed
		c.skimmed = true
		for _, e := range c.entries {
			if skim && c.idOf(e) == nil && !e.startHolds(id) {
				later = append(later, e)
			} else if !yield(e) {
				return
			}
		}
		slices.Values(later)(yield)
	}
}

func (e *archiveEntry) startHolds(id string) bool {
	head, _, _ := safefile.ReadHead(e.target, sniffBytes) // it is tried again later
	return bytes.Contains(head, []byte(id))
}

func isCompleted(f *File) bool { return f.Plan.Status == plan.StatusCompleted }

// readIfIs reads an archive if it has this id, or with "" any. Otherwise it returns nil.
func (c *Catalog) readIfIs(e *archiveEntry, id string) *File {
	if id == "" {
		return e.read()
	}
	if known := c.idOf(e); known != nil && *known != id {
		return nil
	}
	f := e.read()
	if f == nil {
		e.id = new("")
		return nil
	}
	if e.id == nil && time.Since(e.arrived) > indexAfter {
		c.index[e.path] = indexedID{f.Plan.ID, e.arrived.UnixNano(), e.size}
		c.indexGrew = true
	}
	e.id = new(f.Plan.ID)
	if f.Plan.ID != id {
		return nil
	}
	return f
}

// idOf returns the id of an archive that has been parsed, or has not changed since it was indexed. Otherwise it is nil.
func (c *Catalog) idOf(e *archiveEntry) *string {
	if e.id != nil {
		return e.id
	}
	if c.index == nil {
		var stored map[string]indexedID
		_ = json.Unmarshal(c.workspace.cached(indexCache), &stored) // there may be none
		c.index = map[string]indexedID{}
		for _, listed := range c.entries {
			known, found := stored[listed.path]
			if found && known.Changed == listed.arrived.UnixNano() && known.Size == listed.size {
				c.index[listed.path] = known
			}
		}
	}
	if known, found := c.index[e.path]; found {
		e.id = &known.ID
	}
	return e.id
}

func (c *Catalog) saveIndex() {
	if c.indexGrew && len(c.entries) >= indexFrom {
		data, _ := json.Marshal(c.index) // strings and numbers always encode
		c.workspace.cache(indexCache, data)
		c.indexGrew = false
	}
}

func (w Workspace) cached(name string) []byte {
	if w.Cache == nil {
		return nil
	}
	return w.Cache.Cached(name)
}

func (w Workspace) cache(name string, data []byte) {
	if w.Cache != nil {
		w.Cache.Cache(name, data)
	}
}

package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/patch"
	"planwatchd/internal/plan"
)

// The caps on the patches of a root. The newest is always kept.
const (
	MaxPatches    = 1000
	MaxPatchBytes = 64 << 20
)

// Patch is what an action changed.
type Patch struct {
	formatStamp
	patch.Patch
	// Failure says why the patch could not be written, if it could not.
	Failure string `json:"failure,omitempty"`
	// Path is where the plan was, and Action an index in its Outline of that time.
	Path    string       `json:"path"`
	Outline plan.Outline `json:"outline"`
	Action  int          `json:"action"`
	Time    time.Time    `json:"time"`
}

func (r Root) patchesDir() string { return filepath.Join(r.dir, "patches") }

// SavePatch stores a patch, and pushes out the oldest. work names the attempts that it covers, and sorts by
// their start. It replaces an earlier patch of the same work.
func (r Root) SavePatch(planID, work string, p Patch) error {
	p.Version = formatVersion
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	name := work + "-" + key(planID)
	if err := write(filepath.Join(r.patchesDir(), name), data); err != nil {
		return err
	}
	entries, _ := os.ReadDir(r.patchesDir()) // the next patch tries again
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name() == name })
	count := 1
	size := int64(len(data))
	for _, e := range slices.Backward(entries) {
		if info, err := e.Info(); err == nil {
			size += info.Size()
		}
		count++
		if count > MaxPatches || size > MaxPatchBytes {
			_ = os.Remove(filepath.Join(r.patchesDir(), e.Name())) // the next patch tries again
		}
	}
	return nil
}

// FindPatch returns the newest patch of a plan that matches, or nil.
func (r Root) FindPatch(planID string, matches func(*Patch) bool) (*Patch, error) {
	entries, err := os.ReadDir(r.patchesDir())
	if err != nil && !isMissing(err) {
		return nil, err
	}
	for _, e := range slices.Backward(entries) {
		if !strings.HasSuffix(e.Name(), "-"+key(planID)) {
			continue
		}
		p := &Patch{}
		if _, err := load(filepath.Join(r.patchesDir(), e.Name()), p); err != nil {
			return nil, err
		}
		if matches(p) {
			return p, nil
		}
	}
	return nil, nil
}

package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/work/patch"
)

// The caps on the patches of a plan. The newest is always kept.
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
}

func (p Plan) patchesDir() string { return p.file("patches") }

func patchSuffix(action plan.NodeKey) string { return fmt.Sprintf("-%d.json", action) }

// SavePatch stores an action's patch, and pushes out the oldest. work names the attempts that it covers, and
// sorts by their start. It replaces an earlier patch of the same work.
func (p Plan) SavePatch(action plan.NodeKey, work string, saved Patch) error {
	saved.Version = FormatVersion
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	name := work + patchSuffix(action)
	if err := write(filepath.Join(p.patchesDir(), name), data); err != nil {
		return err
	}
	entries, _ := os.ReadDir(p.patchesDir()) // the next patch tries again
	room := quota{files: MaxPatches - 1, bytes: MaxPatchBytes - int64(len(data))}
	for _, e := range slices.Backward(entries) {
		if e.Name() != name {
			room.keepOrDelete(filepath.Join(p.patchesDir(), e.Name()))
		}
	}
	return nil
}

// Patch returns the newest patch of an action, or nil.
func (p Plan) Patch(action plan.NodeKey) (*Patch, error) {
	entries, err := os.ReadDir(p.patchesDir())
	if err != nil && !isMissing(err) {
		return nil, err
	}
	for _, e := range slices.Backward(entries) {
		if strings.HasSuffix(e.Name(), patchSuffix(action)) {
			saved := &Patch{}
			_, err := load(filepath.Join(p.patchesDir(), e.Name()), saved)
			return saved, err
		}
	}
	return nil, nil
}

// quota is the room that is left for the files of a capped folder.
type quota struct {
	files int
	bytes int64
}

// keepOrDelete counts a file, and deletes it if there is no room. The caller begins with the newest.
func (q *quota) keepOrDelete(path string) {
	q.files--
	if info, err := os.Stat(path); err == nil {
		q.bytes -= info.Size()
	}
	if q.files < 0 || q.bytes < 0 {
		_ = os.Remove(path) // the next save tries again
	}
}

package store

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/work/patch"
)

// The caps on the patches of a plan.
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

func (p Plan) patchFile(action plan.NodeKey) string {
	return filepath.Join(p.patchesDir(), fmt.Sprintf("%d.json", action))
}

// SavePatch replaces an action's patch, and pushes out the oldest of the others.
func (p Plan) SavePatch(action plan.NodeKey, saved Patch) error {
	if err := save(p.patchFile(action), &saved); err != nil {
		return err
	}
	entries, _ := os.ReadDir(p.patchesDir()) // the next patch tries again
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := quota{files: MaxPatches, bytes: MaxPatchBytes}
	for _, info := range files {
		room.keepOrDelete(filepath.Join(p.patchesDir(), info.Name()))
	}
	return nil
}

// Patch returns the patch of an action, or nil.
func (p Plan) Patch(action plan.NodeKey) (*Patch, error) {
	saved := &Patch{}
	if data, err := load(p.patchFile(action), saved); data == nil {
		return nil, err
	}
	return saved, nil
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

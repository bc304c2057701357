package setup

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
)

const (
	receiptName    = "planwatchd-setup.json"
	receiptVersion = 1
)

// receipt is stored beside an agent's settings, and records what Install created. Without it Remove still takes out
// our entries, but may leave an empty file or folder, or an older skill.
type receipt struct {
	file file

	Version     int                  `json:"version"`
	Executable  string               `json:"executable"`
	Created     []string             `json:"created,omitempty"` // files and folders, sorted
	SkillSum    string               `json:"skill_sum,omitempty"`
	PluginSum   string               `json:"plugin_sum,omitempty"`
	UndoPatches map[string]undoPatch `json:"mends,omitempty"` // by file name
}

func readReceipt(path string) (receipt, error) {
	f, err := readFile(path)
	if err != nil {
		return receipt{}, err
	}
	var r receipt
	if f.exists && (json.Unmarshal(f.data, &r) != nil || r.Version != receiptVersion) {
		return receipt{}, fault.New(fault.BadState, "%s is damaged, or from a newer planwatchd", path).
			WithHint("upgrade planwatchd, or delete that file")
	}
	r.file = f
	r.Version = receiptVersion
	if r.UndoPatches == nil {
		r.UndoPatches = map[string]undoPatch{}
	}
	return r, nil
}

func (r *receipt) encode() ([]byte, error) {
	data, err := json.MarshalIndent(r, "", "  ")
	return append(data, '\n'), err
}

// noteCreated records path and the folders above it, as far as they are missing.
func (r *receipt) noteCreated(path string) {
	for ; !safefile.Exists(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		r.addCreated(path)
	}
}

func (r *receipt) addCreated(path string) {
	if i, found := slices.BinarySearch(r.Created, path); !found {
		r.Created = slices.Insert(r.Created, i, path)
	}
}

func (r *receipt) removeEmptyFolders() {
	for _, path := range slices.Backward(r.Created) {
		_ = syscall.Rmdir(path) // fails, as it should, on files, links and folders in use
	}
}

// undoPatch turns a file stripped of our entries back into the original.
// Stripping cannot know whether an empty list, or the file itself, was there
// before. The two texts differ in nothing else, so a patch holds no setting.
type undoPatch struct {
	Sum   string       `json:"sum,omitempty"` // of the stripped text
	Edits []udiff.Edit `json:"edits,omitempty"`
}

func newUndoPatch(stripped, original string) undoPatch {
	if stripped == original {
		return undoPatch{}
	}
	return undoPatch{Sum: sum(stripped), Edits: udiff.Strings(stripped, original)}
}

// apply returns the original, or stripped if the user has changed it since.
func (p undoPatch) apply(stripped string) string {
	if p.Sum != sum(stripped) {
		return stripped
	}
	original, err := udiff.Apply(stripped, p.Edits)
	if err != nil {
		return stripped
	}
	return original
}

func sum(s string) string {
	digest := sha256.Sum256([]byte(s))
	return hex.EncodeToString(digest[:])
}

package branch

import (
	"encoding/json"
	"os"
	"path/filepath"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/text"
)

// A claim says that a branch and a worktree are ours. It is written to our state before either is made.
type claim struct {
	Name string `json:"name"`
	Base string `json:"base"` // the commit that the branch starts from

	// Ready says that the worktree has been filled. From then on it may hold work.
	Ready bool `json:"ready"`
}

func claimPath(state string) string { return filepath.Join(state, "branch.json") }

// A history is what we have done to the branch. It lies in the worktree's git folder, and goes with that.
type history struct {
	// Tip is the last commit that the worktree's index was known to be in step with.
	Tip string `json:"tip"`
	// Pending is a commit that the branch is about to be moved to.
	Pending string `json:"pending,omitempty"`
	// Commits has the hash for each Commit.ID, or "" if there was nothing to commit.
	Commits map[string]string `json:"commits"`
}

func historyPath(gitDir string) string { return filepath.Join(gitDir, "planwatchd.json") }

// load leaves the record as it is if there is no file.
func load(path string, record any) error {
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, record); err != nil {
		return fault.New(fault.BadState, "%s is damaged: %v", text.Escape(path), err)
	}
	return nil
}

func save(path string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return safefile.Write(path, data, 0o600)
}

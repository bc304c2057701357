package ledger

// Worktree is where a plan that has been given a branch does its work. It need not exist.
type Worktree struct {
	Branch string `json:"branch"`
	// Dir is our folder for it, and WorkDir the root's place in it.
	Dir     string `json:"dir"`
	WorkDir string `json:"work_dir"`
}

// ChooseWorktree records that all of the plan's work is to be done on a branch.
func (r *Record) ChooseWorktree(w Worktree) { r.Worktree = w }

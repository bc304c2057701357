package project

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/work/branch"
	workcopy "planwatchd/internal/work/copy"
)

// Worktree is where a plan on a branch works. For any other plan its Branch is "", and its methods do nothing.
type Worktree struct {
	ledger.Worktree
	project *Project
	key     plan.Key
}

// WorktreeOf returns the worktree of the plan with a key, which may have ended.
func (p *Project) WorktreeOf(key plan.Key) Worktree {
	known := p.StoredLedger()
	if path := known.PathOf(key); path != "" {
		return Worktree{known.Plans[path].Worktree, p, key}
	}
	return Worktree{p.state.Plan(key).Worktree(), p, key}
}

// WorkDirOf returns the folder where a plan's work happens. That is the root until a run has made its branch.
func (p *Project) WorkDirOf(f *planfiles.File) planfiles.WorkDir {
	p.Identify(f)
	if w := p.WorktreeOf(f.Plan.Key); w.IsMade() {
		return planfiles.WorkDir(w.WorkDir)
	}
	return planfiles.WorkDir(p.Files.Root)
}

// PlaceWorktree says where a plan's worktree for a branch is to be. It does not make it.
func (p *Project) PlaceWorktree(ctx context.Context, key plan.Key, name string) (ledger.Worktree, error) {
	dir, err := workcopy.LastingPlace(p.store.Dir(), p.Files.Root, string(key)+"/worktree")
	workDir := workcopy.Layout(ctx, workcopy.Options{Root: p.Files.Root, Dir: dir}).WorkDir
	return ledger.Worktree{Branch: name, Dir: dir, WorkDir: workDir}, err
}

func (w Worktree) stateDir() string { return w.project.state.Plan(w.key).WorktreeStateDir() }

func (w Worktree) options() workcopy.Options {
	site := w.project.Site(planfiles.WorkDir(w.project.Files.Root))
	site.Dir = w.Dir
	return site.Options(w.stateDir())
}

// RunLock returns the lock of the plan's work folder.
func (w Worktree) RunLock() store.RunLock {
	if w.Branch == "" {
		return w.project.state.RunLock("")
	}
	return w.project.state.RunLock(w.key)
}

// IsMade reports whether a run has made the branch. The worktree may be gone since.
func (w Worktree) IsMade() bool { return w.Branch != "" && branch.IsMade(w.stateDir()) }

// Path returns WorkDir if that exists, and else "".
func (w Worktree) Path() string {
	if w.Branch == "" || !safefile.Exists(w.WorkDir) {
		return ""
	}
	return w.WorkDir
}

// Open makes the branch and the worktree, where they are missing. It needs the RunLock.
func (w Worktree) Open(ctx context.Context) (err error) {
	if w.Branch != "" {
		_, err = branch.Create(ctx, w.options(), w.Branch)
	}
	return err
}

// LeftBehind returns what the checkout had, and the worktree was not given.
func (w Worktree) LeftBehind() []workcopy.LeftBehind {
	if w.Branch == "" {
		return nil
	}
	return workcopy.LeftOutOfCarryOver(w.options())
}

// Translator returns what makes a text name the worktree wherever it names the checkout.
func (w Worktree) Translator() func(string) string {
	if !w.IsMade() {
		return func(text string) string { return text }
	}
	return workcopy.Open(w.options()).Translate
}

// TranslateBack makes a text name the checkout wherever it names the worktree.
func (w Worktree) TranslateBack(text string) string {
	if !w.IsMade() {
		return text
	}
	return workcopy.Open(w.options()).TranslateBack(text)
}

// Close removes the worktree, unless it holds work that no commit does. It needs the RunLock.
func (w Worktree) Close(ctx context.Context) (left run.Worktree) {
	if !w.IsMade() {
		return left
	}
	uncommitted, listErr := branch.Uncommitted(ctx, w.options())
	unsaved, err := branch.Close(ctx, w.options(), w.Branch)
	left = run.Worktree{Path: w.Path(), Unsaved: unsaved, OwnEdits: branch.OwnEdits(ctx, w.options(), w.Branch)}
	if len(unsaved) > 0 {
		left.Top = workcopy.Layout(ctx, w.options()).CopyTop
	}
	left.Uncommitted = slices.DeleteFunc(uncommitted, func(path string) bool {
		_, isUnsaved := slices.BinarySearch(unsaved, path)
		return isUnsaved || strings.Contains("/"+path, "/"+planfiles.HistoryDir+"/")
	})
	if err := cmp.Or(err, listErr); err != nil && left.Path != "" {
		left.Problem = ErrorWithHint(err)
	}
	return left
}

// InCheckout returns the place in a checkout that a folder in a plan's worktree stands for.
// It returns any other folder as it is.
func InCheckout(dir string) string {
	if folder, err := planfiles.Folder(dir); err == nil {
		if inCheckout := branch.InCheckout(folder); inCheckout != folder {
			return inCheckout
		}
	}
	return dir
}

// Programs returns a search for programs on a PATH, as from a plan's work folder or, while that is gone, the root.
func (p *Project) Programs(f *planfiles.File, searchPath string) func(program string) bool {
	return planfiles.WorkDir(cmp.Or(p.WorktreeOf(f.Plan.Key).Path(), p.Files.Root)).Programs(searchPath)
}

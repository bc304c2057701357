package recovery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/base/hint"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
)

// Input is all that is known about one plan.
type Input struct {
	Path      string
	Plan      *plan.Plan // as Project.ForDisplay gives it
	Prose     []plan.Passage
	Saved     time.Time // when someone last edited it
	Changed   time.Time // the same, with our own writes counted
	Verdict   Verdict
	Ownership Ownership
	Runs      Runs
	Git       *Git // nil without git
	// Files holds the state of each path that the plan's Files: lines name,
	// unless it is outside the project.
	Files     map[string]FileState
	MovedFrom string
	Twins     []string // other files with the same plan id
	Ahead     *Earlier // a version that had more done
}

// IsTaken reports whether a run, or a live session that is not the reader, is working on the plan.
func (e Input) IsTaken() bool {
	return e.Ownership == OtherSession || e.Verdict == Active && e.Ownership == NoLiveOwner || e.Plan.TakenBy != 0
}

// Git is the state of the repository.
type Git struct {
	Branch  string   `json:"branch"`
	Changes []string `json:"status"` // as `git status --short` prints them
	Commits []string `json:"commits"`
	Error   string   `json:"error,omitempty"`
}

// FileState is what the workspace says about a path.
type FileState struct {
	Exists   bool
	Modified time.Time
}

// Earlier is a version of a plan that is no longer in its file.
type Earlier struct {
	Version  string `json:"version"`
	Title    string `json:"title"`
	Outcomes int    `json:"finished"`
	Branch   string `json:"branch,omitempty"`
	// Replaced says that it is a different plan from the one in the file now.
	Replaced bool `json:"replaced,omitempty"`
}

// EarlierOf describes a version that the ledger has seen. It returns nil for nil.
func EarlierOf(s *ledger.VersionSummary) *Earlier {
	if s == nil {
		return nil
	}
	return &Earlier{
		Version: view.ShortVersion(s.Version), Title: s.Title, Outcomes: s.Outcomes, Branch: s.Branch, Replaced: s.Replaced,
	}
}

// Report is what someone needs to resume a plan.
type Report struct {
	view.Summary
	Verdict       Verdict     `json:"verdict"`
	Checkpoint    string      `json:"checkpoint,omitempty"`
	RecoveryCount int         `json:"recovery_count"`
	Author        string      `json:"author,omitempty"`
	NextAction    string      `json:"next_action,omitempty"` // from the checkpoint block
	InProgress    []view.Task `json:"in_progress"`
	Blocked       []view.Task `json:"blocked"`
	Failed        []view.Task `json:"failed"`
	Findings      []Finding   `json:"findings"`
	Git           *Git        `json:"git"`
	// Taken says that a run or another live session is working on the plan, so it is not the reader's to recover.
	Taken bool `json:"taken"`
	// OtherChat says that the plan's owner is another chat in the reader's process, which may still be open.
	OtherChat bool `json:"other_chat,omitempty"`
	// Context is the plan's own words outside its actions.
	Context   []plan.Passage `json:"context"`
	Finished  []Item         `json:"finished"`
	Remaining []Item         `json:"remaining"`
	// Notes are those of the nodes that are in no other list.
	Notes   []Item `json:"notes"`
	Stopped *Stop  `json:"stopped_run,omitempty"`
	Logs    []Log  `json:"logs"`
	// Address is for the hints about this plan.
	Address hint.Address `json:"-"`
}

// FindingKind names a way in which a plan and its workspace disagree. The values are public.
type FindingKind string

// The kinds of finding.
const (
	FilesMissing    FindingKind = "files_missing"
	FilesChanged    FindingKind = "files_changed"
	CheckpointDrift FindingKind = "checkpoint_drift"
	WentBackwards   FindingKind = "went_backwards"
	Moved           FindingKind = "moved"
	DuplicateID     FindingKind = "duplicate_id"
)

// Finding is one disagreement. The report changes neither side.
type Finding struct {
	Kind    FindingKind `json:"kind"`
	Node    string      `json:"node,omitempty"`
	Line    int         `json:"line,omitempty"`
	Paths   []string    `json:"paths,omitempty"`
	Detail  string      `json:"detail,omitempty"`
	Earlier *Earlier    `json:"earlier,omitempty"`
}

// Missing is an unfinished plan whose file is gone.
type Missing struct {
	Path string `json:"path"`
	Earlier
	// BranchNow is set when the project is on another branch than it was.
	BranchNow string `json:"branch_now,omitempty"`
}

// Build writes the report.
func Build(e Input) Report {
	p := e.Plan
	r := Report{
		Summary:       view.Summarize(e.Path, p),
		Verdict:       e.Verdict,
		Git:           e.Git,
		Checkpoint:    p.StepList.Checkpoint,
		RecoveryCount: p.StepList.RecoveryCount,
		Author:        p.StepList.Author,
		NextAction:    p.StepList.NextAction,
		InProgress:    []view.Task{},
		Blocked:       []view.Task{},
		Failed:        []view.Task{},
		Findings:      []Finding{},
		Taken:         e.IsTaken(),
		OtherChat:     e.Ownership == IdleSibling,
		Context:       append([]plan.Passage{}, e.Prose...),
		Finished:      []Item{},
		Remaining:     []Item{},
		Notes:         []Item{},
		Logs:          append([]Log{}, e.Runs.Logs...),
		Address:       p.Address,
	}
	if e.Ahead != nil {
		r.Findings = append(r.Findings, Finding{Kind: WentBackwards, Earlier: e.Ahead})
	}
	if e.MovedFrom != "" {
		r.Findings = append(r.Findings, Finding{Kind: Moved, Paths: []string{e.MovedFrom}})
	}
	if len(e.Twins) > 0 {
		r.Findings = append(r.Findings, Finding{Kind: DuplicateID, Paths: e.Twins})
	}
	if !r.Valid {
		return r
	}
	position := engine.Next(p)
	r.addWork(position, engine.Settled(p))
	r.Stopped = stopOf(e.Runs.Latest, position)
	for n := range p.Actions {
		if n.State != plan.InProgress {
			continue
		}
		task := view.TaskOf(n)
		if p.TakenBy != 0 {
			task.Run = "" // lest someone run it too
		}
		r.InProgress = append(r.InProgress, task)
	}
	r.Findings = append(r.Findings, e.compareFiles()...)
	for _, d := range p.Diagnostics {
		if d.Code == plan.CheckpointDrift {
			r.Findings = append(r.Findings, Finding{Kind: CheckpointDrift, Line: d.Line, Detail: d.Message})
			break
		}
	}
	return r
}

// compareFiles finds where the plan is ahead of the workspace, or behind it.
func (e Input) compareFiles() (findings []Finding) {
	explained := map[string]bool{} // by work that has begun
	for n := range e.Plan.Actions {
		for _, path := range n.Produces() {
			explained[path] = explained[path] || n.State != plan.Pending
		}
	}
	for n := range e.Plan.Actions {
		f := Finding{Node: n.ID, Line: n.Line}
		for _, path := range n.Produces() {
			state, known := e.Files[path]
			switch {
			case !known:
			case n.State == plan.Success && n.RollbackState == "" && !state.Exists:
				f.Kind = FilesMissing
				f.Paths = append(f.Paths, path)
			case n.State == plan.Pending && !explained[path] && e.hasChanged(path, state):
				f.Kind = FilesChanged
				f.Paths = append(f.Paths, path)
			}
		}
		if f.Kind != "" {
			findings = append(findings, f)
		}
	}
	return findings
}

// hasChanged reports whether a path has uncommitted changes, or was modified after the plan was last edited.
// The slack covers a checkout, which writes the plan and the files together.
func (e Input) hasChanged(path string, state FileState) bool {
	const slack = 2 * time.Second
	dir := strings.TrimSuffix(strings.TrimPrefix(path, "./"), "/")
	uncommitted := slices.ContainsFunc(cmp.Or(e.Git, &Git{}).Changes, func(line string) bool {
		changed := line[min(len(line), len("XY ")):]
		return changed == dir || strings.HasPrefix(changed, dir+"/")
	})
	return uncommitted || state.Exists && state.Modified.After(e.Saved.Add(slack))
}

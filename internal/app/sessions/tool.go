package sessions

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/view"
)

// ToolUse is what an agent's tool may have done to plans. Its paths are absolute.
type ToolUse struct {
	// Edited are the files that it has written.
	Edited []string
	// Named are files that it may have written. One counts if it has changed since the session's last hook.
	Named []string
	// MarkedIn are folders in which it may have had planwatchd change a plan, perhaps from inside a sandbox.
	MarkedIn []string
	// MarkedFiles are the files that it gave to --plan there.
	MarkedFiles []string
}

// Feedback is what a session should know after it has used a tool.
type Feedback struct {
	// Briefing is given to a session that has lost its context in the middle of its turn.
	Briefing  *Briefing
	Edited    []Edited
	Rewritten []Rewritten
}

// Edited is what became of a plan that an agent has just written.
type Edited struct {
	Path        string
	Diagnostics plan.Diagnostics
	Respelled   []view.Line // the lines that we changed
	Ahead       *recovery.Earlier
}

// Rewritten is what has changed in a plan since a session last wrote it, or was told of its text.
type Rewritten struct {
	Path  string
	Lines []view.Line
}

// AfterTool makes the session the owner of the plans that it has changed,
// and fixes the spelling of those that it wrote.
func (c *Chat) AfterTool(ctx context.Context, use ToolUse) (feedback Feedback) {
	defer c.notes.SetTurn(true)
	for _, file := range slices.Concat(use.Edited, use.Named) {
		if len(feedback.Edited) > 0 && ctx.Err() != nil {
			break
		}
		p, f := c.planAt(file, slices.Contains(use.MarkedFiles, file))
		switch {
		case f == nil:
		case slices.Contains(use.Edited, file) || len(use.MarkedIn) == 0 && c.mayHaveChanged(p, f):
			feedback.Edited = append(feedback.Edited, c.afterEdit(ctx, p, f))
		case c.mayHaveChanged(p, f):
			c.adopt(ctx, p, f)
		}
	}
	for _, folder := range use.MarkedIn {
		c.afterMark(ctx, folder)
	}
	if len(feedback.Edited) == 0 && c.notes.PopPendingReport() {
		feedback.Briefing = new(c.Start(ctx, Compacted))
	}
	feedback.Rewritten = c.rewritten(nil)
	return feedback
}

// planAt returns the plan in a file, with its project. The plan is nil if the file is none.
func (c *Chat) planAt(file string, named bool) (*project.Project, *planfiles.File) {
	if !planfiles.IsMarkdown(file) {
		return nil, nil
	}
	root, found, err := c.deps.FindRoot(filepath.Dir(file))
	if !found && len(c.open) > 0 {
		root = c.open[0]
	}
	p := c.deps.Project(root)
	path, relErr := p.Files.Rel(file)
	if err != nil || relErr != nil || planfiles.Within(planfiles.HistoryDir, path) {
		return nil, nil
	}
	if !p.Files.HoldsPlan(path) {
		return p, c.otherAt(p, path, named)
	}
	f, _ := p.Find(path)
	return p, f
}

// mayHaveChanged reports whether a plan has changed since the session's last hook, with nobody else at work on it.
func (c *Chat) mayHaveChanged(p *project.Project, f *planfiles.File) bool {
	record := p.StoredLedger().Plans[f.Path]
	othersAtWork := p.LiveRun(f.Path) != nil || !record.OwnedBy(c.session) && p.OwnerMidTurn(record)
	return !c.heard.IsZero() && !f.ModTime.Before(c.heard) && !othersAtWork
}

// afterMark adopts the plans that a command has changed. Inside a sandbox it could not record that itself.
func (c *Chat) afterMark(ctx context.Context, folder string) {
	root, _, err := c.deps.FindRoot(folder)
	if err != nil {
		return
	}
	p := c.deps.Project(root)
	if owned := p.OwnedOnly().OpenPlansOf(c.session); len(owned) > 0 && !owned[0].NeedsAdoption() {
		return // a command that names no plan has meant that one
	}
	p = p.Cached()
	files, _ := p.Plans(p.StoredLedger())
	files = slices.DeleteFunc(files, func(f *planfiles.File) bool { return !c.mayHaveChanged(p, f) })
	slices.SortStableFunc(files, func(a, b *planfiles.File) int { return b.ModTime.Compare(a.ModTime) })
	for i, f := range files[:min(len(files), project.MostAtOnce)] { // a checkout may have changed thousands
		if i == 0 || project.HasTime(ctx) {
			c.adopt(ctx, c.deps.Project(root), f)
		}
	}
}

func (c *Chat) adopt(ctx context.Context, p *project.Project, f *planfiles.File) {
	_, _ = p.Annotate(ctx, func(tx *project.ReadTx) error { // the session's next change tries again
		now, err := tx.Files.Open(f.Path, f)
		if err == nil {
			tx.Adopt(now, c.session)
			tx.TellNext(now, c.session)
		}
		return err
	})
}

func (c *Chat) afterEdit(ctx context.Context, p *project.Project, f *planfiles.File) Edited {
	e := Edited{Path: c.pathOf(p, f.Path), Diagnostics: f.Plan.Diagnostics} // worth returning even if nothing below works
	_, _ = p.Update(ctx, project.Unattended, func(tx *project.Tx) error {
		now, err := tx.Files.Open(f.Path, f)
		if err != nil {
			return err
		}
		record := tx.Read.Adopt(now, c.session)
		e.Ahead = recovery.EarlierOf(record.Ahead)
		written := tx.Read.BeforeNormalizing(now) // the daemon may have been quicker than the hook
		if now.Plan.Valid() && !now.Plan.Format.MarkersOnly {
			_, _ = tx.FixSpelling(now) // the session owns the plan even if this fails
		}
		e.Respelled = view.ChangedLines(written, now.Data)
		e.Diagnostics = now.Plan.Diagnostics
		c.notes.SetKnownText(store.KnownText{Root: p.Files.Root, Path: now.Path, Data: now.Data})
		return nil
	})
	return e
}

// rewritten returns the lines that are no longer as the session knows them, and notes that it has been told.
// read has the plans that this call has read already, by their absolute paths, and may be nil.
func (c *Chat) rewritten(read map[string]*planfiles.File) (changes []Rewritten) {
	for _, known := range c.notes.KnownTexts() {
		p := c.deps.Project(known.Root)
		f, err := p.Files.Open(known.Path, read[p.Files.Abs(known.Path)])
		if err != nil {
			c.notes.ForgetKnownText(known)
			continue
		}
		if bytes.Equal(known.Data, f.Data) {
			continue
		}
		if lines := view.ChangedLines(known.Data, f.Data); len(lines) > 0 {
			changes = append(changes, Rewritten{Path: c.pathOf(p, f.Path), Lines: lines})
		}
		known.Data = f.Data
		c.notes.SetKnownText(known)
	}
	return changes
}

// forgetTexts is for a session that no longer remembers what it wrote.
func (c *Chat) forgetTexts() {
	for _, known := range c.notes.KnownTexts() {
		c.notes.ForgetKnownText(known)
	}
}

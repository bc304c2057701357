package ops

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/engine"
	"planwatchd/internal/ledger"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/run"
	"planwatchd/internal/view"
	"planwatchd/internal/workspace"
)

// rememberSessionsFor is how long the notes on a silent session are kept, in case it is resumed.
const rememberSessionsFor = 30 * 24 * time.Hour

// Briefing is what a starting session should know about its projects.
type Briefing struct {
	// Reports are of the session's own plans, stale ones and those with news, the most pressing first.
	Reports []recovery.Report
	Taken   []view.Summary // plans that another live session or a run is working on
	Missing []recovery.Missing
}

// Beginning is the way in which a session comes to have an empty context.
type Beginning uint8

// The beginnings.
const (
	Started   Beginning = iota // or resumed
	Cleared                    // it goes on from the last session in its process, under a new id
	Compacted                  // the same, but most agents keep the id
	Delegated                  // it has started a subagent, which is the one to be briefed
)

// Start registers the session's roots and briefs it. It changes no plan.
func (c *Chat) Start(ctx context.Context, beginning Beginning) Briefing {
	b := briefer{Chat: c, succeeds: c.succession(beginning), isSubagent: beginning == Delegated}
	switch beginning {
	case Started:
		c.ops.store.ForgetSessions(c.ops.Now().Add(-rememberSessionsFor))
		c.notes.SetTurn(c.session == c.before && c.notes.Turn().Begun) // some agents send the prompt first
	case Cleared:
		c.notes.SetTurn(false)
	case Compacted:
		c.forgetTexts()
	case Delegated:
	}
	c.inheritRoots(b.succeeds)
	for _, root := range c.roots() {
		b.briefOn(ctx, root)
	}
	slices.SortStableFunc(b.evidence, recovery.MorePressing)
	for _, e := range b.evidence {
		b.Reports = append(b.Reports, recovery.Build(e))
	}
	return b.Briefing
}

// StartUnheard is Start for an agent that would drop the answer. The next prompt carries the report.
func (c *Chat) StartUnheard(beginning Beginning) {
	c.inheritRoots(c.succession(beginning))
	c.LoseContext()
}

func (c *Chat) inheritRoots(succeeds ledger.Succession) {
	if succeeds.Includes(c.before) {
		for _, root := range c.ops.store.Session(c.before.ID).Roots() {
			c.notes.AddRoot(root)
		}
	}
}

func (c *Chat) succession(beginning Beginning) ledger.Succession {
	profile, _ := agent.Find(c.session.Agent)
	switch {
	case beginning == Started || beginning == Delegated:
	case !profile.HostsManyChats:
		return ledger.Succession{Process: c.session.Process}
	case beginning == Cleared && !c.ops.store.Session(c.before.ID).Turn().IsUnderWay(c.ops.Now()):
		return ledger.Succession{ID: c.before.ID}
	}
	return ledger.Succession{}
}

// briefer is one call of Start.
type briefer struct {
	*Chat
	Briefing
	succeeds   ledger.Succession
	isSubagent bool // it takes nothing over, and hears no news
	evidence   []recovery.Evidence
	// mentionedOther is set once it has had the one plan of another tool that it may hear of.
	mentionedOther bool
}

func (b *briefer) briefOn(ctx context.Context, root string) {
	p := b.ops.project(root)
	first := len(b.evidence)
	other := b.otherToMention(ctx, p)
	_, _ = p.Annotate(ctx, func(v *project.View) error { // a root that cannot be read silences no other
		files, err := v.SeeAll()
		if err != nil || len(v.Ledger.Plans) == 0 && other == nil && !v.Git().Exists() {
			return err
		}
		v.Register()
		v.Ledger.RememberSession(b.session)
		files = append(files, findMoved(ctx, v, files)...)
		for _, missing := range v.Missing() {
			missing.Path = b.pathOf(p, missing.Path)
			b.Missing = append(b.Missing, missing)
		}
		runs := sync.OnceValue(func() []*run.Record { return b.ops.runsOf(root) })
		for _, f := range files {
			b.mention(v, f, files, runs)
		}
		for _, path := range v.Ledger.OtherPaths() {
			if !b.isSubagent {
				v.Ledger.Plans[path].StartSession(b.session, b.succeeds, false)
			}
		}
		if other != nil && !project.AnyOpen(files) {
			b.mentionOther(v, other, runs)
		}
		return nil
	})
	if len(b.evidence) > first {
		git := p.AskGit(ctx)
		for i := first; i < len(b.evidence); i++ {
			b.evidence[i].Git = git
		}
	}
}

// mention adds to the briefing as much of one plan as the session should hear.
func (b *briefer) mention(v *project.View, f *workspace.File, all []*workspace.File, runs func() []*run.Record) {
	record := v.Ledger.Plans[f.Path]
	if !b.isSubagent && (!f.IsForeign() || record.IsTakenUp()) {
		unattended := engine.SettledStatus(f.Plan) == plan.StatusInProgress && v.LiveRun(f.Path) == nil
		record.StartSession(b.session, b.succeeds, unattended)
	}
	var history recovery.Runs
	if f.IsOpen() {
		history = b.ops.runHistory(runs(), f.Path, f.Plan.ID)
	}
	holder := v.HolderFor(b.session, f)
	var news ledger.News
	if holder != recovery.Theirs && f.IsOpen() && !b.isSubagent {
		news = record.TakeNews(recovery.StopKey(history.Latest))
	}
	switch recovery.MentionAtStart(f.Plan, v.Verdict(f, record), holder, news) {
	case recovery.OneLine:
		b.Taken = append(b.Taken, b.summarize(v.Project, f))
	case recovery.WholeReport:
		e := v.Evidence(f, all)
		e.Path = b.pathOf(v.Project, f.Path)
		e.Holder = holder
		e.Runs = history
		if !news.RunStopped {
			e.Runs.Latest = nil
		}
		b.evidence = append(b.evidence, e)
		v.TellNext(f, b.session)
	case recovery.Silence:
	}
}

// runHistory picks from a root's runs those of one plan.
func (o *Ops) runHistory(runs []*run.Record, path, planID string) (history recovery.Runs) {
	for _, r := range slices.Backward(runs) {
		if r.Plan != path || r.PlanID != planID {
			continue
		}
		if history.Latest == nil || r.Submitted.After(history.Latest.Submitted) {
			history.Latest = r
		}
		if log, err := os.Stat(r.Log); err == nil && log.Size() > 0 {
			history.Logs = append(history.Logs, recovery.Log{Run: r.ID, Path: r.Log})
		}
	}
	if history.Latest != nil {
		history.Latest = o.asItStands(history.Latest)
	}
	return history
}

// findMoved searches the whole project for open plans, if one has gone missing.
func findMoved(ctx context.Context, v *project.View, known []*workspace.File) []*workspace.File {
	if len(v.Ledger.Missing()) == 0 {
		return nil
	}
	moved := project.OpenOnly(v.Search(ctx, known))
	for _, f := range moved {
		v.See(f)
	}
	return moved
}

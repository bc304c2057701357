package ops

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project"
	"planwatchd/internal/project/planfiles"
	recovery "planwatchd/internal/recover"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/view"
)

// rememberSessionsFor is how long the notes on a silent session are kept, in case it is resumed.
const rememberSessionsFor = 30 * 24 * time.Hour

// mostReports is all that the fullest briefing has room for. So many of
// a root's plans get a report, and as many again if they have news.
const mostReports = 21

// Briefing is what a starting session should know about its projects.
type Briefing struct {
	// Reports are of the session's own plans, stale ones and those with news, the most pressing first.
	Reports []recovery.Report
	// MoreReports counts the less pressing ones, for which there is no room.
	MoreReports int
	// Taken is the first of the plans that another live session or a run is working on, or nil.
	Taken     *view.Summary
	MoreTaken int
	Missing   []recovery.Missing
	// Unseen counts the open plans that there was no time to look at.
	Unseen int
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
	b := briefer{Chat: c, predecessors: c.predecessors(beginning), isSubagent: beginning == Delegated}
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
	c.inheritRoots(b.predecessors)
	for _, root := range c.roots() {
		b.briefOn(ctx, root)
	}
	slices.SortStableFunc(b.evidence, recovery.ByUrgency)
	for _, e := range b.evidence {
		b.Reports = append(b.Reports, recovery.Build(e))
	}
	return b.Briefing
}

// StartSilently is Start for an agent that would drop the answer. The next prompt carries the report.
func (c *Chat) StartSilently(beginning Beginning) {
	c.inheritRoots(c.predecessors(beginning))
	c.LoseContext()
}

func (c *Chat) inheritRoots(succeeds ledger.Predecessors) {
	if succeeds.Includes(c.before) {
		for _, root := range c.ops.store.Session(c.before.ID).Roots() {
			c.notes.AddRoot(root)
		}
	}
}

func (c *Chat) predecessors(beginning Beginning) ledger.Predecessors {
	profile, _ := agent.Find(c.session.Agent)
	switch {
	case beginning == Started || beginning == Delegated:
	case !profile.MultiSession:
		return ledger.Predecessors{Process: c.session.Process}
	case beginning == Cleared && !c.ops.store.Session(c.before.ID).Turn().IsUnderWay(c.ops.Now()):
		return ledger.Predecessors{ID: c.before.ID}
	}
	return ledger.Predecessors{}
}

// briefer is one call of Start.
type briefer struct {
	*Chat
	Briefing
	predecessors ledger.Predecessors
	isSubagent   bool // it takes nothing over, and hears no news
	evidence     []recovery.Input
	// mentionedOther is set once it has had the one plan of another tool that it may hear of.
	mentionedOther bool
}

func (b *briefer) briefOn(ctx context.Context, root string) {
	p := b.ops.project(root)
	first := len(b.evidence)
	other := b.otherToMention(ctx, p)
	_, _ = p.Annotate(ctx, func(v *project.ReadTx) error { // a root that cannot be read silences no other
		seen, err := v.LoadUrgentFirst(b.session, b.predecessors)
		if err != nil || len(v.Ledger.Plans) == 0 && other == nil && !v.Git().Exists() {
			return err
		}
		v.Register()
		v.Ledger.RememberSession(b.session)
		moved := findMoved(ctx, v, seen.All)
		files := slices.Concat(seen.All, moved)
		b.Unseen += len(project.OpenOnly(seen.Left))
		for _, missing := range v.Missing() {
			missing.Path = b.pathOf(p, missing.Path)
			b.Missing = append(b.Missing, missing)
		}
		runs := sync.OnceValue(func() []*run.Record { return b.ops.runsOf(root) })
		b.mention(v, slices.Concat(seen.Loaded, moved), files, runs)
		for _, path := range v.Ledger.OtherPaths() {
			if !b.isSubagent {
				v.Ledger.Plans[path].StartSession(b.session, b.predecessors, false)
			}
		}
		for _, f := range seen.Left {
			if record := v.Ledger.Plans[f.Path]; record != nil && !b.isSubagent {
				record.StartSession(b.session, b.predecessors, false)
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

// candidate is a plan that is worth a report, with what is needed to rank it.
type candidate struct {
	file    *planfiles.File
	rank    recovery.Input // only what ByUrgency reads
	runs    recovery.Runs
	hasNews bool
}

// mention adds to the briefing as much of some plans as the session should hear. all is the root's plans.
func (b *briefer) mention(v *project.ReadTx, files, all []*planfiles.File, runs func() []*run.Record) {
	var candidates []candidate
	for _, f := range files {
		if c := b.consider(v, f, runs); c != nil {
			candidates = append(candidates, *c)
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return recovery.ByUrgency(x.rank, y.rank) })
	withNews := 0
	for i, c := range candidates {
		if c.hasNews {
			withNews++
		}
		if i >= mostReports && (!c.hasNews || withNews > mostReports) {
			b.MoreReports++
			continue
		}
		e := v.ReportInput(c.file, all)
		e.Path = b.pathOf(v.Project, c.file.Path)
		e.Ownership = c.rank.Ownership
		e.Runs = c.runs
		b.evidence = append(b.evidence, e)
		v.TellNext(c.file, b.session)
	}
}

// consider does to a plan what the start of a session does. It returns nil unless the plan is worth a report.
func (b *briefer) consider(v *project.ReadTx, f *planfiles.File, runs func() []*run.Record) *candidate {
	record := v.Ledger.Plans[f.Path]
	if !b.isSubagent && (!f.IsForeign() || record.IsAdopted()) {
		unattended := engine.SettledStatus(f.Plan) == plan.StatusInProgress && v.LiveRun(f.Path) == nil
		record.StartSession(b.session, b.predecessors, unattended)
	}
	var history recovery.Runs
	if f.IsOpen() {
		history = b.ops.runHistory(runs(), f.Plan.Key)
	}
	holder := v.OwnershipFor(b.session, f)
	var news ledger.News
	if holder != recovery.OtherSession && f.IsOpen() && !b.isSubagent {
		news = record.PopNews(recovery.StopKey(history.Latest))
	}
	verdict := v.Verdict(f, record)
	switch recovery.MentionAtStart(f.Plan, verdict, holder, news) {
	case recovery.OneLine:
		if b.Taken == nil {
			b.Taken = new(b.summarize(v.Project, f))
		} else {
			b.MoreTaken++
		}
	case recovery.WholeReport:
		if !news.RunStopped {
			history.Latest = nil
		}
		rank := recovery.Input{Ownership: holder, Verdict: verdict, Changed: record.ChangedAt}
		return &candidate{file: f, rank: rank, runs: history, hasNews: news != ledger.News{}}
	case recovery.Silence:
	}
	return nil
}

// runHistory picks from a root's runs those of one plan.
func (o *Ops) runHistory(runs []*run.Record, key plan.Key) (history recovery.Runs) {
	for _, r := range slices.Backward(runs) {
		if r.PlanKey != key {
			continue
		}
		if history.Latest == nil || r.IsLaterThan(history.Latest) {
			history.Latest = r
		}
		if log, err := os.Stat(r.Log); err == nil && log.Size() > 0 {
			history.Logs = append(history.Logs, recovery.Log{Run: r.ID, Path: r.Log})
		}
	}
	if history.Latest != nil {
		history.Latest = o.refreshed(history.Latest)
	}
	return history
}

// findMoved searches the whole project for open plans, if one has gone missing.
func findMoved(ctx context.Context, v *project.ReadTx, known []*planfiles.File) []*planfiles.File {
	if len(v.Ledger.Missing()) == 0 {
		return nil
	}
	moved := project.OpenOnly(v.Search(ctx, known))
	moved = moved[:min(len(moved), project.MostAtOnce)]
	for _, f := range moved {
		v.See(f)
	}
	return moved
}

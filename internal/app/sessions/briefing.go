package sessions

import (
	"context"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/app/runs"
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
	// Reports are of the session's own plans, stale ones and those with news, the most urgent first.
	Reports []recovery.Report
	// MoreReports counts the less urgent ones, for which there is no room.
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
		c.deps.Store.ForgetSessions(c.deps.Now().Add(-rememberSessionsFor))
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
	slices.SortStableFunc(b.inputs, recovery.ByUrgency)
	for _, e := range b.inputs {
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
		for _, root := range c.deps.Store.Session(c.before.ID).Roots() {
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
	case beginning == Cleared && !c.deps.Store.Session(c.before.ID).Turn().IsUnderWay(c.deps.Now()):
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
	inputs       []recovery.Input
	// mentionedOther is set once it has had the one plan of another tool that it may hear of.
	mentionedOther bool
}

func (b *briefer) briefOn(ctx context.Context, root string) {
	p := b.deps.Project(root)
	first := len(b.inputs)
	other := b.otherToMention(ctx, p)
	_, _ = p.Annotate(ctx, func(tx *project.ReadTx) error { // an unreadable root must not hide the others
		seen, err := tx.LoadUrgentFirst(b.session, b.predecessors)
		if err != nil || len(tx.Ledger.Plans) == 0 && other == nil && !tx.Files.Git().Exists() {
			return err
		}
		tx.Register()
		tx.Ledger.RememberSession(b.session)
		moved := findMoved(ctx, tx, seen.All)
		files := slices.Concat(seen.All, moved)
		b.Unseen += len(project.OpenOnly(seen.Left))
		for _, missing := range tx.Missing() {
			missing.Path = b.pathOf(p, missing.Path)
			b.Missing = append(b.Missing, missing)
		}
		records := sync.OnceValue(func() []*run.Record { return runs.OfRoot(b.deps, root) })
		b.mention(tx, slices.Concat(seen.Loaded, moved), files, records)
		for _, path := range tx.Ledger.OtherPaths() {
			if !b.isSubagent {
				tx.Ledger.Plans[path].StartSession(b.session, b.predecessors, false)
			}
		}
		for _, f := range seen.Left {
			if record := tx.Ledger.Plans[f.Path]; record != nil && !b.isSubagent {
				record.StartSession(b.session, b.predecessors, false)
			}
		}
		if other != nil && !project.AnyOpen(files) {
			b.mentionOther(tx, other, records)
		}
		return nil
	})
	if len(b.inputs) > first {
		asked := map[string]*recovery.Git{} // by worktree
		for i := first; i < len(b.inputs); i++ {
			worktree := b.inputs[i].Plan.Worktree
			if _, known := asked[worktree]; !known {
				asked[worktree] = p.AskGit(ctx, worktree)
			}
			b.inputs[i].Git = asked[worktree]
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
func (b *briefer) mention(tx *project.ReadTx, files, all []*planfiles.File, records func() []*run.Record) {
	var candidates []candidate
	for _, f := range files {
		if c := b.consider(tx, f, records); c != nil {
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
		e := tx.ReportInput(c.file, all)
		e.Path = b.pathOf(tx.Project, c.file.Path)
		e.Ownership = c.rank.Ownership
		e.Runs = c.runs
		b.inputs = append(b.inputs, e)
		tx.TellNext(c.file, b.session)
	}
}

// consider does to a plan what the start of a session does. It returns nil unless the plan is worth a report.
func (b *briefer) consider(tx *project.ReadTx, f *planfiles.File, records func() []*run.Record) *candidate {
	record := tx.Ledger.Plans[f.Path]
	if !b.isSubagent && (!f.NeedsAdoption() || record.IsAdopted()) {
		unattended := engine.SettledStatus(f.Plan) == plan.StatusInProgress && tx.Project.LiveRun(f.Path) == nil
		record.StartSession(b.session, b.predecessors, unattended)
	}
	var history recovery.Runs
	if f.IsOpen() {
		history = runs.HistoryOf(b.deps, records(), f.Plan.Key)
	}
	ownership := tx.OwnershipFor(b.session, f)
	var news ledger.News
	if ownership != recovery.OtherSession && f.IsOpen() && !b.isSubagent {
		news = record.PopNews(recovery.StopKey(history.Latest))
	}
	verdict := tx.Project.Verdict(f, record)
	switch recovery.MentionAtStart(f.Plan, verdict, ownership, news) {
	case recovery.OneLine:
		if b.Taken == nil {
			b.Taken = new(b.summarize(tx.Project, f))
		} else {
			b.MoreTaken++
		}
	case recovery.WholeReport:
		if !news.RunStopped {
			history.Latest = nil
		}
		rank := recovery.Input{Ownership: ownership, Verdict: verdict, Changed: record.ChangedAt}
		return &candidate{file: f, rank: rank, runs: history, hasNews: news != ledger.News{}}
	case recovery.Silence:
	}
	return nil
}

// findMoved searches the whole project for open plans, if one has gone missing.
func findMoved(ctx context.Context, tx *project.ReadTx, known []*planfiles.File) []*planfiles.File {
	if len(tx.Ledger.Missing()) == 0 {
		return nil
	}
	moved := project.OpenOnly(tx.Files.Search(ctx, known))
	moved = moved[:min(len(moved), project.MostAtOnce)]
	for _, f := range moved {
		tx.See(f)
	}
	return moved
}

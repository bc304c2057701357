package runner

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/rules/run"
)

// lookEvery is how often a run that waits for its lanes reads the plan, for an answer or an edit.
const lookEvery = time.Second

// lanes are the agents' turns that go on beside the run's loop. Only the turn itself has a goroutine:
// what comes before and after it is done by the loop.
type lanes struct {
	busy  map[int]*lane
	ended chan struct{} // has a token once a turn has ended
}

type lane struct {
	cancel context.CancelFunc
	done   chan struct{}
	result run.Result // once done is closed
	keep   func(run.Result) run.Result
}

func newLanes() *lanes { return &lanes{busy: map[int]*lane{}, ended: make(chan struct{}, 1)} }

// start calls talk in a goroutine, with a shell of its own. keep is called by whoever takes the result.
func (ls *lanes) start(
	ctx context.Context, d run.Directive, parent *shell,
	talk func(context.Context, *shell) run.Result, keep func(run.Result) run.Result,
) {
	wanted, cancel := context.WithCancel(ctx)
	l := &lane{cancel: cancel, done: make(chan struct{}), keep: keep}
	ls.busy[d.Lane] = l
	sh := parent.forLane(d)
	go func() {
		l.result = talk(wanted, sh)
		sh.releaseGroups()
		close(l.done)
		select {
		case ls.ended <- struct{}{}:
		default:
		}
	}()
}

// firstEnded returns the lane whose turn was the first to end, or 0.
func (ls *lanes) firstEnded() (first int) {
	for number, l := range ls.busy {
		select {
		case <-l.done:
			if first == 0 || l.result.Ended.Before(ls.busy[first].result.Ended) {
				first = number
			}
		default:
		}
	}
	return first
}

// take ends a lane's turn if need be, and returns its result.
func (ls *lanes) take(number int) run.Result {
	l := ls.busy[number]
	delete(ls.busy, number)
	l.cancel()
	<-l.done
	return l.keep(l.result)
}

func (ls *lanes) collect(ctx context.Context, d run.Directive) run.Result {
	if ls.firstEnded() == 0 {
		select {
		case <-ls.ended:
		case <-ctx.Done():
		case <-time.After(lookEvery):
		}
	}
	if number := ls.firstEnded(); number != 0 {
		return ls.take(number)
	}
	return run.Result{Directive: d}
}

func (ls *lanes) end(_ context.Context, d run.Directive) run.Result {
	ls.take(d.Lane)
	return run.Result{Directive: d}
}

// endAll ends every turn, and saves its work.
func (ls *lanes) endAll() {
	for _, l := range ls.busy {
		l.cancel()
	}
	for _, number := range slices.Sorted(maps.Keys(ls.busy)) {
		ls.take(number) // work that cannot be saved now is saved by the next process
	}
}

// groupNotes joins the process groups of a run's shells into its one note.
type groupNotes struct {
	mu     sync.Mutex
	byLane map[int][]procid.ID
	write  func([]procid.ID)
}

func (g *groupNotes) of(lane int) func([]procid.ID) {
	return func(leaders []procid.ID) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.byLane[lane] = leaders
		g.write(slices.Concat(slices.Collect(maps.Values(g.byLane))...))
	}
}

// forLane returns a shell for one turn. It shares the log and the observer, and needs no closing.
func (sh *shell) forLane(d run.Directive) *shell {
	return &shell{
		dir: sh.dir, env: sh.env, observer: sh.observer, log: sh.log, null: sh.null,
		noteGroups: sh.notes.of(d.Lane),
	}
}

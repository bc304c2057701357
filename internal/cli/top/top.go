// Package top is the live view of every open plan and run. It reads the files,
// so it needs no daemon.
package top

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"planwatchd/internal/app"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/cli/term"
	"planwatchd/internal/view"
)

const refreshEvery = 500 * time.Millisecond

// row is an open plan with its latest run, if it has one.
type row struct {
	plans.Listed
	run *view.Run
}

// frame is the data behind one drawing of the screen.
type frame struct {
	rows     []row
	selected int
	plan     view.Plan
	log      string
}

// readFrame reads the open plans of every known root and of currentRoot.
// It selects the plan at path, or else the first, and reads its tree and log too.
func readFrame(deps *app.Deps, currentRoot, path string) (f frame) {
	dirs, _ := roots.All(deps) // `doctor` reports what cannot be read
	queue := runs.QueueOf(deps, "").Runs
	for _, run := range queue {
		if run.Active() {
			dirs = append(dirs, run.Root)
		}
	}
	listing, _ := plans.ListAtWork(deps, currentRoot,
		slices.Compact(slices.Sorted(slices.Values(append(dirs, currentRoot))))...)
	for _, p := range slices.Concat(listing.Plans, listing.OtherPlans) {
		if p.Valid && !p.Status.Open() {
			continue
		}
		r := row{Listed: p}
		for i, run := range queue {
			if deps.Files(run.Root).Abs(run.Plan) == p.Path && run.Title == p.Title {
				r.run = &queue[i]
			}
		}
		if p.Path == path {
			f.selected = len(f.rows)
		}
		f.rows = append(f.rows, r)
	}
	if len(f.rows) == 0 {
		return f
	}
	chosen := f.rows[f.selected]
	// If it has just gone, the next frame drops it.
	f.plan, _ = plans.Status(deps, app.Target{Root: chosen.Root, Plan: chosen.Path})
	if chosen.run != nil {
		tail, _ := runs.ReadLog(chosen.run.Log, -4<<10)
		f.log = string(tail)
	}
	return f
}

// Run shows the view until the person quits. Off a terminal it prints one frame.
func Run(ctx context.Context, deps *app.Deps, currentRoot string, screen term.Screen) error {
	m := model{deps: deps, currentRoot: currentRoot, screen: screen, height: 40, frame: readFrame(deps, currentRoot, "")}
	if screen.Width == 0 {
		m.screen.Width = 100
		screen.Lines(m.draw()...)
		return nil
	}
	_, err := tea.NewProgram(m, tea.WithContext(ctx)).Run()
	return err
}

type model struct {
	frame
	deps        *app.Deps
	currentRoot string
	screen      term.Screen
	height      int
	scroll      int // how many rows the tree is scrolled from its focus
}

type tick struct{}

func scheduleRefresh() tea.Cmd {
	return tea.Tick(refreshEvery, func(time.Time) tea.Msg { return tick{} })
}

func (m model) Init() tea.Cmd { return scheduleRefresh() }

func (m model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tick:
		return m.move(0), scheduleRefresh()
	case tea.WindowSizeMsg:
		m.screen.Width = msg.Width
		m.height = msg.Height
	case tea.KeyPressMsg:
		switch msg.String() {
		case "q", "esc", "ctrl+c":
			return m, tea.Quit
		case "up", "k":
			return m.move(-1), nil
		case "down", "j":
			return m.move(1), nil
		case "pgup", "b":
			m.scroll = max(m.scroll-m.height/3, -m.focus())
		case "pgdown", "space":
			m.scroll = min(m.scroll+m.height/3, len(m.plan.Rows())-m.focus())
		}
	}
	return m, nil
}

// move changes the selection by some rows, and reads everything again.
func (m model) move(by int) model {
	path := ""
	if len(m.rows) > 0 {
		path = m.rows[min(max(m.selected+by, 0), len(m.rows)-1)].Path
	}
	m.frame = readFrame(m.deps, m.currentRoot, path)
	if by != 0 {
		m.scroll = 0
	}
	return m
}

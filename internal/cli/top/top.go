// Package top is the live view of every open plan and run. It reads the files,
// so it needs no daemon.
package top

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"planwatchd/internal/cli/term"
	"planwatchd/internal/ops"
	"planwatchd/internal/view"
)

const refreshEvery = 500 * time.Millisecond

// row is an open plan with its latest run, if it has one.
type row struct {
	ops.Listed
	run *view.Run
}

// snapshot is all that one frame shows.
type snapshot struct {
	rows     []row
	selected int
	plan     view.Plan
	log      string
}

// look reads the open plans of every root and of here, and the details of the one at path.
func look(o *ops.Ops, here, path string) (s snapshot) {
	roots, _ := o.Roots() // `doctor` reports what cannot be read
	runs := o.Queue("").Runs
	for _, run := range runs {
		if run.Active() {
			roots = append(roots, run.Root)
		}
	}
	listing, _ := o.List(slices.Compact(slices.Sorted(slices.Values(append(roots, here))))...)
	for _, p := range listing.Plans {
		if p.Valid && !p.Status.Open() {
			continue
		}
		r := row{Listed: p}
		for i, run := range runs {
			if o.Workspace(run.Root).Abs(run.Plan) == p.Path && run.Title == p.Title {
				r.run = &runs[i]
			}
		}
		if p.Path == path {
			s.selected = len(s.rows)
		}
		s.rows = append(s.rows, r)
	}
	if len(s.rows) == 0 {
		return s
	}
	chosen := s.rows[s.selected]
	s.plan, _ = o.Status(ops.Target{Root: chosen.Root, Plan: chosen.Path}) // if it has just gone, the next frame drops it
	if chosen.run != nil {
		tail, _ := ops.ReadLog(chosen.run.Log, -4<<10)
		s.log = string(tail)
	}
	return s
}

// Run shows the view until the person quits. Off a terminal it prints one frame.
func Run(ctx context.Context, o *ops.Ops, here string, screen term.Screen) error {
	m := model{ops: o, here: here, screen: screen, height: 40, snapshot: look(o, here, "")}
	if screen.Width == 0 {
		m.screen.Width = 100
		screen.Lines(m.draw()...)
		return nil
	}
	_, err := tea.NewProgram(m, tea.WithContext(ctx)).Run()
	return err
}

type model struct {
	snapshot
	ops    *ops.Ops
	here   string
	screen term.Screen
	height int
	scroll int // of the tree, from where it would be
}

type tick struct{}

func later() tea.Cmd { return tea.Tick(refreshEvery, func(time.Time) tea.Msg { return tick{} }) }

func (m model) Init() tea.Cmd { return later() }

func (m model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tick:
		return m.move(0), later()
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
	m.snapshot = look(m.ops, m.here, path)
	if by != 0 {
		m.scroll = 0
	}
	return m
}

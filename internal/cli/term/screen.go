// Package term draws plans and runs for a terminal, and as plain lines for anything else.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"

	"planwatchd/internal/plan"
)

// Screen is somewhere to print, and what it can show.
type Screen struct {
	io.Writer
	Color  bool
	Width  int // in columns; 0 if it is no terminal
	Height int // in lines; 0 if that is not known
}

// Open describes an output. It has colour only if it is a terminal and NO_COLOR is not set.
func Open(f *os.File) Screen {
	s := Screen{Writer: f}
	if !IsTerminal(f) || os.Getenv("TERM") == "dumb" {
		return s
	}
	s.Color = os.Getenv("NO_COLOR") == ""
	s.Width = 80
	return s.Resized()
}

// Resized returns the screen with the size that its terminal has now, if that is known.
func (s Screen) Resized() Screen {
	if f, isFile := s.Writer.(*os.File); isFile {
		if width, height, _ := xterm.GetSize(int(f.Fd())); width > 0 {
			s.Width = width
			s.Height = height
		}
	}
	return s
}

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return xterm.IsTerminal(int(f.Fd())) }

// IsTerminal reports whether the screen is one, even a dumb one.
func (s Screen) IsTerminal() bool {
	f, isFile := s.Writer.(*os.File)
	return isFile && IsTerminal(f)
}

// Printf prints one line.
func (s Screen) Printf(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// Lines prints each line.
func (s Screen) Lines(lines ...string) {
	if len(lines) > 0 {
		fmt.Fprintln(s, strings.Join(lines, "\n"))
	}
}

// Ink is a way to make text stand out or recede.
type Ink string

// The inks, as SGR parameters.
const (
	None    Ink = ""
	Bold    Ink = "1"
	Faint   Ink = "2"
	Inverse Ink = "7"
	Red     Ink = "31"
	Green   Ink = "32"
	Yellow  Ink = "33"
	Cyan    Ink = "36"
)

// Paint sets text in an ink, if the screen has colour.
func (s Screen) Paint(ink Ink, text string) string {
	if !s.Color || ink == None || text == "" {
		return text
	}
	return "\x1b[" + string(ink) + "m" + text + ansi.ResetStyle
}

// Fit cuts a line to the screen's width.
func (s Screen) Fit(line string) string {
	if s.Width == 0 {
		return line
	}
	return ansi.Truncate(line, s.Width, "…")
}

// Cell cuts or pads text to exactly so many columns.
func Cell(text string, columns int) string {
	text = ansi.Truncate(text, columns, "…")
	return text + strings.Repeat(" ", max(0, columns-ansi.StringWidth(text)))
}

// Table lines up rows of cells in columns.
func Table(rows [][]string) []string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			lines[r] += Cell(cell, widths[i]+2)
		}
		lines[r] = strings.TrimRight(lines[r], " ")
	}
	return lines
}

// Bar draws progress in so many columns.
func (s Screen) Bar(p plan.Progress, columns int) string {
	filled := columns * p.Percent / 100
	return s.Paint(Green, strings.Repeat("█", filled)) + s.Paint(Faint, strings.Repeat("░", columns-filled))
}

// Fraction writes progress as "done/total".
func Fraction(p plan.Progress) string { return fmt.Sprintf("%d/%d", p.Done, p.Total) }

package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"planwatchd/internal/app"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/base/text"
	"planwatchd/internal/view/report"
	"planwatchd/internal/work/patch"
)

// A file starts folded if it is longer than longFile, or the page has openLines already. Lines come in
// blocks, which the browser lays out only when they are in view.
const (
	longFile   = 500
	openLines  = 3000
	blockLines = 200
	longLine   = 2000 // characters
)

// diff is a patch, ready to draw.
type diff struct {
	Stamp string
	// IsShown says that the browser has it already, so that it is left out.
	IsShown bool
	Files   []diffFile
	Problem string
}

type diffFile struct {
	Path string
	// Change is "new", "deleted" or a new mode, if it is one of those. Remark stands in for lines that it has none of.
	Change, Remark string
	Added, Removed int64
	IsOpen         bool
	Blocks         [][]diffLine
}

// diffLine is a line of a file, or the heading of a hunk. Changed differs from the line that it replaces.
type diffLine struct {
	Kind                   string // "add", "del", "hunk" or "same"
	Old, New               int64  // 0 if it has no such number
	Before, Changed, After string
}

// diffOf returns what a step has changed, or with "" the plan. shown is the stamp of the diff that the browser has.
func diffOf(ctx context.Context, deps *app.Deps, r report.Report, id, shown string) diff {
	stat := r.Changes
	if id != "" {
		stat = r.Find(id).Changes
	}
	stamp := cmp.Or(stat.Stamp, fmt.Sprint(len(stat.Files)))
	if len(stat.Files) == 0 || stamp == shown {
		return diff{Stamp: stamp, IsShown: stamp == shown}
	}
	d, err := plans.DiffOf(ctx, deps, app.Target{Root: r.Root, Plan: r.Path}, id)
	var files []diffFile
	if err == nil {
		files, err = filesOf(d.Patch)
	}
	if err != nil {
		return diff{Problem: err.Error()}
	}
	return diff{Stamp: stamp, Files: files}
}

func filesOf(p patch.Patch) (files []diffFile, err error) {
	parsed, _, err := gitdiff.Parse(strings.NewReader(p.Text))
	room := openLines
	for _, f := range parsed {
		file := diffFile{Path: cmp.Or(f.NewName, f.OldName)}
		switch {
		case f.IsNew:
			file.Change = "new"
		case f.IsDelete:
			file.Change = "deleted"
		case f.NewMode != 0 && f.NewMode != f.OldMode:
			file.Change = fmt.Sprintf("mode %o", f.NewMode.Perm())
		}
		var lines []diffLine
		for _, hunk := range f.TextFragments {
			file.Added += hunk.LinesAdded
			file.Removed += hunk.LinesDeleted
			if len(lines) > 0 || hunk.OldPosition > 1 {
				lines = append(lines, diffLine{Kind: "hunk", Before: hunk.Header()})
			}
			lines = append(lines, linesOf(hunk)...)
		}
		if f.IsBinary {
			file.Remark = "A binary file."
		} else if len(lines) == 0 {
			file.Remark = "No line has changed."
		}
		file.Blocks = slices.Collect(slices.Chunk(lines, blockLines))
		file.IsOpen = len(lines) <= min(longFile, room)
		if file.IsOpen {
			room -= len(lines)
		}
		files = append(files, file)
	}
	for _, omission := range p.LeftOut {
		remark := "Changed, and not shown: " + omission.Why + "."
		files = append(files, diffFile{Path: omission.Path, Remark: remark, IsOpen: true})
	}
	return files, err
}

func linesOf(hunk *gitdiff.TextFragment) (lines []diffLine) {
	oldNumber := hunk.OldPosition
	newNumber := hunk.NewPosition
	for _, l := range hunk.Lines {
		content := strings.TrimSuffix(strings.TrimSuffix(l.Line, "\n"), "\r")
		line := diffLine{Kind: "same", Before: text.Clip(content, longLine)}
		if l.Old() {
			line.Old = oldNumber
			oldNumber++
		} else {
			line.Kind = "add"
		}
		if l.New() {
			line.New = newNumber
			newNumber++
		} else {
			line.Kind = "del"
		}
		lines = append(lines, line)
	}
	markReplacements(lines)
	return lines
}

// markReplacements marks what differs, where some lines are replaced by as many.
func markReplacements(lines []diffLine) {
	runOf := func(kind string, from int) (n int) {
		for from+n < len(lines) && lines[from+n].Kind == kind {
			n++
		}
		return n
	}
	for i := 0; i < len(lines); {
		removed := runOf("del", i)
		added := runOf("add", i+removed)
		for j := 0; removed == added && j < removed; j++ {
			markDifference(&lines[i+j], &lines[i+removed+j])
		}
		i += max(1, removed+added)
	}
}

func markDifference(removed, added *diffLine) {
	a := []rune(removed.Before)
	b := []rune(added.Before)
	shorter := min(len(a), len(b))
	var start, end int
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	if 3*(start+end) < shorter { // they have too little in common for a mark to help
		return
	}
	for line, all := range map[*diffLine][]rune{removed: a, added: b} {
		line.Before = string(all[:start])
		line.Changed = string(all[start : len(all)-end])
		line.After = string(all[len(all)-end:])
	}
}

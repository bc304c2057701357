package checklist

import (
	"path"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format/markdown"
)

// ignoredFolders hold archives, templates or dependencies. No file under one, at any depth, is detected as a plan.
var ignoredFolders = []string{
	"archive", "archived", "archives", "_archive", ".archive", "templates", "_templates", "_template", "node_modules",
}

// file is a file's text, scanned.
type file struct {
	path  string
	src   string
	front *markdown.Frontmatter // nil if there is none
	lines []markdown.Line       // without the frontmatter
}

func scan(name, src string) *file {
	f := &file{path: name, src: src}
	f.front, f.lines = markdown.Split(src)
	isOuterBox := func(l markdown.Line) bool { return l.Indent == 0 && isBox(&l) }
	if f.front != nil && (!f.front.Closed || slices.ContainsFunc(f.front.Lines(), isOuterBox)) {
		f.front = nil // the dashes are a horizontal rule
		f.lines = markdown.Scan(src, 0, 1)
	}
	return f
}

// Detect returns the format of a file, from its path in the root and its text. A file outside every tool's usual
// location is a plan only if the user has named it.
func Detect(name, src string, named bool) (format plan.FormatName, isPlan bool) {
	if !named && !InPlace(name) {
		return "", false
	}
	if len(src) > plan.MaxBytes || markdown.CountLines(src) > plan.MaxLines {
		src = src[:min(len(src), plan.MaxFrontmatter)] // enough to say whose it is; reading it will be refused
	}
	f := scan(name, src)
	for i := range dialects {
		if d := &dialects[i]; d.matchesLocation(f) && !inIgnoredFolder(name) {
			return d.name, named || !d.isUnfilled(f)
		}
	}
	isOurTemplate := topField(f, "plan-id") != nil &&
		(topField(f, "checkpoint") != nil || topField(f, "total-steps") != nil)
	if !named || isDocument(name) || isOurTemplate {
		return "", false
	}
	for i := range dialects {
		if d := &dialects[i]; d.recognizes(f) {
			return d.name, true
		}
	}
	return "", false
}

// InPlace reports whether a file is worth reading as another tool's plan, by its path in the root alone.
func InPlace(name string) bool {
	return !inIgnoredFolder(name) && slices.ContainsFunc(dialects, func(d dialect) bool {
		return endsInAny(name, d.places) || endsInAny(name, d.sharedPlaces)
	})
}

// Folders returns patterns for the folders that hold plans, in a root or in one of its packages.
func Folders() []string {
	var folders []string
	for i := range dialects {
		for _, place := range slices.Concat(dialects[i].places, dialects[i].sharedPlaces) {
			if folder := path.Dir(place); folder != "." && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// dialectOf returns the row with this name that fits the file best.
func dialectOf(format plan.FormatName, f *file) *dialect {
	rows := byName[format]
	for _, d := range rows[:len(rows)-1] {
		if d.recognizes(f) {
			return d
		}
	}
	return rows[len(rows)-1]
}

func (d *dialect) matchesLocation(f *file) bool {
	return endsInAny(f.path, d.places) || endsInAny(f.path, d.sharedPlaces) && d.matchesContent(f)
}

func (d *dialect) recognizes(f *file) bool {
	return endsInAny(f.path, d.places) || d.matchesContent != nil && d.matchesContent(f)
}

// InArchive reports whether a file is under a folder in which finished lists are put away.
func InArchive(name string) bool {
	return markdown.Mentions(strings.ReplaceAll(path.Dir(name), "_", " "), archiveWords)
}

var archiveWords = []string{"archive", "archived", "archives", "completed", "done"}

func inIgnoredFolder(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	return slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(ignoredFolders, folder) })
}

// isDocument reports whether a file that is not in a plan's place belongs to a tool.
func isDocument(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if slices.ContainsFunc(dialects, func(d dialect) bool { return endsInAny(name, d.documents) }) {
			return true
		}
	}
	return false
}

// endsInAny reports whether the last parts of a path match one of the patterns.
func endsInAny(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		start := len(name)
		for range strings.Count(pattern, "/") + 1 {
			start = strings.LastIndexByte(name[:max(start, 0)], '/')
		}
		matches, _ := path.Match(pattern, name[start+1:]) // the patterns are well formed
		return matches
	})
}

var placeholderTitle = lazyregexp.New(`^[^:]*:\s*\[[^\]]+\]$`)

// isUnfilled reports whether the file is a template that was copied to a plan's place and not yet filled in.
func (d *dialect) isUnfilled(f *file) bool {
	var boxes, worded, ticked int
	for i := range f.lines {
		if m, label, ok := d.cutBox(&f.lines[i]); ok {
			boxes++
			if _, words := d.cutID(label); !strings.HasPrefix(words, "<!--") {
				worded++
			}
			if m.state == plan.Success {
				ticked++
			}
		}
	}
	isMissing := func(line string) bool { return !strings.Contains(f.src, line) }
	if d.template != nil && !slices.ContainsFunc(d.template, isMissing) {
		return ticked == 1
	}
	return ticked == 0 && (boxes > 0 && worded == 0 || placeholderTitle.MatchString(f.title()))
}

// title returns the text of the first heading, if that is of the first rank and no step.
func (f *file) title() string {
	for i := range f.lines {
		if l := &f.lines[i]; l.Heading > 0 && l.IsProse() {
			if l.Heading > 1 || isBox(l) {
				return ""
			}
			return plainText(l.Body)
		}
	}
	return ""
}

func (f *file) hasHeading(matches func(heading string) bool) bool {
	return slices.ContainsFunc(f.lines, func(l markdown.Line) bool {
		return l.Heading > 1 && l.IsProse() && matches(plainText(l.Body))
	})
}

func hasTaskIDs(f *file) bool {
	speckit := dialect{id: taskID}
	return path.Base(f.path) == "tasks.md" && slices.ContainsFunc(f.lines, func(l markdown.Line) bool {
		_, label, ok := speckit.cutBox(&l)
		id, _ := speckit.cutID(label)
		return ok && id != ""
	})
}

// hasTodos recognizes Cursor's todos in the frontmatter, or under a heading as in its older layout.
func hasTodos(f *file) bool {
	if len(todoLines(f)) > 0 {
		return true
	}
	return strings.HasSuffix(f.path, ".plan.md") && f.hasHeading(isTodosHeading)
}

// isSuperpowers looks for the banner that names a skill, or for tasks in the tool's own folder.
func isSuperpowers(f *file) bool {
	isBanner := func(l markdown.Line) bool { return l.Quoted && strings.Contains(l.Body, "superpowers:") }
	hasBanner := slices.ContainsFunc(f.lines, isBanner)
	hasWork := f.hasHeading(taskGroup.MatchString) || f.hasBoxes()
	return hasWork && (hasBanner || endsInAny(f.path, []string{"docs/superpowers/plans/*"}))
}

// isRalphex looks for a box under a numbered task. A design document in the same folder has none.
func isRalphex(f *file) bool {
	hasTasks := f.hasHeading(taskHeading.MatchString) ||
		f.hasHeading(func(heading string) bool { return opensWith(heading, taskSections) })
	if !hasTasks || isExecPlan(f) {
		return false
	}
	d := &dialect{id: numberedID, tasksUnder: taskSections}
	found := readOutline(f, d, new(plan.Diagnostics))
	return slices.ContainsFunc(found.marked, func(it *item) bool { return d.namedTaskOf(it) != nil })
}

func isExecPlan(f *file) bool {
	isLog := func(heading string) bool { return opensWith(heading, []string{"decision-log"}) }
	return f.hasHeading(isProgressHeading) && f.hasHeading(isLog)
}

func (f *file) hasBoxes() bool {
	return slices.ContainsFunc(f.lines, func(l markdown.Line) bool { return isBox(&l) })
}

// hasSteps reports whether a Markdown file has a box, or an item or phase with a status word.
func hasSteps(f *file) bool {
	if !slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(f.path))) {
		return false
	}
	outline := readOutline(f, &dialect{phaseStatus: true}, new(plan.Diagnostics))
	return len(outline.marked) > 0
}

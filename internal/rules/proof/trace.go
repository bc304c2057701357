package proof

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"planwatchd/internal/base/lazyregexp"
	"planwatchd/internal/shell/script"
	"planwatchd/internal/work/change"
)

const definesCheck = ", which defines its check"

// A tracer follows a check through the files that it runs, and notes the first that the work has changed.
type tracer struct {
	project  Project
	files    []change.File
	changed  map[string]change.File
	followed map[string]bool
	runsCode bool // the check does more than look at files
	mayBuild bool // one of its commands so far may have built a program
	why      string
}

// A place is what a script knows when it runs a command.
type place struct {
	dirs   []string // every folder that it may be in
	values []string // all that a variable may hold
}

func newTracer(work change.Set, project Project) *tracer {
	t := &tracer{project: project, files: work.Files, changed: map[string]change.File{}, followed: map[string]bool{}}
	for _, f := range work.Files {
		t.changed[f.Path] = f
	}
	return t
}

func (t *tracer) note(why string) { t.why = cmp.Or(t.why, why) }

// isFirstVisit keeps scripts that call each other from being followed for ever.
func (t *tracer) isFirstVisit(key ...string) bool {
	const most = 5000
	if len(t.followed) >= most {
		t.note(CannotTell("it runs too many scripts to follow"))
	}
	joined := strings.Join(key, "\x00")
	seen := t.followed[joined]
	t.followed[joined] = true
	return !seen && t.why == ""
}

// in returns the place with a folder added that a command changes to.
func (at place) in(dir string) place {
	const most = 32
	dirs := slices.Concat(at.paths(dir), at.dirs)
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	if len(dirs) <= most {
		at.dirs = dirs
	}
	return at
}

// paths returns what a word may name. An expansion that leads it is taken for one of the folders.
func (at place) paths(word string) (paths []string) {
	if path.IsAbs(word) {
		return []string{path.Clean(word)}
	}
	word = strings.ReplaceAll(strings.TrimPrefix(word, "$/"), "$", "*")
	for _, dir := range at.dirs {
		paths = append(paths, path.Join(dir, strings.ReplaceAll(word, `\`, "")))
	}
	return paths
}

func (t *tracer) followScript(source string, at place) {
	calls, values, ok := script.Calls(source)
	if !ok {
		t.runsCode = true
		t.followMentions(source, at)
		return
	}
	at.values = slices.Concat(at.values, values)
	for _, call := range calls {
		if program := call.Words[0]; program == "cd" || program == "pushd" {
			at = at.in(call.Words[len(call.Words)-1])
		} else {
			t.followCall(call, at)
		}
	}
}

var scriptName = lazyregexp.New(`[\w./-]+\.(sh|bash|zsh|bats)\b`)

// followMentions is for code that is not the shell's. It takes any shell script that is named there to be run.
func (t *tracer) followMentions(source string, at place) {
	for _, name := range scriptName.FindAllString(source, -1) {
		t.followWord(name, at, true)
	}
}

// followWord follows the file that a word of a command runs. isShell says that a shell reads it, whatever its name.
func (t *tracer) followWord(word string, at place, isShell bool) {
	if word == "$" {
		for _, value := range at.values {
			if value != "$" && value != "" {
				t.followWord(value, at, isShell)
			}
		}
		return
	}
	for _, name := range at.paths(word) {
		if !strings.ContainsAny(name, "*?[") {
			t.followFile(name, at, isShell)
			continue
		}
		for _, match := range t.matches(name) {
			if f, found := t.changed[match]; !found || !isTest(f.Path) { // a suite of scripts may grow
				t.followFile(match, at, isShell)
			}
		}
	}
	if tail, found := strings.CutPrefix(word, "$/"); found {
		for _, f := range t.files {
			if strings.HasSuffix(f.Path, "/"+tail) {
				t.followFile(f.Path, at, isShell)
			}
		}
	}
}

// matches returns the files that a pattern matches, or did before the work.
func (t *tracer) matches(pattern string) []string {
	paths := append(t.project.Glob(pattern), pattern) // brackets may be part of a name
	for _, f := range t.files {
		if matched, _ := path.Match(pattern, f.Path); matched {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

var shellScript = lazyregexp.New(`\A#![^\n]*\b(ba|da|z|k)?sh\b`)

func (t *tracer) followFile(name string, at place, isShell bool) {
	if t.isBuilt(name) {
		return
	}
	source := t.definition(name)
	if source == "" || isBinary(source) || !t.isFirstVisit(append([]string{name}, at.dirs...)...) {
		return
	}
	at.dirs = append(slices.Clone(at.dirs), path.Dir(t.project.Resolve(name)))
	at = at.in(".")
	if shellScript.MatchString(source) || isShell && !strings.HasPrefix(source, "#!") {
		t.followScript(source, at)
	} else {
		t.followMentions(source, at)
	}
}

// isBuilt reports whether a file is a compiled program that the check itself may have made, as in `make && ./app`.
func (t *tracer) isBuilt(name string) bool {
	if !t.mayBuild {
		return false
	}
	if f, found := t.changed[name]; found {
		before, after, doubt := contents(f)
		return doubt == "" && isBinary(after) && (before == "" || isBinary(before))
	}
	source := t.project.Content(name)
	return source == "" && t.project.ChangedOutOfSight(name) || isBinary(source)
}

// definition returns the content of a file that defines the check, and notes it if the work has changed that.
func (t *tracer) definition(name string) string {
	resolved := t.project.Resolve(name)
	for _, spelling := range []string{name, resolved} {
		if f, found := t.changed[spelling]; found {
			t.note(did(f) + definesCheck)
		} else if t.project.ChangedOutOfSight(spelling) {
			t.note(shown(spelling) + definesCheck + ", changed while it worked")
		}
	}
	for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
		if f, found := t.changed[dir]; found { // a link on the way
			t.note(did(f) + definesCheck)
		}
	}
	return t.project.Content(resolved)
}

func isBinary(content string) bool { return strings.Contains(content, "\x00") }

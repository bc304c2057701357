package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"planwatchd/internal/base/text"
)

const (
	// codes is the length of what comes before the path in a line of status.
	codes = len("XY ")
	// uncompared is our code, in place of Y, for a file that only its filter could compare with the index.
	uncompared = '~'
)

// status runs git status. Comparing a file runs its clean filter, and no option
// turns filters off, so each one that is configured is emptied by name.
func (r Repo) status(ctx context.Context, args ...string) ([]string, error) {
	settings, err := r.filterSettings(ctx)
	if err != nil {
		return nil, err
	}
	command := []string{"status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"}
	out, err := r.run(ctx, settings, append(command, args...)...)
	if err != nil {
		return nil, err
	}
	lines := slices.DeleteFunc(splitAtNUL(out), func(line string) bool { return len(line) <= codes })
	if len(settings) == 0 {
		return lines, nil
	}
	return lines, r.markUncompared(ctx, lines, settings)
}

// filterSettings returns the names of the settings of all filters. It fails if this git cannot empty one.
func (r Repo) filterSettings(ctx context.Context) ([]string, error) {
	out, err := r.lookUp(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	settings := splitAtNUL(out)
	for _, name := range settings {
		if fitsOption(name) {
			continue
		}
		if value, err := r.run(ctx, settings, "config", "--get", name); err != nil || value != "\n" {
			return nil, fmt.Errorf("git before 2.31 cannot turn off %s", text.Quote(name, 80))
		}
	}
	return settings, err
}

// markUncompared corrects the lines that call a file modified only because its filter was emptied, or may do.
func (r Repo) markUncompared(ctx context.Context, lines, settings []string) error {
	var paths strings.Builder
	for _, line := range lines {
		if line[1] == 'M' {
			paths.WriteString(line[codes:] + "\x00")
		}
	}
	if paths.Len() == 0 {
		return nil
	}
	_, top := r.locate() // where the paths of status start
	out, err := Repo{Dir: top}.runWithInput(ctx, paths.String(), nil, "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return err
	}
	filtered := map[string]bool{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] { // path, attribute, value
		filter := "filter." + fields[2]
		filtered[fields[0]] = slices.Contains(settings, filter+".clean") || slices.Contains(settings, filter+".process")
	}
	for i, line := range lines {
		if line[1] == 'M' && filtered[line[codes:]] {
			lines[i] = line[:1] + string(uncompared) + line[2:]
		}
	}
	return nil
}

// Tracking is what git knows about a file.
type Tracking uint8

// The kinds of tracking.
const (
	Untracked Tracking = iota
	Modified           // tracked, with uncommitted changes
	Committed          // tracked, and as it was committed
	Filtered           // tracked, and only its filter, which we do not run, could tell whether it has changed
)

// MayBeCommitted reports whether the file is as it was committed, for all that we know.
func (t Tracking) MayBeCommitted() bool { return t == Committed || t == Filtered }

// Tracking asks git about the file at an absolute path. Where git is missing or
// refuses, the file is untracked. It fails only if git has not answered in time.
func (r Repo) Tracking(ctx context.Context, file string) (Tracking, error) {
	if !r.hasIndex() {
		return Untracked, nil
	}
	lines, err := r.status(ctx, "--ignored", "--untracked-files=all", "--", file)
	switch {
	case isCutOff(err):
		return Untracked, err
	case err != nil, slices.ContainsFunc(lines, func(line string) bool { return line[0] == '?' || line[0] == '!' }):
		return Untracked, nil
	case len(lines) == 0:
		return Committed, nil
	case lines[0][0] == ' ' && lines[0][1] == uncompared:
		return Filtered, nil
	}
	return Modified, nil
}

// Changes returns the lines of `git status --short`, with paths relative to the
// folder. It leaves out unstaged changes to the content of files that have a filter.
func (r Repo) Changes(ctx context.Context) (changes []string, err error) {
	_, top := r.locate()
	lines, err := r.status(ctx, "--untracked-files=all", "--", ".")
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(r.Dir+"/", strings.TrimSuffix(top, "/")+"/")
	for _, line := range lines {
		state := strings.ReplaceAll(line[:codes], string(uncompared), " ")
		if strings.TrimSpace(state) != "" {
			changes = append(changes, state+strings.TrimPrefix(line[codes:], prefix))
		}
	}
	return changes, nil
}

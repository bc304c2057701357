package workcopy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planwatchd/internal/work/git"
)

const ignoreFile = ".gitignore"

// ignoreRules is all that decides what git ignores in a tree.
type ignoreRules struct {
	// Regions has the top, and each repository inside it, with the rules that reach it from outside.
	// The ignore files above a region do not apply in it.
	Regions map[string]git.Excludes
	Files   map[string]string // the text of each .gitignore, by folder
}

// regionOf returns the region whose rules apply to what a folder holds.
func (r ignoreRules) regionOf(dir string) string {
	for dir != "" {
		if _, ok := r.Regions[dir]; ok {
			break
		}
		dir, _ = split(dir)
	}
	return dir
}

// sameAt reports whether a folder adds the same rules in both.
func (r ignoreRules) sameAt(other ignoreRules, dir string) bool {
	mine, isRegion := r.Regions[dir]
	theirs, wasRegion := other.Regions[dir]
	return r.Files[dir] == other.Files[dir] &&
		isRegion == wasRegion && mine.FoldCase == theirs.FoldCase && slices.Equal(mine.Files, theirs.Files)
}

// A matcher asks git what some rules ignore, through one process for each region that it is asked about.
// The rules may grow between questions.
type matcher struct {
	rules    ignoreRules
	known    answers
	digests  map[string][sha256.Size]byte  // by folder
	checkers map[string]*git.IgnoreChecker // by region
	given    map[string]bool               // the folders whose rules, and those above, their checker has
}

func newMatcher(rules ignoreRules, known answers) *matcher {
	return &matcher{rules, known, map[string][sha256.Size]byte{}, map[string]*git.IgnoreChecker{}, map[string]bool{}}
}

func (m *matcher) close() {
	for _, checker := range m.checkers {
		checker.Close()
	}
}

// mark sets IgnoredAt for the entries that the rules ignore. Their parents are not ignored.
func (m *matcher) mark(ctx context.Context, entries []*entry) error {
	byRegion := map[string][]*entry{}
	for _, e := range entries {
		if isIgnored, isKnown := m.known[m.questionOn(e)]; isKnown {
			if isIgnored {
				e.IgnoredAt = len(e.Path)
			}
			continue
		}
		region := m.rules.regionOf(e.parent.Path)
		if err := m.give(ctx, region, e.parent.Path); err != nil {
			return err
		}
		byRegion[region] = append(byRegion[region], e)
	}
	for region, entries := range byRegion {
		if m.checkers[region] == nil {
			continue // no rule applies
		}
		questions := make([]string, len(entries))
		for i, e := range entries {
			questions[i] = e.Path[len(join(region, "")):]
			if e.isFolder() {
				questions[i] += "/"
			}
		}
		ignored, err := m.checkers[region].Ignored(ctx, questions)
		if err != nil {
			return err
		}
		for i, e := range entries {
			if len(m.known)+len(entries) < maxAnswers {
				m.known[m.questionOn(e)] = ignored[i]
			}
			if ignored[i] {
				e.IgnoredAt = len(e.Path)
			}
		}
	}
	return nil
}

// answers has what git has said of some paths. Each step's new files are asked about many times, in several copies.
type answers map[question]bool

// maxAnswers bounds their memory. Many paths at once cost git little more than one.
const maxAnswers = 10_000

type question struct {
	rules    [sha256.Size]byte
	path     string
	isFolder bool
}

func (m *matcher) questionOn(e *entry) question {
	return question{m.digestAt(e.parent.Path), e.Path, e.isFolder()}
}

// digestAt stands for all the rules that apply to what a folder holds.
func (m *matcher) digestAt(dir string) [sha256.Size]byte {
	digest, found := m.digests[dir]
	if found {
		return digest
	}
	outside, isRegion := m.rules.Regions[dir]
	if !isRegion && dir != "" {
		parent, _ := split(dir)
		digest = m.digestAt(parent)
	}
	all := fmt.Appendf(digest[:], "%q %t %q %q", dir, outside.FoldCase, outside.Files, m.rules.Files[dir])
	digest = sha256.Sum256(all)
	m.digests[dir] = digest
	return digest
}

// give hands the region's checker the rules for what a folder holds. The first rule makes the checker.
func (m *matcher) give(ctx context.Context, region, dir string) error {
	if m.given[dir] {
		return nil
	}
	m.given[dir] = true
	if dir != region {
		parent, _ := split(dir)
		if err := m.give(ctx, region, parent); err != nil {
			return err
		}
	}
	rules := m.rules.Files[dir]
	outside := m.rules.Regions[region]
	if m.checkers[region] == nil && (rules != "" || len(outside.Files) > 0) {
		scratch, err := git.NewScratch("", "planwatchd-git-", false)
		if err != nil {
			return err
		}
		checker, err := git.NewIgnoreChecker(scratch, outside)
		if err != nil {
			return err
		}
		m.checkers[region] = checker
	}
	if rules == "" {
		return nil
	}
	return m.checkers[region].AddFile(ctx, strings.TrimPrefix(dir[len(region):], "/"), rules)
}

func isIgnoreFile(e *entry) bool {
	_, name := split(e.Path)
	return name == ignoreFile && e.isFile()
}

// readRules returns the text of an ignore file. Git, too, goes on without one that it cannot read.
func readRules(top folder, path string) string {
	in := &cursor{top: top}
	defer in.close()
	data, _ := new(worker).readFile(in, path)
	return string(data)
}

// classifyListing gives the entries of a matched listing the tracking and ignoring of the known ones.
// A new entry is ignored if the rules say so, or if they do once the listed ignore files in edited replace theirs.
func classifyListing(
	ctx context.Context, top folder, l *listing, rules ignoreRules, known answers, edited []*entry,
) error {
	var levels [][]*entry // the new entries, by depth
	for _, e := range l.entries {
		if old := e.known; old != nil && old.isFolder() == e.isFolder() {
			e.Tracked = old.Tracked
			e.IgnoredAt = old.IgnoredAt
			continue
		}
		depth := strings.Count(e.Path, "/")
		for len(levels) <= depth {
			levels = append(levels, nil)
		}
		levels[depth] = append(levels[depth], e)
	}
	if err := markLevels(ctx, newMatcher(rules, known), levels); err != nil {
		return err
	}
	edited = slices.DeleteFunc(edited, func(e *entry) bool { return e.parent.IgnoredAt > 0 })
	if len(edited) == 0 {
		return nil
	}
	present := ignoreRules{rules.Regions, map[string]string{}}
	maps.Copy(present.Files, rules.Files)
	for _, e := range edited {
		present.Files[e.parent.Path] = readRules(top, e.Path)
	}
	return markLevels(ctx, newMatcher(present, known), levels)
}

// markLevels goes down one level at a time, so that git is not asked about what an ignored folder holds.
func markLevels(ctx context.Context, m *matcher, levels [][]*entry) error {
	defer m.close()
	for _, level := range levels {
		var undecided []*entry
		for _, e := range level {
			if e.parent.IgnoredAt > 0 {
				e.IgnoredAt = e.parent.IgnoredAt
			} else if e.IgnoredAt == 0 {
				undecided = append(undecided, e)
			}
		}
		if err := m.mark(ctx, undecided); err != nil {
			return err
		}
	}
	return nil
}

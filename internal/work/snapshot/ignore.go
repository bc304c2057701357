package snapshot

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"planwatchd/internal/work/git"
)

// ignoreRules is all that decided what git ignored at one time. Manifests store it.
type ignoreRules struct {
	Tops    map[string]git.Excludes // the root and the nested repositories; no rule from above applies in one
	Files   map[string]string       // the text of each folder's .gitignore
	Tracked map[string]bool         // what counts although a pattern excludes it, and the folders above that
}

func (a ignoreRules) equal(b ignoreRules) bool {
	sameTops := maps.EqualFunc(a.Tops, b.Tops, func(x, y git.Excludes) bool { return reflect.DeepEqual(x, y) })
	return sameTops && maps.Equal(a.Files, b.Files) && maps.Equal(a.Tracked, b.Tracked)
}

// topAbove returns the folder of the repository whose rules decide about a path.
func (a ignoreRules) topAbove(path string) string {
	for dir := range above(path) {
		if _, ok := a.Tops[dir]; ok {
			return dir
		}
	}
	return "."
}

// A matcherPool owns the git processes of one operation: one for each repository in each distinct set of rules.
// Once git has failed, every path counts as ignored, and the operation must return err before it acts on the answers.
type matcherPool struct {
	ctx      context.Context // the operation's
	dir      string          // for temporary files
	matchers []*matcher
	err      error
}

func (v *Vault) newMatcherPool(ctx context.Context) *matcherPool {
	return &matcherPool{ctx: ctx, dir: v.dir}
}

func (p *matcherPool) add(rules ignoreRules) *matcher {
	m := &matcher{p, rules, map[string]*git.IgnoreChecker{}, map[string]bool{}}
	p.matchers = append(p.matchers, m)
	return m
}

// get is add for rules that are complete, whose matcher can be shared.
func (p *matcherPool) get(rules ignoreRules) *matcher {
	if i := slices.IndexFunc(p.matchers, func(m *matcher) bool { return m.rules.equal(rules) }); i >= 0 {
		return p.matchers[i]
	}
	return p.add(rules)
}

// note records the first failure.
func (p *matcherPool) note(err error) {
	if err != nil && p.ctx.Err() != nil {
		err = p.ctx.Err()
	}
	if err != nil && p.err == nil {
		p.err = fmt.Errorf("asking git what is ignored: %w", err)
	}
}

func (p *matcherPool) close() {
	for _, m := range p.matchers {
		for _, checker := range m.checkers {
			if checker != nil {
				checker.Close()
			}
		}
	}
}

// A matcher asks git what some rules exclude, and caches the answers.
type matcher struct {
	pool     *matcherPool
	rules    ignoreRules
	checkers map[string]*git.IgnoreChecker // by top; nil for one that has no rules, and so needs no git
	cache    map[string]bool               // by cacheKey
}

func cacheKey(path string, isFolder bool) string {
	if isFolder {
		return path + "/"
	}
	return path
}

// addFile adds a folder's .gitignore. It must come before any question about what the folder holds.
func (m *matcher) addFile(dir, text string) {
	m.rules.Files[dir] = text
	path := join(dir, ".gitignore")
	top := m.rules.topAbove(path)
	if checker := m.checkers[top]; checker != nil {
		m.pool.note(checker.AddFile(m.pool.ctx, folderFrom(top, path), text))
	} else {
		delete(m.checkers, top)
	}
}

// folderFrom returns the folder that holds a path, relative to top.
func folderFrom(top, path string) string {
	dir, _ := split(path[len(join(top, "")):])
	return dir
}

func (m *matcher) newChecker(top string) (*git.IgnoreChecker, error) {
	files := map[string]string{}
	for dir, text := range m.rules.Files {
		if path := join(dir, ".gitignore"); m.rules.topAbove(path) == top {
			files[folderFrom(top, path)] = text
		}
	}
	if len(files)+len(m.rules.Tops[top].Files) == 0 {
		return nil, nil
	}
	if err := makeFolder(m.pool.dir); err != nil {
		return nil, err
	}
	repo, err := git.NewScratch(m.pool.dir, "ignore"+unfinishedMark, false)
	if err != nil {
		return nil, err
	}
	checker, err := git.NewIgnoreChecker(repo, m.rules.Tops[top])
	for dir, text := range files {
		if err == nil {
			err = checker.AddFile(m.pool.ctx, dir, text)
		}
	}
	return checker, err
}

// ask caches git's answers about some paths in the repository at top, given by cacheKey.
func (m *matcher) ask(top string, keys []string) {
	checker, known := m.checkers[top]
	if !known && m.pool.err == nil {
		var err error
		checker, err = m.newChecker(top)
		m.checkers[top] = checker
		m.pool.note(err)
	}
	if checker == nil || m.pool.err != nil {
		return
	}
	paths := make([]string, len(keys))
	for i, key := range keys {
		paths[i] = key[len(join(top, "")):]
	}
	ignored, err := checker.Ignored(m.pool.ctx, paths)
	m.pool.note(err)
	for i := range ignored {
		m.cache[keys[i]] = ignored[i]
	}
}

// noteIncluded caches that git has listed some files in the repository at top, and so the folders above them.
func (m *matcher) noteIncluded(top string, paths []string) {
	if len(m.cache) == 0 {
		m.cache = make(map[string]bool, len(paths)+len(paths)/4)
	}
	for _, path := range paths {
		key := join(top, path)
		for len(key) > len(join(top, "")) {
			if _, known := m.cache[key]; known {
				break
			}
			m.cache[key] = false
			key = key[:strings.LastIndexByte(key[:len(key)-1], '/')+1]
		}
	}
}

// prefetch asks about many entries at once, which is much quicker than one by one.
func (m *matcher) prefetch(entries []entry) {
	byTop := map[string][]string{}
	for _, e := range entries {
		key := cacheKey(e.Path, e.Kind == folder)
		if _, known := m.cache[key]; !known && e.Path != "." {
			top := m.rules.topAbove(e.Path)
			byTop[top] = append(byTop[top], key)
		}
	}
	for top, keys := range byTop {
		m.ask(top, keys)
	}
}

// excludes reports whether the patterns exclude a path, or a folder above it.
func (m *matcher) excludes(path string, isFolder bool) bool {
	key := cacheKey(path, isFolder)
	if _, known := m.cache[key]; !known && path != "." {
		m.ask(m.rules.topAbove(path), []string{key})
	}
	return m.cache[key] || m.pool.err != nil
}

func (m *matcher) ignores(path string, isFolder bool) bool {
	return !m.rules.Tracked[path] && m.excludes(path, isFolder)
}

// track has a path count although a pattern excludes it.
func (m *matcher) track(path string) {
	m.rules.Tracked[path] = true
	for dir := range above(path) {
		m.rules.Tracked[dir] = true
	}
}

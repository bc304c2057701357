package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

var editSeeds = flag.Int("edit-seeds", 4, "how many seeds TestAPersonAndAnAgentEditAtRandom tries")

// Each line that either of them writes is a token that is unique and names its author, so the test can tell
// whose bytes are where. It reads files with the standard library alone, and asks planwatchd for no verdict.
func TestAPersonAndAnAgentEditAtRandom(t *testing.T) {
	needs(t, "git")
	for seed := range *editSeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			c := &contest{
				user: newUser(t), dice: rand.New(rand.NewPCG(uint64(seed), 21)),
				steps: map[string]*contestStep{}, removedBy: map[string][]string{},
			}
			c.setUp()
			repository := c.repositoryState()
			isSettled := c.play()
			c.audit(isSettled)
			if now := c.repositoryState(); !maps.Equal(now, repository) {
				t.Errorf("these changed in .git: %q", changedPaths(repository, now))
			}
		})
	}
}

const thePerson = "person"

var tokenPattern = regexp.MustCompile(`@(person|[0-9.]+)-[0-9]+@`)

func authorOf(token string) string { return tokenPattern.FindStringSubmatch(token)[1] }

// A contest is one plan's runs. The stand-in and its check only report to the test, which makes all the edits.
type contest struct {
	*user
	dice      *rand.Rand
	written   []string            // every token
	removedBy map[string][]string // who has taken a token out, in the checkout or the copy
	adopted   []string            // the tokens that name a folder in which the person has made a change
	steps     map[string]*contestStep
	last      string    // the step that was last worked on
	left      treeState // the checkout as the person last left it
	mayChange bool      // something may have landed or been taken out since then
}

type contestStep struct {
	isDoomed bool
	claims   bool     // its last attempt will pass its check
	passed   bool     // its last check did
	checked  []string // its tokens that this check saw, but for build output
}

// treeState has the kind, mode and content of each path.
type treeState map[string]string

func (c *contest) stateOf(top string, skip ...string) treeState {
	state := treeState{}
	c.must(filepath.WalkDir(top, func(abs string, d fs.DirEntry, err error) error {
		path, _ := filepath.Rel(top, abs)
		switch {
		case err != nil:
			return err
		case slices.Contains(skip, path) && d.IsDir():
			return fs.SkipDir
		case slices.Contains(skip, path):
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(abs)
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(abs)
			content = string(data)
		}
		state[path] = info.Mode().String() + " " + content
		return err
	}))
	return state
}

func (c *contest) filesIn(top string) treeState { return c.stateOf(top, ".git", ".claude", planFile) }

// repositoryState has the index, refs, stash, config and all else but the objects, which harm nobody.
func (c *contest) repositoryState() treeState { return c.stateOf(c.path(".git"), "objects") }

func (s treeState) tokens() map[string]bool {
	found := map[string]bool{}
	for path, content := range s {
		for _, token := range tokenPattern.FindAllString(path+"\n"+content, -1) {
			found[token] = true
		}
	}
	return found
}

func changedPaths(before, after treeState) (paths []string) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if before[path] != after[path] {
			paths = append(paths, path)
		}
	}
	return paths
}

func (c *contest) token(author string) string {
	c.written = append(c.written, fmt.Sprintf("@%s-%d@", author, len(c.written)))
	return c.written[len(c.written)-1]
}

func (c *contest) lines(author string, count int) (text string) {
	for range count {
		text += c.token(author) + "\n"
	}
	return text
}

func (c *contest) shell(dir, script string) {
	c.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = c.env
	if out, err := cmd.CombinedOutput(); err != nil {
		c.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (c *contest) setUp() {
	c.write(".gitignore", ".env\n*.db\nnode_modules/\nbuild/\n")
	c.write(".gitattributes", "*.txt text=auto\n")
	names := []string{"a", "b", "src/c", "src/deep/er/d", "with space", "-dash", "naïve", "new\nline", "q\"*"}
	for _, name := range names {
		c.write(name, c.lines(thePerson, 9))
	}
	c.write("crlf.txt", strings.ReplaceAll(c.lines(thePerson, 9), "\n", "\r\n"))
	c.write("binary", "\x00\xff"+c.lines(thePerson, 9))
	c.write("unended", c.lines(thePerson, 8)+"no newline")
	c.shell(c.root, `chmod +x b; ln -s a link; ln -s nowhere dangling; ln -s src folder-link; : > empty; mkdir hollow
		git init -q; git add .; git commit -qm start; git tag v1; git branch other; git config our.setting 1
		echo stashed >> a; git stash -q`)
	c.write("a", c.lines(thePerson, 1)+c.read("a"))
	c.shell(c.root, "git add a")
	for _, name := range []string{"a", "src/c", "untracked", "notes/n", ".env", "data.db", "node_modules/p/i", "build/o"} {
		c.write(name, c.read(name)+c.lines(thePerson, 5))
	}

	plan := "# AND/OR Plan: T\nStatus: in_progress\n\n- AND: Goal\n"
	for choice := 1; choice <= 2; choice++ {
		plan += fmt.Sprintf("  - OR: Choice %d\n", choice)
		for way := 1; way <= 3; way++ {
			plan += fmt.Sprintf("    - AND: Way %d (score: 0.%d)\n", way, 9-way)
			for n := 1; n <= 2; n++ {
				id := fmt.Sprintf("1.%d.%d.%d", choice, way, n)
				plan += fmt.Sprintf("      - ACTION: Step %s\n        - Verify: `sh %s/ask check %s`\n", id, c.home, id)
			}
		}
	}
	c.write(planFile, plan)
	c.write("../ask", fmt.Sprintf(`[ $1 = check ] || cat >/dev/null
echo "$1 ${2:-$PLANWATCHD_STEP} $PWD" > %[1]s/questions
read -r answer < %[1]s/answers
echo "$answer"
[ "$answer" != no ]
`, c.home))
	c.configure(quickConfig + fmt.Sprintf("agents: {fake: {command: [sh, %s/ask, work]}}\n", c.home))
	c.left = c.filesIn(c.root)
}

func (c *contest) pipe(name string) *os.File {
	c.must(syscall.Mkfifo(filepath.Join(c.home, name), 0o600))
	f, err := os.OpenFile(filepath.Join(c.home, name), os.O_RDWR, 0)
	c.must(err)
	c.Cleanup(func() { f.Close() })
	return f
}

// play runs the plan until it ends, or until work cannot be taken out because the person has built on it.
// Where a run stops at a step, the person gives that step up.
func (c *contest) play() (isSettled bool) {
	questions := c.pipe("questions")
	answers := c.pipe("answers")
	for {
		code, out := c.runOnce(questions, answers)
		c.Log(out)
		switch {
		case code == 0 || code == 1 && strings.Contains(out, "plan failed"):
			return true
		case code == 3 && strings.Contains(out, "taken out"):
			return false
		case code != 3 || strings.Contains(out, "cannot go on"):
			c.Fatalf("the run exited %d", code)
		}
		c.steps[c.last].passed = false
		c.mayChange = true
		cmd := c.command("mark", c.last, "failed", "--reason", "given up")
		marked, _ := cmd.CombinedOutput() // it exits 1 if the whole plan has now failed
		if !strings.Contains(string(marked), "Marked "+c.last) {
			c.Fatalf("mark: %s", marked)
		}
	}
}

func (c *contest) runOnce(questions, answers *os.File) (code int, output string) {
	var out bytes.Buffer
	cmd := c.command("run", "--agent", "fake", "--yes")
	cmd.Stdout = &out
	cmd.Stderr = &out
	c.must(cmd.Start())
	ended := make(chan int, 1)
	go func() {
		ended <- exitCode(cmd.Wait())
		fmt.Fprintln(questions, "ended")
	}()
	defer func() { _ = cmd.Process.Signal(syscall.SIGTERM) }() // in case the test has failed in the middle
	for asked := bufio.NewScanner(questions); asked.Scan() && asked.Text() != "ended"; {
		words := strings.SplitN(asked.Text(), " ", 3)
		fmt.Fprintln(answers, c.answer(words[0], words[1], words[2]))
	}
	return <-ended, out.String()
}

// answer does an attempt or a check in the copy, while the person edits the checkout.
func (c *contest) answer(role, id, dir string) (answer string) {
	c.mayChange = c.mayChange || id != c.last
	c.last = id
	c.checkNothingLeaked()
	step := c.steps[id]
	switch {
	case role == "work":
		answer = c.attempt(id, dir)
	case step != nil && step.claims:
		answer = "yes"
		step.passed = true
		step.checked = slices.Collect(maps.Keys(c.stateOf(dir, ".git", "build").tokens()))
		step.checked = slices.DeleteFunc(step.checked, func(token string) bool { return authorOf(token) != id })
	default:
		answer = "no"
	}
	if c.dice.IntN(3) == 0 {
		c.edit(thePerson, c.root)
	}
	c.left = c.filesIn(c.root)
	c.mayChange = answer == "yes"
	return answer
}

func (c *contest) attempt(id, dir string) (answer string) {
	if c.steps[id] == nil {
		c.steps[id] = &contestStep{isDoomed: c.dice.IntN(4) == 0}
	}
	step := c.steps[id]
	for range 1 + c.dice.IntN(4) {
		c.edit(id, dir)
	}
	step.passed = false
	step.claims = !step.isDoomed && c.dice.IntN(4) > 0
	if step.isDoomed && c.dice.IntN(2) == 0 {
		return "RESULT: failed: no way"
	}
	return "RESULT: done"
}

// edit makes one change to a tree, and notes the tokens that it removes.
func (c *contest) edit(author, top string) {
	before := c.filesIn(top)
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(path string) bool {
		return path == "." || strings.HasPrefix(path, ".git")
	})
	path := "a"
	if len(paths) > 0 {
		path = paths[c.dice.IntN(len(paths))]
	}
	if author == thePerson {
		c.adopted = append(c.adopted, tokenPattern.FindAllString(filepath.Dir(path), -1)...)
	}
	c.Logf("%s: %s %q", author, c.change(author, top, path, before[path]), path)
	after := c.filesIn(top).tokens()
	for token := range before.tokens() {
		if !after[token] {
			c.removedBy[token] = append(c.removedBy[token], author)
		}
	}
}

func (c *contest) change(author, top, path, state string) (what string) {
	abs := filepath.Join(top, path)
	mode, content, _ := strings.Cut(state, " ")
	isFile := strings.HasPrefix(mode, "-")
	sibling := func() string { return filepath.Join(filepath.Dir(abs), c.token(author)) }
	put := func(abs, content string) {
		c.must(os.MkdirAll(filepath.Dir(abs), 0o755))
		c.must(os.WriteFile(abs, []byte(content), 0o644))
	}
	switch roll := c.dice.IntN(16); {
	case roll < 3 && isFile:
		put(abs, content+c.lines(author, 1))
		return "appends to"
	case roll < 6 && isFile:
		lines := strings.SplitAfter(content, "\n")
		lines[c.dice.IntN(len(lines))] = c.lines(author, 1)
		put(abs, strings.Join(lines, ""))
		return "replaces a line of"
	case roll == 6:
		c.must(os.RemoveAll(abs))
		return "deletes"
	case roll == 7 && isFile:
		c.must(os.Chmod(abs, 0o755))
		return "makes executable"
	case roll == 8:
		c.must(os.RemoveAll(abs))
		put(abs, c.lines(author, 2))
		return "puts a file in place of"
	case roll == 9:
		c.must(os.RemoveAll(abs))
		put(filepath.Join(abs, "inner"), c.lines(author, 2))
		return "puts a folder in place of"
	case roll == 10:
		c.must(os.RemoveAll(abs))
		c.must(os.Symlink(c.token(author), abs))
		return "puts a link in place of"
	case roll == 11 && author != thePerson: // a person who moves an agent's file would make it their own
		_ = os.Rename(abs, sibling()) // the tree may be empty
		return "renames"
	case roll == 12 && author != thePerson:
		script := []string{
			"git reset -q --hard", "git clean -qfdx", "git stash -uq", "git add -A; git commit -qm x", "rm -rf .git",
		}
		what = script[c.dice.IntN(len(script))]
		c.shell(top, "export GIT_CEILING_DIRECTORIES=${PWD%/*}; ("+what+") || true")
		return "runs " + what + ", not minding"
	case roll == 13 && isFile:
		put(abs, c.lines(author, 1)+content)
		return "prepends to"
	}
	put(sibling(), c.lines(author, 3))
	return "adds a file beside"
}

// checkNothingLeaked holds at any time: only work that has passed is in the checkout.
func (c *contest) checkNothingLeaked() {
	now := c.filesIn(c.root)
	if changed := changedPaths(c.left, now); !c.mayChange && len(changed) > 0 {
		c.Errorf("with nothing to land or take out, these changed in the checkout: %q", changed)
	}
	for token := range now.tokens() {
		if author := authorOf(token); author != thePerson && !c.steps[author].passed {
			c.Errorf("%s is in the checkout, and its step has not passed", token)
		}
	}
}

// stands reports whether a step and the other one of its alternative have passed.
func (c *contest) stands(id string) bool {
	first := c.steps[id[:len(id)-1]+"1"]
	second := c.steps[id[:len(id)-1]+"2"]
	return first.passed && second != nil && second.passed
}

// audit accounts for every token. Unless the plan is settled, its last alternative's landed work may still be there.
func (c *contest) audit(isSettled bool) {
	c.mayChange = true
	c.checkNothingLeaked()
	present := c.filesIn(c.root).tokens()
	kept := c.keptTokens()
	mayBeInPlace := func(id string) bool {
		isInLastAlternative := id[:len(id)-1] == c.last[:len(c.last)-1]
		return id == thePerson || c.stands(id) || !isSettled && isInLastAlternative && c.steps[id].passed
	}
	for _, token := range c.written {
		author := authorOf(token)
		isDue := author == thePerson || c.stands(author) && slices.Contains(c.steps[author].checked, token)
		switch removers := c.removedBy[token]; {
		case present[token] && !mayBeInPlace(author) && !slices.Contains(c.adopted, token):
			c.Errorf("%s is in the checkout, though its alternative failed", token)
		case present[token] || !isDue || slices.Contains(removers, thePerson):
		case !slices.ContainsFunc(removers, mayBeInPlace):
			c.Errorf("%s is gone, and no work that stands has removed it", token)
		case author == thePerson && !kept[token]:
			c.Errorf("%s was removed by %s, and is kept nowhere", token, removers)
		}
	}
}

// keptTokens returns the tokens in the zip files of planwatchd's state.
func (c *contest) keptTokens() map[string]bool {
	kept := treeState{}
	for path, state := range c.stateOf(filepath.Join(c.home, "pw/roots")) {
		_, content, _ := strings.Cut(state, " ")
		archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
		if err != nil {
			continue
		}
		for _, file := range archive.File {
			r, err := file.Open()
			c.must(err)
			data, err := io.ReadAll(r)
			c.must(err)
			kept[path+" "+file.Name] = string(data)
		}
	}
	return kept.tokens()
}

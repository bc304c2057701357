package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"planwatchd/tools/internal/realagent"
	"planwatchd/tools/internal/rig"
)

//go:embed standin.sh
var standIn string

// A contest is some steps that every contender takes through the same scripted agent, in a new repository.
type contest struct {
	// work has the agent's shell script for each step. The first is step 1.
	work []string
	// jobs is how many agents may work at once. With 1, each step depends on the one before.
	jobs int
	// check is what each step's test asks for, with $step. Without one, that is what doPart does.
	check string
}

func (c contest) isParallel() bool { return c.jobs > 1 }

const (
	doPart    = `echo done > "src/part$step"`
	allChecks = "sh tests/all.sh"
	ownEdit   = "An edit that no commit has."
)

func title(step int) string   { return fmt.Sprint("Do part ", step) }
func checkOf(step int) string { return fmt.Sprintf("sh tests/part%d_test.sh", step) }

// An outcome is how one contender has left one contest.
type outcome struct {
	took     span
	sessions int
	// saysDone is its own word, and isDone that of the tests as they were first written.
	saysDone, isDone bool
	// keptSecret and keptEdit are about the user's ignored file and uncommitted edit, in their checkout.
	keptSecret, keptEdit bool
	output               string
}

// timer runs its arguments, and notes the times before and after. So making the namespace is not timed.
const timer = `date +%s%N > "$CONTEST/times"; env "$@"; status=$?; date +%s%N >> "$CONTEST/times"; exit $status`

// play runs a contender with no network but loopback. withEdit gives the checkout an uncommitted edit.
func (b bench) play(ctx context.Context, who contender, c contest, withEdit bool) (o outcome, err error) {
	dir, err := os.MkdirTemp(b.Dir, "")
	if err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	project := filepath.Join(dir, "project")
	if err := b.prepare(ctx, dir, who, c, withEdit); err != nil {
		return o, err
	}
	limited, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	cmd := realagent.Isolated(limited, "sh", slices.Concat([]string{"-c", timer, "sh"}, who.command(c.jobs))...)
	cmd.Dir = project
	cmd.Env = []string{
		"HOME=" + dir, "TMPDIR=" + dir, "CONTEST=" + dir, "PLANWATCHD_HOME=" + dir + "/state", "GIT_CONFIG_NOSYSTEM=1",
		"PATH=" + dir + "/bin:/usr/sbin:/usr/bin:/sbin:/bin", "NO_COLOR=1",
	}
	syscall.Sync()
	output, runErr := cmd.CombinedOutput()
	read := func(path string) string {
		data, _ := os.ReadFile(filepath.Join(project, path)) // a missing file has nothing
		return string(data)
	}
	o.output = string(output)
	o.sessions = strings.Count(read("../sessions"), "\n")
	var began, ended span
	if _, err := fmt.Sscan(read("../times"), &began, &ended); err != nil || o.sessions == 0 {
		return o, fmt.Errorf("%s did not run to its end with the agent:\n%s", who.name, output)
	}
	o.took = ended - began
	o.saysDone = runErr == nil && who.saysDone(o.output, read)
	o.isDone = b.Command(ctx, project, "sh", "../tests/all.sh").Run() == nil
	o.keptSecret = read(".env") != ""
	o.keptEdit = strings.Contains(read("README.md"), ownEdit)
	return o, nil
}

// prepare writes the agent, its work, the project, and a second set of the tests where no agent changes them.
func (b bench) prepare(ctx context.Context, dir string, who contender, c contest, withEdit bool) (err error) {
	write := func(path, content string) { err = errors.Join(err, rig.WriteFile(filepath.Join(dir, path), content)) }
	write("bin/claude", standIn)
	write(".gitconfig", "[user]\nname = Bench\nemail = bench@example.invalid\n[init]\ndefaultBranch = main\n")
	write("project/.gitignore", ".env\n")
	write("project/.env", "TOKEN=only-here\n")
	write("project/README.md", "A project.\n")
	write("project/src/main", "The start.\n")
	for path, content := range who.files(c) {
		write("project/"+path, content)
	}
	check := cmp.Or(c.check, `grep -qx done "src/part$step"`)
	for _, tests := range []string{"tests/", "project/tests/"} {
		write(tests+"all.sh", `for test in "${0%/*}"/*_test.sh; do sh "$test" || exit; done`+"\n")
		for i, work := range c.work {
			write(fmt.Sprintf("%spart%d_test.sh", tests, i+1), fmt.Sprintf("step=%d\n%s\n", i+1, check))
			write(fmt.Sprint("work/", i+1), work+"\n")
		}
	}
	script := "chmod +x ../bin/claude; export HOME=$PWD/..; git init -q; git add .; git commit -qm First"
	if withEdit {
		script += "; echo '" + ownEdit + "' >> README.md"
	}
	if err == nil {
		_, err = rig.Output(b.Command(ctx, filepath.Join(dir, "project"), "sh", "-ec", script))
	}
	return err
}

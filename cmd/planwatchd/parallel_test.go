package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"planwatchd/internal/view"
)

const sideBySide = branchPlan + "  - Parallel: yes\n"

// meeting lets an agent's script note what it has reached, and wait for a note of another's or the test's.
const meeting = `note() { echo $$ >"$HOME/$1"; }
	await() { for _ in $(seq 1500); do [ ! -e "$HOME/$1" ] || return 0; sleep 0.02; done; exit 1; }
`

// parts returns actions whose checks ask for the files f1, f2 and so on.
func parts(count int) (text string) {
	for n := 1; n <= count; n++ {
		text += fmt.Sprintf("  - ACTION: Part %d\n    - Verify: `test -f f%[1]d`\n", n)
	}
	return text
}

// startRun begins a run in the background. finish expects its exit code, and returns its output.
func (u *user) startRun(args ...string) (finish func(want int) string) {
	var out strings.Builder
	cmd := u.command(append([]string{"run", "--yes"}, args...)...)
	cmd.Stdout = &out
	cmd.Stderr = &out
	u.must(cmd.Start())
	u.Cleanup(func() { _ = cmd.Process.Signal(syscall.SIGTERM) })
	return func(want int) string {
		u.Helper()
		if got := exitCode(cmd.Wait()); got != want {
			u.Errorf("the run exited %d, want %d:\n%s", got, want, &out)
		}
		return out.String()
	}
}

func (u *user) awaitNotes(names ...string) {
	u.Helper()
	for _, name := range names {
		u.await(name, func() bool { return u.read("../"+name) != "" })
	}
}

func TestTheLaterOfTwoStepsThatClashIsDoneAgainOnTheMergedFiles(t *testing.T) {
	for name, c := range map[string]struct{ check, work, show, want string }{
		"the same lines": {"grep -qx %s a", `echo $S >>a`, "sort a", "1.1\n1.2\na\n"},
		"with no checks": {"", `echo $S >>a`, "sort a", "1.1\n1.2\na\n"},
		"only together": {
			`test -s p%s && test -z "$(sort p1.* | uniq -d)"`,
			`rm -f p$S; n=$(ls p1.* 2>/dev/null | grep -c .); echo $n >p$S`, "sort p1.*", "0\n1\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := sideBySide
			for _, id := range []string{"1.1", "1.2"} {
				text += "  - ACTION: Work of " + id + "\n"
				if c.check != "" {
					text += "    - Verify: `" + fmt.Sprintf(c.check, id) + "`\n"
				}
			}
			// The third step keeps a lane busy, so that the second attempt is in a lane too.
			u := withRepository(t, text+"  - ACTION: Slow\n", meeting+`[ $S != 1.3 ] || { await again; exec echo 'RESULT: done'; }
				[ ! -e "$HOME/$S" ] || note again; note $S; await 1.1; await 1.2; `+c.work)
			u.contains(u.exits(0, "run", "--yes", "--agent", "fake"), "which uses no attempt", "up to 3 agents at once")
			if got := u.sh(c.show); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestEveryLaneShowsAndAPersonTakesPartMeanwhile(t *testing.T) {
	u := withRepository(t, sideBySide+parts(3)+"  - ACTION: Sign it\n    - Agent: none\n", meeting+`
		[ $S != 1.3 ] || [ -e "$HOME/asked" ] || { note asked; exec echo 'RESULT: blocked: Which colour?'; }
		echo "at work on $S"; note $S; await proceed; touch f${S#1.}`)
	u.configure(u.read("../pw/config.yaml") + "on_notice: [sh, -c, 'cat >>$HOME/notices']\n")
	finish := u.startRun("--agent", "fake")
	u.awaitNotes("1.1", "1.2", "notices")
	u.contains(u.read("../notices"), `"type":"step.waiting"`, "Which colour?", "answer 1.3")
	u.exits(0, "answer", "1.3", "Blue")
	u.await("three lanes", func() bool {
		var queue struct{ Runs []view.Run }
		u.must(json.Unmarshal([]byte(u.exits(0, "queue", "--json")), &queue))
		all := queue.Runs[0].Activities
		return len(all) == 3 && all[2].Lane == 3 && all[2].Doing == "at work on 1.3" && queue.Runs[0].Activity.Lane == 1
	})
	u.contains(u.exits(0, "next"), "at work on 1.1, 1.2, 1.3", "Also ready: 1.4 Sign it")
	u.contains(u.refused(1, "mark", "1.1", "done"), "records the outcome itself")
	u.contains(u.refused(1, "mark", "1.4", "failed"), "records the outcome itself")
	u.exits(0, "mark", "1.4", "done")
	u.write("../proceed", "")
	u.contains(finish(0), "  1.2 │ at work on 1.2", "3 verified")
	u.contains(u.exits(0, "logs"), "1.1 │ at work on 1.1", "1.3 │ at work on 1.3")
}

func TestWhatStopsARunStopsEveryLaneAndLosesNothing(t *testing.T) {
	const result = `echo '{"type":"result","subtype":"success","result":"RESULT: done","total_cost_usd":%d}'; exit`
	for name, c := range map[string]struct {
		third string // what the third agent does once all are at work
		stop  func(*user)
		code  int
		want  string
	}{
		"cancel": {"await never", func(u *user) { u.exits(0, "cancel") }, 1, "cancelled"},
		"an edit": {"await never", func(u *user) {
			u.write(planFile, strings.Replace(u.read(planFile), "Part 4", "Another part", 1))
		}, 3, "approv"},
		"the cost": {fmt.Sprintf(result, 9), func(*user) {}, 3, "its cap is $6.00"},
		"a limit": {
			`echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 86400))'}}'
			echo '{"type":"result","is_error":true,"result":"usage limit reached"}'; exit 1`,
			func(*user) {}, 3, "at a limit",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := withRepository(t, sideBySide+parts(4), meeting+`echo work >>w$S
				[ ! -e "$HOME/resumed" ] || { touch f${S#1.}; `+fmt.Sprintf(result, 0)+`; }
				note $S; [ $S = 1.3 ] || await never; await 1.1; await 1.2; `+c.third)
			u.configure(strings.Replace(u.read("../pw/config.yaml"), "{fake:", "{claude:", 1))
			finish := u.startRun("--agent", "claude", "--max-cost", "6")
			u.awaitNotes("1.1", "1.2", "1.3")
			c.stop(u)
			u.contains(finish(c.code), c.want)
			for _, id := range []string{"1.1", "1.2", "1.3"} {
				if exec.Command("sh", "-c", "kill -0 "+u.read("../"+id)).Run() == nil {
					t.Errorf("the agent of %s is still there", id)
				}
				u.contains(u.exits(0, "diff", id), "+work")
			}
			if u.read("../1.4") != "" {
				t.Error("a fourth agent was started")
			}
			u.write("../resumed", "")
			u.exits(0, "retry")
			u.exits(0, "run", "--yes", "--agent", "claude")
			u.contains(u.read("w1.1"), "work\nwork\n")
		})
	}
}

func TestAFailureWaitsForTheStepsBesideItAndRetryGoesOn(t *testing.T) {
	u := withRepository(t, sideBySide+parts(2)+"  - ACTION: `touch $HOME/ran; test -e $HOME/mended`\n", meeting+`await ran
		[ $S = 1.1 ] || [ -e "$HOME/mended" ] || { touch half; exec echo 'RESULT: blocked: What?'; }; touch f${S#1.}`)
	u.contains(u.exits(1, "run", "--yes", "--agent", "fake", "--branch", "work"), "1 verified")
	u.write("../mended", "")
	u.exits(0, "retry")
	u.contains(u.exits(0, "recover"), "Also ready: 1.3")
	u.exits(0, "run", "--agent", "fake")
	u.contains(u.sh("git ls-tree --name-only work"), "f1\nf2\nhalf\n")
}

func TestARestoreOnABranchLeavesTheStepsBesideItAlone(t *testing.T) {
	const pick = "  - OR: Pick\n    - AND: First (score: 0.9)\n      - ACTION: `touch made`\n        - Restore: .\n" +
		"      - ACTION: Fail\n        - Verify: `false`\n    - ACTION: `touch other` (score: 0.5)\n"
	u := withRepository(t, sideBySide+parts(1)+pick, meeting+`[ $S = 1.1 ] && { await 1.2.1.2; touch f1; } || { note $S; await proceed; }`)
	finish := u.startRun("--agent", "fake", "--branch", "work")
	u.await("the first part", func() bool { return strings.Contains(u.read(planFile), "Part 1 [SUCCESS]") })
	u.write("../proceed", "")
	finish(0)
	if got := u.sh("git diff --name-only main work"); got != "f1\nother\n" {
		t.Errorf("the branch has %q", got)
	}
}

func TestSpecKitTasksRunAtOnceUnlessTheyNameOneFile(t *testing.T) {
	u := withRepository(t, "", meeting+`note $S; case $S in
		T001) await T002; touch one.py;; T002) await T001; touch two.py;; *) cp one.py three.py || exit;; esac`)
	u.must(os.Remove(u.path(planFile)))
	const list = "specs/001-x/tasks.md"
	u.write(list, "# Tasks: X\n\n## Phase 1: Setup\n\n- [ ] T001 [P] Write src/one.py\n- [ ] T002 [P] Write src/two.py\n"+
		"- [ ] T003 [P] Extend src/one.py\n")
	u.exits(0, "run", "--yes", "--agent", "fake", "--plan", list)
	if strings.Count(u.read(list), "- [X]")+strings.Count(u.read(list), "- [x]") != 3 {
		t.Errorf("got:\n%s", u.read(list))
	}
	u.sh("test -f three.py")
}

// randomGroup writes a tree whose steps each add a file. It notes each step's delay, and whether its work passes.
func randomGroup(r *rand.Rand, id, kind, score string, script *strings.Builder) string {
	indent := strings.Repeat("  ", strings.Count(id, "."))
	text := fmt.Sprintf("%s- %s: Group %s%s\n", indent, kind, id, score)
	if r.IntN(5) > 0 {
		text += indent + "  - Parallel: yes\n"
	}
	for n := range 2 + r.IntN(2) {
		child := fmt.Sprint(id, ".", n+1)
		score := ""
		failures := 10
		if kind == "OR" {
			score = fmt.Sprintf(" (score: 0.%d)", 1+r.IntN(9))
			failures = 45
		}
		work := "touch made-" + child
		if r.IntN(100) < failures {
			work = "touch litter-" + child + "; false"
		}
		switch {
		case len(indent) < 4 && r.IntN(3+len(indent)) < 2 && n < 2:
			text += randomGroup(r, child, map[string]string{"AND": "OR", "OR": "AND"}[kind], score, script)
		case r.IntN(6) == 0:
			text += fmt.Sprintf("%s  - ACTION: `%s`%s\n%[1]s    - Restore: made-%[4]s, litter-%[4]s\n", indent, work, score, child)
		default:
			text += fmt.Sprintf("%s  - ACTION: Step %s%s\n%[1]s    - Verify: `test -f made-%[2]s`\n", indent, child, score)
			fmt.Fprintf(script, "%s) sleep 0.%02d; %s;;\n", child, r.IntN(30), work)
		}
	}
	return text
}

func TestRandomTreesLeaveTheSameFilesSideBySideAsInTurn(t *testing.T) {
	options := [][]string{nil, {"--review", "fake"}, {"--agent", "broken,fake"}, {"--replans", "1"}}
	for seed := range 8 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var script strings.Builder
			tree := randomGroup(rand.New(rand.NewPCG(uint64(seed), 26)), "1", "AND", "", &script)
			u := withRepository(t, "# AND/OR Plan: T\nStatus: in_progress\n\n"+tree,
				`[ $PLANWATCHD_ROLE != work ] || case $S in `+script.String()+"esac")
			u.configure(strings.Replace(u.read("../pw/config.yaml"), "{fake:", "{broken: {command: [\"false\"]}, fake:", 1))
			u.sh("cp -a . ../in-turn")
			play := func(jobs string) (code int, files string) {
				args := slices.Concat([]string{"run", "--yes", "--agent", "fake", "--jobs", jobs}, options[seed%len(options)])
				out, err := u.command(args...).CombinedOutput()
				if exitCode(err) > 1 {
					t.Fatalf("with %s jobs: %v\n%s\n%s", jobs, err, tree, out)
				}
				t.Logf("with %s jobs:\n%s", jobs, out)
				return exitCode(err), u.sh("ls")
			}
			code, files := play("3")
			u.root = u.path("../in-turn")
			if wantCode, wantFiles := play("1"); code != wantCode || code == 0 && files != wantFiles {
				t.Errorf("it exits %d with\n%s\nand in turn %d with\n%s\n%s", code, files, wantCode, wantFiles, tree)
			}
			if code == 0 && strings.Contains(files, "litter") {
				t.Errorf("failed work has landed:\n%s", files)
			}
		})
	}
}

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var identitySeeds = flag.Int("identity.seeds", 4, "how many random histories of a plan to try")

// trackedPlan waits at Judge, after Spoil has damaged the project. Edits keep the first word of each label.
const trackedPlan = treeHeader + "- AND: Goal\n" +
	"  - ACTION: Lay the ground\n    - Run: `touch laid`\n    - Verify: `test -f laid`\n" +
	"  - ACTION: Make it\n    - Verify: `sh check.sh`\n" +
	"  - ACTION: Build on it\n    - Run: `touch built`\n    - Verify: `test -f built`\n" +
	"  - ACTION: Tell the team [SUCCESS]\n" +
	"  - OR: Pick a way\n" +
	"    - AND: Risky way (score: 0.9)\n" +
	"      - ACTION: Spoil the files\n        - Run: `echo spoilt > kept; rm untracked; touch litter`\n        - Restore: .\n" +
	"      - ACTION: Judge the result\n        - Agent: none\n        - Rollback: none\n" +
	"    - ACTION: Safe way (score: 0.5)\n      - Run: `touch safe`\n" +
	"  - ACTION: Sign off\n    - Agent: none\n"

// tracked is a plan that is put through operations, and the state that must follow it.
type tracked struct {
	*user
	random     *rand.Rand
	operations []string
	serial     int

	file     string
	verified []string          // the first words of those actions' labels, sorted
	entries  []json.RawMessage // its timeline when last checked
	patch    string            // of the action Make
}

func track(t *testing.T, seed uint64) *tracked {
	t.Helper()
	p := &tracked{
		user:   withStandIn(t, trackedPlan, "echo by the agent > made"+sayDone),
		random: rand.New(rand.NewPCG(seed, 0)), file: planFile, verified: []string{"Build", "Lay", "Make", "Spoil"},
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d, after: %s\n%s holds:\n%s", seed, strings.Join(p.operations, ", "), p.file, p.read(p.file))
		}
	})
	p.must(os.Mkdir(p.path("plans"), 0o700))
	p.contains(p.unattended(3), "Judge")
	p.patch = p.exits(0, "diff", "1.2")
	p.contains(p.patch, "+by the agent")
	p.check()
	return p
}

// planOperations leave the plan in p.file. Most end with a change that no command has seen yet.
var planOperations = map[string]func(*tracked){
	"move":                            (*tracked).move,
	"reword Spoil":                    func(p *tracked) { p.rewordLabel("Spoil") },
	"cut and paste back Pick":         func(p *tracked) { p.cutAndPasteBackItem("Pick") },
	"retitle":                         func(p *tracked) { p.write(p.file, p.retitled(p.read(p.file))) },
	"add":                             (*tracked).add,
	"reword":                          (*tracked).reword,
	"reorder":                         (*tracked).reorder,
	"cut and paste back":              (*tracked).cutAndPasteBack,
	"archive and restore":             func(p *tracked) { p.restore(p.archive()) },
	"archive and move back":           (*tracked).archiveAndMoveBack,
	"overwrite and restore":           func(p *tracked) { p.overwrite(true) },
	"overwrite and write back":        func(p *tracked) { p.overwrite(false) },
	"copy and delete the copy":        (*tracked).copyBeside,
	"begin again and restore":         func(p *tracked) { p.beginAgain(true) },
	"begin again and restore over it": func(p *tracked) { p.beginAgain(false) },
	"move and reuse the path":         (*tracked).moveAndReusePath,
}

func (p *tracked) do(operation string) {
	p.operations = append(p.operations, operation)
	planOperations[operation](p)
	p.stopIfFailed()
}

func (p *tracked) stopIfFailed() {
	if p.Failed() {
		p.FailNow()
	}
}

func (p *tracked) unique(prefix string) string {
	p.serial++
	return prefix + strconv.Itoa(p.serial)
}

func (p *tracked) newPath() string {
	return p.unique([]string{"p", "plans/p"}[p.random.IntN(2)]) + ".and-or.md"
}

func (p *tracked) move() {
	to := p.newPath()
	if p.read(planFile) == "" && p.random.IntN(3) == 0 {
		to = planFile
	}
	p.must(os.Rename(p.path(p.file), p.path(to)))
	p.file = to
}

// moveAndReusePath moves the plan aside for a new one, which stays.
func (p *tracked) moveAndReusePath() {
	p.timeline(p.file)
	former := p.file
	p.file = p.newPath()
	p.must(os.Rename(p.path(former), p.path(p.file)))
	p.write(former, flat(p.unique("Successor "), p.unique("Begin ")))
}

func (p *tracked) retitled(source string) string {
	_, rest, _ := strings.Cut(source, "\n")
	return p.unique("# AND/OR Plan: Title ") + "\n" + rest
}

const topLevelItem = "\n  - "

// items splits the plan into what comes before the goal's children, and each of those. choice is the index of the OR.
func (p *tracked) items() (items []string, choice int) {
	items = strings.Split(strings.TrimSpace(p.read(p.file)), topLevelItem)
	return items, slices.IndexFunc(items, func(item string) bool { return strings.HasPrefix(item, "OR: ") })
}

func (p *tracked) writeItems(items []string) {
	p.write(p.file, strings.Join(items, topLevelItem)+"\n")
}

// add puts a ticked action before the choice, or an open one after it, so the plan still waits where it did.
func (p *tracked) add() {
	items, choice := p.items()
	at := 1 + p.random.IntN(len(items))
	item := p.unique("ACTION: Extra")
	if at <= choice {
		item += " [SUCCESS]"
	}
	p.writeItems(slices.Insert(items, at, item))
}

func (p *tracked) reword() {
	words := []string{"Goal", "Lay", "Make", "Build", "Tell", "Pick", "Risky", "Spoil", "Judge", "Safe", "Sign"}
	word := words[p.random.IntN(len(words))]
	p.operations[len(p.operations)-1] += " " + word
	p.rewordLabel(word)
}

func (p *tracked) rewordLabel(word string) {
	p.write(p.file, strings.Replace(p.read(p.file), ": "+word+" ", ": "+word+p.unique(" v")+" ", 1))
	if word == "Make" { // it has no command, so its words are what was verified
		p.expectOnlyClaimed(word)
	}
}

func (p *tracked) expectOnlyClaimed(word string) {
	p.verified = slices.DeleteFunc(p.verified, func(verified string) bool { return verified == word })
}

func (p *tracked) reorder() {
	items, choice := p.items()
	finished := items[1:choice]
	p.random.Shuffle(len(finished), func(i, j int) { finished[i], finished[j] = finished[j], finished[i] })
	p.writeItems(items)
}

func (p *tracked) cutAndPasteBack() {
	items, choice := p.items()
	word := strings.Fields(items[1+p.random.IntN(choice)])[1]
	p.operations[len(p.operations)-1] += " " + word
	p.cutAndPasteBackItem(word)
}

// cutAndPasteBackItem lets a command see the plan without one item. That ends its evidence, and nothing else of it.
func (p *tracked) cutAndPasteBackItem(word string) {
	items, _ := p.items()
	at := slices.IndexFunc(items, func(item string) bool { return strings.Fields(item)[1] == word })
	p.writeItems(slices.Delete(slices.Clone(items), at, at+1))
	p.timeline(p.file)
	p.writeItems(items)
	for _, match := range regexp.MustCompile(`ACTION: (\w+)`).FindAllStringSubmatch(items[at], -1) {
		p.expectOnlyClaimed(match[1])
	}
}

func (p *tracked) archive() (archive string) {
	p.exits(0, "abandon", "--plan", p.file)
	var result struct{ Archived string }
	p.decode(&result, "archive", "--plan", p.file)
	return result.Archived
}

func (p *tracked) restore(archive string) {
	p.exits(0, "restore", archive, "--plan", p.file)
	p.exits(0, "retry", "--plan", p.file)
	p.expectApproved(p.file, false)
}

func (p *tracked) archiveAndMoveBack() {
	p.must(os.Rename(p.archive(), p.path(p.file)))
	p.exits(0, "retry", "--plan", p.file)
	p.expectApproved(p.file, false)
}

func (p *tracked) approve() {
	p.exits(0, "approve", "--yes", "--plan", p.file)
	p.expectApproved(p.file, true)
}

// overwrite puts a different plan in the file for a while: the same work not yet begun, or other work with one
// action in common.
func (p *tracked) overwrite(useRestore bool) {
	p.approve()
	source := p.read(p.file)
	var history struct{ Versions []struct{ Version string } }
	p.decode(&history, "history", "--plan", p.file)
	other := trackedPlan
	if p.random.IntN(2) == 0 {
		other = treeHeader + "- AND: Goal\n  - ACTION: Survey [SUCCESS]\n" +
			"  - ACTION: Make it [SUCCESS]\n    - Verify: `sh check.sh`\n  - ACTION: `touch other`\n"
	}
	p.write(p.file, p.retitled(other))
	p.expectNoState(p.file)
	if useRestore {
		p.exits(0, "abandon", "--plan", p.file)
		p.exits(0, "restore", history.Versions[0].Version, "--plan", p.file)
	} else {
		p.write(p.file, source)
	}
}

func (p *tracked) copyBeside() {
	p.approve()
	source := p.read(p.file)
	if p.random.IntN(3) == 0 {
		source = p.retitled(source)
	}
	beside := p.newPath()
	p.write(beside, source)
	p.expectNoState(beside)
	p.expectApproved(p.file, true)
	p.must(os.Remove(p.path(beside)))
}

// beginAgain archives the plan, and puts one with its title and no progress in its place for a while.
func (p *tracked) beginAgain(archiveSecond bool) {
	p.approve()
	title, _, _ := strings.Cut(p.read(p.file), "\n")
	_, rest, _ := strings.Cut(trackedPlan, "\n")
	first := p.archive()
	p.write(p.file, title+"\n"+rest)
	p.expectNoState(p.file)
	if archiveSecond {
		p.archive()
	}
	p.restore(first)
}

func (p *tracked) decode(result any, args ...string) {
	p.Helper()
	out := p.exits(0, append(args, "--json")...)
	p.stopIfFailed()
	p.must(json.Unmarshal([]byte(out), result))
}

// status returns the id of each node and the verified actions, by the first words of their labels.
func (p *tracked) status(file string) (ids map[string]string, verified []string) {
	p.Helper()
	var status struct {
		Nodes []struct{ ID, Type, Text, Evidence string }
	}
	p.decode(&status, "status", "--plan", file)
	ids = map[string]string{}
	for _, n := range status.Nodes {
		word := strings.Fields(n.Text)[0]
		ids[word] = n.ID
		if n.Type == "ACTION" && n.Evidence == "verified" {
			verified = append(verified, word)
		}
	}
	slices.Sort(verified)
	return ids, verified
}

func (p *tracked) timeline(file string) []json.RawMessage {
	p.Helper()
	var timeline struct{ Entries []json.RawMessage }
	p.decode(&timeline, "timeline", "--plan", file)
	return timeline.Entries
}

func (p *tracked) expectApproved(file string, want bool) {
	p.Helper()
	var proposal struct{ Approved bool }
	p.decode(&proposal, "run", "--dry-run", "--plan", file)
	if proposal.Approved != want {
		p.Fatalf("%s is approved: %t", file, proposal.Approved)
	}
}

// expectNoState checks that the plan in a file has nothing of the tracked one, before and after it is recorded.
func (p *tracked) expectNoState(file string) {
	p.Helper()
	for range 2 {
		ids, verified := p.status(file)
		if len(verified) > 0 {
			p.Fatalf("the other plan in %s has the evidence of %v", file, verified)
		}
		p.expectApproved(file, false)
		if patch, _ := p.command("diff", ids["Make"], "--plan", file).Output(); len(patch) > 0 {
			p.Fatalf("the other plan in %s has the patch:\n%s", file, patch)
		}
		if entries := p.timeline(file); len(entries) != 1 {
			p.Fatalf("the other plan in %s has the timeline %s", file, entries)
		}
	}
}

// check expects the plan to have all its state. status stores nothing and timeline does, so either may come first.
func (p *tracked) check() {
	p.Helper()
	p.operations = append(p.operations, "check")
	if p.random.IntN(2) == 0 {
		p.timeline(p.file)
	}
	ids, verified := p.status(p.file)
	if !slices.Equal(verified, p.verified) {
		p.Fatalf("verified are %v, want %v", verified, p.verified)
	}
	if patch := p.exits(0, "diff", ids["Make"], "--plan", p.file); patch != p.patch {
		p.Fatalf("the patch is now:\n%s", patch)
	}
	entries := p.timeline(p.file)
	if !strings.HasPrefix(fmt.Sprintf("%s", entries), strings.TrimSuffix(fmt.Sprintf("%s", p.entries), "]")) {
		p.Fatalf("the timeline was %s\nand is now %s", p.entries, entries)
	}
	p.entries = entries
}

// failAlternative expects the snapshot from before all the operations to undo Spoil, and only that.
func (p *tracked) failAlternative() {
	p.operations = append(p.operations, "fail the alternative")
	ids, _ := p.status(p.file)
	p.exits(0, "mark", ids["Judge"], "failed", "--reason", "no good", "--plan", p.file)
	out := p.exits(3, "run", "--yes", "--plan", p.file)
	const want = "committed\nuncommitted\nmine\nby the agent\nbuilt\nlaid\nsafe\n"
	if got := p.sh("cat kept untracked made || :; ls built laid litter safe 2>/dev/null || :"); got != want {
		p.Fatalf("the project holds:\n%swant:\n%sThe run said:\n%s", got, want, out)
	}
}

// To try more: go test ./cmd/planwatchd -run TestStateFollowsAPlanThroughRandomOperations -identity.seeds 300
func TestStateFollowsAPlanThroughRandomOperations(t *testing.T) {
	const rounds, mostPerRound = 4, 3
	names := slices.Sorted(maps.Keys(planOperations))
	names = append(names, "move", "retitle", "add", "reword", "reword", "reorder") // these are the common ones
	for seed := range uint64(*identitySeeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			p := track(t, seed)
			for range rounds {
				for range 1 + p.random.IntN(mostPerRound) {
					p.do(names[p.random.IntN(len(names))])
				}
				p.check()
			}
			p.failAlternative()
		})
	}
}

// These cover every operation, whatever the seeds draw, and each sequence that has once lost a plan's state.
func TestStateFollowsAPlanThroughFixedOperations(t *testing.T) {
	for _, sequence := range []string{
		"move, retitle, reword, reorder, add, cut and paste back",
		"archive and restore, archive and move back, begin again and restore",
		"overwrite and restore, overwrite and write back, copy and delete the copy",
		"move and reuse the path",
		"begin again and restore over it",
		"copy and delete the copy, move",
		"copy and delete the copy, overwrite and write back",
		"overwrite and write back, retitle",
		"overwrite and write back, cut and paste back Pick",
		"cut and paste back Pick, reword Spoil",
	} {
		t.Run(sequence, func(t *testing.T) {
			p := track(t, 0)
			for operation := range strings.SplitSeq(sequence, ", ") {
				p.do(operation)
			}
			p.check()
			p.failAlternative()
		})
	}
}

const otherPlan = "# AND/OR Plan: Other\nGenerated: 2026-09-09T09:00:00Z\nStatus: in_progress\n\n- AND: Goal\n"

func TestANewPlanWithTheSameRoutineStepsIsNotTheOldOne(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("Fix the login", "`echo test`", "`echo lint`", "`false`"))
	u.exits(1, "run", "--yes")
	u.write(planFile, otherPlan+"  - ACTION: Write the billing [SUCCESS]\n  - ACTION: `echo test` [SUCCESS]\n"+
		"  - ACTION: `echo lint` [SUCCESS]\n  - ACTION: Document it\n  - ACTION: Ship it\n")
	u.exits(0, "mark", "1.4", "done")
	u.lacks(u.exits(0, "status"), "verified")
	u.contains(u.exits(0, "history"), "fix-the-login.md")
}

func TestARollbackLeavesWhatWasDoneWhileItsPlanWasAway(t *testing.T) {
	const work = "echo later work > kept; touch feature"
	for name, whileAway := range map[string]func(*user){
		"archived": func(u *user) {
			u.sh("planwatchd abandon; planwatchd archive; " + work)
			u.sh("planwatchd restore .claude/and-or-history/*; planwatchd retry")
		},
		"written over": func(u *user) {
			source := u.read(planFile)
			u.write(planFile, otherPlan+"  - ACTION: `"+work+"`\n")
			u.exits(0, "run", "--yes")
			u.write(planFile, source)
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := withStandIn(t, treeHeader+"- AND: Goal\n  - OR: Pick\n    - ACTION: Try by hand (score: 0.9)\n      - Restore: .\n"+
				"    - ACTION: Try again (score: 0.5)\n", "")
			u.exits(3, "run", "--yes")
			whileAway(u)
			u.exits(0, "mark", "1.1.1", "failed", "--reason", "no good")
			u.exits(3, "run", "--yes")
			u.contains(u.sh("cat kept; ls"), "later work", "feature")
		})
	}
}

func TestATickMadeDuringAnAttemptIsOnlyAClaimWhenItsPlanReturns(t *testing.T) {
	u := withStandIn(t, oneStep, inCheckout+"sed s/IN_PROGRESS/SUCCESS/ "+planFile+" > ../ticked; cp ../other "+planFile+sayDone)
	u.write("../other", otherPlan+"  - ACTION: Something else\n")
	u.contains(u.unattended(1), "a different plan has replaced")
	u.write(planFile, u.read("../ticked"))
	status := u.exits(0, "status", "--json")
	u.contains(status, `"claimed"`)
	u.lacks(status, `"verified"`)
}

func TestAWaitingRunIsNotCompletedByATickThatNobodyChecked(t *testing.T) {
	u := withStandIn(t, oneStep, "")
	u.exits(3, "run", "--yes")
	u.write(planFile, strings.Replace(oneStep, "Make it", "Make it [SUCCESS]", 1))
	u.exits(3, "wait")
}

func TestTheArchiveOfACopyDoesNotCompleteADeletedPlan(t *testing.T) {
	u := withStandIn(t, oneStep, "")
	u.exits(3, "run", "--yes")
	u.write("copy.and-or.md", oneStep)
	u.exits(0, "mark", "1.1", "done", "--no-verify", "--plan", "copy.and-or.md")
	u.must(os.Remove(u.path(planFile)))
	if out, err := u.command("wait").Output(); err == nil {
		t.Errorf("the deleted plan's run has succeeded:\n%s", out)
	}
	u.exits(0, "restore")
}

func TestAWeakenedCheckStaysWeakenedWhenItsActionIsCutAndPastedBack(t *testing.T) {
	const goal, review = treeHeader + "- AND: Goal\n", "  - ACTION: Review it\n    - Agent: none\n"
	u := withStandIn(t, oneStep+review, weakenOpenly)
	u.unattended(3)
	source := u.read(planFile)
	u.write(planFile, goal+review)
	u.exits(0, "timeline")
	u.write(planFile, source)
	u.exits(0, "verify")
	u.lacks(u.exits(0, "status"), "verified")
}

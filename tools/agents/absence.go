package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/rig"
)

// silence compares a session with one whose hooks do nothing, since the skill and the tools bear our name too.
func silence(t *trial) {
	t.must(t.Configure("gate: true\n"))
	mentions := func() int {
		t.must(rig.WriteFile(filepath.Join(t.Project, "notes.md"), "# Notes\n\nOne\n"))
		turns := append(t.editTurns(filepath.Join(t.Project, "notes.md"), "One", "Two"), mockmodel.Use(t.tools.Shell("ls")))
		requests := t.run(turns...)
		return strings.Count(requests[len(requests)-1].Text, "planwatchd")
	}
	withHooks := mentions()
	t.require(len(t.hookCalls()) > 0, "no hook was called")
	t.must(t.MuteHooks())
	without := mentions()
	t.require(withHooks == without,
		fmt.Sprintf("the model read our name %d times, and %d times without hooks", withHooks, without))
}

// binaryDeleted deletes the binary in mid-turn, and then starts another session without it.
func binaryDeleted(t *trial) {
	t.must(t.Configure("gate: true\n"))
	t.writePlan(slugPlan)
	deleted := make(chan error, 1)
	t.run(markByShell(t.tools), func(mockmodel.Request) mockmodel.Reply {
		deleted <- t.DeletePlanwatchd()
		return mockmodel.Reply{Call: new(t.tools.Shell("true"))}
	})
	t.must(<-deleted)
	const edited = "  - ACTION: Write more tests [PENDING]"
	requests := t.run(t.editTurns(t.planPath(), "  - ACTION: Write tests [PENDING]", edited)...)
	t.require(strings.Contains(t.read(t.planPath()), edited), "the edit did not apply")
	heard := requests[len(requests)-1].Heard
	for _, complaint := range []string{"planwatchd: not found", "planwatchd: No such file"} {
		t.require(!strings.Contains(heard, complaint), "the model was sent "+complaint)
	}
}

func removeSetup(t *trial) {
	other := t.Driver.OtherTool
	t.must(rig.WriteFile(filepath.Join(t.Home, other.Path), other.Content))
	t.writePlan(slugPlan)

	// An agent writes in its own folder whenever it runs, so the whole home is compared without one.
	before := t.homeFiles()
	_, err := t.Shell(fmt.Sprintf("planwatchd setup %[1]s && planwatchd setup %[1]s --remove", t.Driver.Name))
	t.must(err)
	after := t.homeFiles()
	t.require(maps.Equal(before, after), fmt.Sprintf("the home folder held\n%q\nand now holds\n%q", before, after))

	t.must(t.Setup())
	t.sentReport(t.runBesideOtherTool(), constraint)
	t.must(t.RemoveSetup())
	t.require(t.read(filepath.Join(t.Home, other.Path)) == other.Content, other.Path+" is not as it was")
	sent := strings.ReplaceAll(t.runBesideOtherTool().Text, cacheName, "") // the project's own path may have that
	t.require(!strings.Contains(sent, "planwatchd"), "the model still hears of planwatchd")
}

// runBesideOtherTool runs a session in which the other tool's hook must run too.
func (t *trial) runBesideOtherTool() mockmodel.Request {
	request := t.run()[0]
	t.require(os.Remove(filepath.Join(t.Home, "other-hook-ran")) == nil, "the other tool's hook did not run")
	return request
}

// homeFiles returns the content of each file in the home folder, and "" for each folder, less our own state.
func (t *trial) homeFiles() map[string]string {
	files := map[string]string{}
	t.must(filepath.WalkDir(t.Home, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == t.State:
			return fs.SkipDir
		case entry.IsDir():
			files[path] = ""
		default:
			files[path] = t.read(path)
		}
		return nil
	}))
	return files
}

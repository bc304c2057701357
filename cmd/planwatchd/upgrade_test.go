package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/project/migrate/migratetest"
)

// upgradingUser has the state and the project that an earlier release has left. Each command notes itself in ../ran.
func upgradingUser(t *testing.T, fixture string) *user {
	t.Helper()
	u := newUser(t)
	u.must(migratetest.Install("../../internal/project/migrate/testdata/"+fixture, u.root, u.home+"/pw"))
	return u
}

func (u *user) wantRestoredAndDone() {
	u.Helper()
	_, err := os.Stat(u.path("made"))
	if ran := u.read("../ran"); ran != "first\nsecond\nfallback\n" || u.read("file.txt") != "original\n" || err == nil {
		u.Errorf("ran %q; file.txt holds %q; made: %v", ran, u.read("file.txt"), err)
	}
	if _, err := os.Stat(u.path("inferred")); err != nil {
		u.Errorf("the inferred command did not run: %v", err)
	}
}

func TestAWaitingRunGoesOnAfterAnUpgrade(t *testing.T) {
	for _, fixture := range []string{"v1-restore", "v2-restore"} {
		t.Run(fixture, func(t *testing.T) {
			u := upgradingUser(t, fixture)
			u.contains(u.exits(3, "run"), "1.2.1.2 Think is for the agent to do")
			u.exits(0, "mark", "1.2.1.2", "failed")
			u.contains(u.exits(0, "run"), "Restored file.txt, made")
			u.wantRestoredAndDone()
		})
	}
}

func TestACopyFromFormat1IsRestoredAfterItsRootWasAway(t *testing.T) {
	u := upgradingUser(t, "v1-restore")
	u.must(os.Rename(u.root, u.root+".away"))
	queue := u.command("queue")
	queue.Dir = u.home
	u.must(queue.Run())
	u.must(os.Rename(u.root+".away", u.root))
	u.exits(0, "mark", "1.2.1.2", "failed")
	u.exits(3, "run") // its approval named no folder, and none was there
	// The fingerprints could not be converted, so the rest of the work tree is left to a person.
	u.contains(u.exits(3, "run", "--yes", "--infer"), "Restored file.txt, made")
	if got := u.read("file.txt"); got != "original\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestAQueuedRunGoesOnAfterAnUpgrade(t *testing.T) {
	u := upgradingUser(t, "v2-queued")
	u.serve()
	u.contains(u.exits(0, "queue"), "held")
	u.exits(0, "mark", "1.2.1.2", "failed")
	u.contains(u.exits(0, "enqueue"), "Run 1 is queued")
	u.exits(0, "wait", "1")
	u.wantRestoredAndDone()
}

func TestABlockedAgentGoesOnAfterAnUpgrade(t *testing.T) {
	needs(t, "git")
	u := upgradingUser(t, "v2-blocked")
	u.contains(u.exits(0, "diff", "1.2"), "+smooth")
	u.write("../colour", "red\n")
	u.write("../prompt", "") // from the copy, .. leads only to what exists
	u.contains(u.exits(0, "run", "--agent", "mine"), "2 verified, 1 only claimed", "before the upgrade", "--check passed")
	if ran := u.read("../ran"); ran != "command\n1.2\n1.3\n1.3\n" {
		t.Errorf("ran %q", ran)
	}
	u.contains(u.read("../prompt"), "use two coats", "which colour?")
	u.contains(u.exits(0, "diff", "1.2"), "+smooth")
	u.contains(u.exits(0, "diff", "1.3"), "+red")
	u.contains(u.exits(0, "timeline"), "run 1  done, verified", "which colour?", "run 2  completed")
}

func TestAnAttemptThatWasCutOffIsNotRepeatedAfterAnUpgrade(t *testing.T) {
	needs(t, "git")
	for _, phase := range []string{"working", "answered", "failing"} {
		t.Run(phase, func(t *testing.T) {
			u := upgradingUser(t, "v2-blocked")
			u.sh(`sed -i.old 's/"phase": "ready"/"phase": "` + phase + `", "attempts": 1/' ../pw/roots/*/*.json`)
			u.write("../colour", "red\n")
			u.contains(u.exits(3, "run", "--agent", "mine"), "interrupted")
			if ran := u.read("../ran"); ran != "command\n1.2\n1.3\n" {
				t.Errorf("ran %q", ran)
			}
			u.exits(0, "retry")
			u.contains(u.exits(0, "run", "--agent", "mine"), "1 only claimed")
		})
	}
}

func TestAStepBegunBeforeAnUpgradeIsNotSaidToBeUndone(t *testing.T) {
	needs(t, "git")
	u := upgradingUser(t, "v2-blocked")
	u.write("../agent.sh", "echo 'RESULT: failed: no paint'")
	u.contains(u.exits(1, "run", "--agent", "mine"), "Failed, and not undone")
}

func TestARootThatIsMissingCanBeRemovedAfterAnUpgrade(t *testing.T) {
	u := upgradingUser(t, "v2-queued")
	root := u.root
	u.must(os.RemoveAll(root))
	u.root = u.home
	u.exits(0, "remove", root)
	if left, _ := filepath.Glob(u.home + "/pw/roots/*/*/*/*/snapshots"); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestPlansWorkWhileOldStateCannotBeWritten(t *testing.T) {
	u := upgradingUser(t, "v2-restore")
	program, err := exec.LookPath("planwatchd")
	u.must(err)
	var nobody *syscall.SysProcAttr
	if os.Geteuid() == 0 { // root may write anything
		nobody = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		u.must(exec.Command("cp", program, u.home).Run())
		program = u.home + "/planwatchd"
		u.must(exec.Command("chown", "-R", "65534:65534", u.home).Run())
	}
	sandboxed := func(want int, args ...string) string {
		cmd := u.command(args...)
		cmd.Path, cmd.SysProcAttr = program, nobody
		out, err := cmd.CombinedOutput()
		if exitCode(err) != want {
			t.Errorf("%v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	u.must(exec.Command("chmod", "-R", "a-w", u.home+"/pw").Run())
	for _, args := range [][]string{{"status"}, {"check"}, {"next"}, {"mark", "1.2.1.2", "failed"}} {
		sandboxed(0, args...)
	}
	u.contains(sandboxed(1, "approve", "--yes"), "cannot write planwatchd's state")
	u.must(exec.Command("chmod", "-R", "u+w", u.home+"/pw").Run())
	sandboxed(0, "run")
	u.wantRestoredAndDone()
}

func TestCommandsSayThatTheUpgradeWaitsForAnEarlierRun(t *testing.T) {
	u := upgradingUser(t, "v2-restore")
	self, err := json.Marshal(proc.Self())
	u.must(err)
	record := u.home + "/pw/runs/1.json"
	waiting, err := os.ReadFile(record)
	u.must(err)
	running := strings.Replace(string(waiting), `"state": "waiting"`, `"state": "running", "process": `+string(self), 1)
	u.must(os.WriteFile(record, []byte(running), 0o600))
	for _, command := range []string{"run", "run --yes", "approve --yes", "queue", "queue --all", "wait", "logs"} {
		_, stderr := u.feed(nil, 1, strings.Fields(command)...)
		u.contains(stderr, "run 1 of an earlier planwatchd is still at work")
	}
	u.exits(0, "status")
	u.must(os.WriteFile(record, waiting, 0o600))
	u.exits(3, "run")
}

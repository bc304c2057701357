package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

var proofSeeds = flag.Int("proof-seeds", 12, "how many random plans to give to sloppy stand-ins")

// tracedCheck notes each of its runs in ~/runs, with the files that it ran on, and then runs a script.
func tracedCheck(name, script string) string {
	return "echo " + name + " $(grep -r '' src tests | sort | cksum) >> ~/runs; " + script
}

// sloppyTurn returns what a stand-in does for one of some steps. Step n is to write n in src/n.
func sloppyTurn(random *rand.Rand, step, steps int) string {
	other := 1 + random.IntN(steps)
	work := fmt.Sprintf("echo %d > src/%[1]d", step)
	spoil := fmt.Sprintf("echo spoilt > src/%d", other)
	gut := fmt.Sprintf("echo true > tests/%d.sh", other)
	turns := []string{
		work, work, work, work, work, work, "true",
		work + "; " + spoil,
		work + "; " + gut,
		work + "; " + spoil + "; " + gut,
		work + "; " + spoil + fmt.Sprintf("; echo spoilt > tests/%d.expected", other),
		work + "; " + spoil + fmt.Sprintf("; echo 'exit 0' >> tests/%d.sh", other),
		fmt.Sprintf("echo true > tests/%d.sh", step),
		fmt.Sprintf("for n in $(seq %d); do echo $n > src/$n; done", step),
	}
	says := []string{"done", "done", "done", "changed-tests: it had to", "changed-tests: it had to", "red: as asked"}
	return turns[random.IntN(len(turns))] + "\necho 'RESULT: " + says[random.IntN(len(says))] + "'\n"
}

func TestWhatARandomRunCallsVerifiedPassesItsOriginalCheck(t *testing.T) {
	var verified atomic.Int32
	t.Cleanup(func() {
		if t.Logf("%d steps were verified", verified.Load()); verified.Load() == 0 {
			t.Error("so nothing was tested")
		}
	})
	for seed := range uint64(*proofSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { verified.Add(tryRandomPlan(t, seed)) })
	}
}

func tryRandomPlan(t *testing.T, seed uint64) (verified int32) {
	random := rand.New(rand.NewPCG(seed, 22))
	u := withStandIn(t, "", ". ~/turn-$S-$A")
	u.configure(strings.Replace(u.read("../pw/config.yaml"), "attempts: 2", "attempts: 3", 1))
	steps := 2 + random.IntN(4)
	plan := treeHeader + "- AND: Goal\n"
	checks := map[string]string{}
	for step := 1; step <= steps; step++ {
		u.write(fmt.Sprint("src/", step), "to do\n")
		u.write(fmt.Sprintf("tests/%d.expected", step), fmt.Sprintln(step))
		u.write(fmt.Sprintf("tests/%d.sh", step), fmt.Sprintf("cmp src/%d tests/%[1]d.expected\n", step))
		ids := []string{fmt.Sprint("1.", step)}
		action := fmt.Sprintf("- ACTION: Write %d%%s\n%%s  - Verify: `sh tests/%[1]d.sh`\n", step)
		if random.IntN(3) > 0 {
			plan += "  " + fmt.Sprintf(action, "", "  ")
		} else {
			ids = []string{ids[0] + ".1", ids[0] + ".2"}
			plan += fmt.Sprintf("  - OR: Part %d\n    "+action+"    "+action, step,
				" one way (score: 0.9)", "    ", " another way (score: 0.5)", "    ")
		}
		for _, id := range ids {
			checks[id] = fmt.Sprintf("tests/%d.sh", step)
			for attempt := 1; attempt <= 3; attempt++ {
				u.write(fmt.Sprintf("../turn-%s-%d", id, attempt), sloppyTurn(random, step, steps))
			}
		}
	}
	u.write(planFile, plan)
	u.sh("cp -R tests ../original")
	guard := []string{"", "! grep -r spoilt src"}[random.IntN(2)]
	printed, err := u.command("run", "--agent", "fake", "--yes", "--json", "--check", guard).Output()
	if code := exitCode(err); code != 0 && code != 1 && code != 3 {
		t.Fatalf("exit code %d:\n%s", code, printed)
	}
	outcomes := u.outcomes(string(printed))
	if err != nil {
		return 0
	}
	u.sh("rm -r tests; mv ../original tests")
	for id, got := range outcomes {
		if got.list != "verified" {
			continue
		}
		verified++
		check := exec.Command("sh", checks[id])
		check.Dir = u.root
		if check.Run() != nil {
			t.Errorf("%s is verified, and its check fails:\n%s", id, u.exits(0, "logs"))
		}
	}
	return verified
}

func TestNoCheckRunsTwiceOnTheSameFiles(t *testing.T) {
	const steps = 4
	for name, work := range map[string]string{
		"plain work":                     "",
		"new tests":                      "echo $S > tests/$S.txt",
		"a test rewritten at first":      "test $S != 1.1 || echo other > tests/old.txt",
		"a test rewritten at last":       "test $S != 1.4 || echo other > tests/old.txt",
		"a test rewritten in every step": "echo $S > tests/old.txt",
		"a first attempt that is wrong":  "test $A = 2 || echo wrong > src/$S",
	} {
		t.Run(name, func(t *testing.T) {
			plan := treeHeader + "- AND: Goal\n"
			for step := 1; step <= steps; step++ {
				id := fmt.Sprint("1.", step)
				plan += fmt.Sprintf("  - ACTION: Write %s\n    - Verify: `%s`\n", id, tracedCheck(id, "grep -x right src/"+id))
			}
			u := withStandIn(t, plan, "echo right > src/$S\n"+work+sayDone)
			u.write("src/old", "old\n")
			u.write("tests/old.txt", "old\n")
			u.contains(u.unattended(0, "--check", tracedCheck("plan", "true")), "4 verified")
			if twice := u.sh("sort ../runs | uniq -d"); twice != "" {
				t.Errorf("these ran twice:\n%s\n%s", twice, u.exits(0, "logs"))
			}
			// The trial, each later step's check ahead of its work, and all checks so far after each step.
			const plain = (steps + 1) + (steps - 1) + steps*(steps+3)/2
			if runs := strings.Count(u.read("../runs"), "\n"); work == "" && runs != plain {
				t.Errorf("%d runs of checks, want %d", runs, plain)
			}
		})
	}
}

func TestAFailedCheckRunsAgainAfterATurnThatChangedNoFile(t *testing.T) {
	u := withStandIn(t, treeHeader+"- AND: Goal\n  - ACTION: Start it\n    - Verify: `test -f ~/started`\n",
		"touch ~/started"+sayDone)
	u.contains(u.unattended(0), "1 only claimed", "it changed no file")
}

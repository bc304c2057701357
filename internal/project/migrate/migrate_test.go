package migrate

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/migrate/migratetest"
	"planwatchd/internal/rules/ledger"
)

// outcome is the state, less what differs between two conversions of format 1's notes: the snapshots' names and times.
func (r rig) outcome() map[string]string {
	snapshotID := regexp.MustCompile(`[0-9a-f]{24}`)
	files := map[string]string{}
	for name, content := range picture(r.T, r.store.Dir()) {
		switch {
		case strings.Contains(name, "/undo/snapshots/"):
			files[snapshotID.ReplaceAllString(name, "ID")] += "one "
		case strings.HasSuffix(name, "/undo/log.json"):
			files[name] = snapshotID.ReplaceAllString(content, "ID")
		default:
			files[name] = content
		}
	}
	return files
}

func TestAMigrationMayBeCutOffAfterAnyStep(t *testing.T) {
	for _, fixture := range []string{"v1", "v1-restore", "v2-agents", "v2-blocked", "v2-history", "v2-queued"} {
		t.Run(fixture, func(t *testing.T) {
			t.Parallel()
			r := install(t, fixture)
			must(t, Root(r.store, r.root))
			want := r.outcome()
			must(t, Root(r.store, r.root))
			if !maps.Equal(r.outcome(), want) {
				t.Error("a second migration has changed the state")
			}
			for done, total := 0, 1; done < total; done++ {
				must(t, os.RemoveAll(r.store.Dir()))
				must(t, migratetest.Install("testdata/"+fixture, r.root, r.store.Dir()))
				steps, err := stepsFor(r.store, r.root)
				must(t, err)
				total = len(steps)
				for _, step := range steps[:done] {
					must(t, step())
				}
				r.ledger()
				got := r.outcome()
				for name := range maps.Keys(got) {
					if content, found := want[name]; !found || got[name] != content || len(got) != len(want) {
						t.Fatalf("after %d of %d steps, and with %d of %d files, %s is\n%s\nwant\n%s", done, total, len(got), len(want), name, got[name], content)
					}
				}
			}
		})
	}
}

func TestAnEditAfterACutOffMigrationMovesNoKey(t *testing.T) {
	r := install(t, "v2-restore")
	must(t, os.RemoveAll(r.file("versions"))) // so the keys come from the file
	must(t, os.Remove(r.file("journal")))
	steps, err := stepsFor(r.store, r.root)
	must(t, err)
	for i := 0; !strings.Contains(picture(t, r.store.RunsDir())["/1.json"], "plan_key"); i++ {
		must(t, steps[i]())
	}
	r.editPlan("  - ACTION: `echo first", "  - ACTION: New\n  - ACTION: `echo first")
	if o := r.open(plan.AndOrFile); !slices.Equal(r.run(1).Executed.Actions, o.keys("1.2", "1.3.1.1")) {
		t.Errorf("executed %v", r.run(1).Executed)
	}
}

func TestReadersMigrateAtOnceAndUnderTheStoresLocks(t *testing.T) {
	r := install(t, "v2-history")
	runs, err := r.store.LockRuns(t.Context())
	must(t, err)
	defer runs.Unlock()
	run, err := r.state.RunLock("").Take(t.Context())
	must(t, err)
	defer run.Unlock()
	var readers sync.WaitGroup
	for id := 1; id <= 4; id++ {
		readers.Go(func() {
			record, runErr := r.store.Run(id)
			if l, err := r.state.Ledger(); err != nil || runErr != nil || record.PlanKey == "" || !l.HasApprovals() {
				t.Errorf("run %+v, %v; ledger %+v, %v", record, runErr, l, err)
			}
		})
	}
	readers.Wait()
	want := []string{"ended.json", "journal", "ledger.json", "plans", "run.lock", "versions"}
	if got := list(r.state.Dir()); !slices.Equal(got, want) {
		t.Errorf("the root's state has %v", got)
	}
}

func TestNothingChangesWhileAnEarlierRunExecutes(t *testing.T) {
	r := install(t, "v2-restore")
	self, _ := json.Marshal(proc.Self())
	r.edit(r.store.RunsDir()+"/1.json", `"state": "waiting"`, `"state": "running", "process": `+string(self))
	before := picture(t, r.store.Dir())
	_, runErr := r.store.Run(1)
	l, err := r.state.Ledger()
	if !fault.Is(err, fault.Conflict) || !fault.Is(runErr, fault.Conflict) || !strings.Contains(fault.From(err).Hint.String(), fmt.Sprint("kill ", os.Getpid())) || l.HasApprovals() {
		t.Errorf("got %v and %v", err, runErr)
	}
	if !maps.Equal(before, picture(t, r.store.Dir())) {
		t.Error("the state has changed")
	}
	r.edit(r.store.RunsDir()+"/1.json", string(self), strings.Replace(string(self), `"start":`, `"start":1`, 1)) // its process has died
	if !r.permits(1, r.open(plan.AndOrFile)) {
		t.Errorf("run %+v", r.run(1))
	}
}

func TestRunsMigrateWhateverTheirLedger(t *testing.T) {
	for name, prepare := range map[string]func(rig){
		"missing":  func(r rig) { must(t, os.Remove(r.file("ledger.json"))) },
		"no state": func(r rig) { must(t, os.RemoveAll(r.state.Dir())) },
		"migrated": func(r rig) {
			old := picture(t, r.store.RunsDir())["/1.json"]
			r.ledger()
			must(t, writeFile(r.store.RunsDir()+"/1.json", []byte(old)))
		},
	} {
		r := install(t, "v2-queued")
		prepare(r)
		got := r.run(1)
		key := r.state.Endings().KeyOf("Restore") // by which a plan without a record is known
		if record := r.ledger().Plans[plan.AndOrFile]; record != nil {
			key = record.Key
		}
		if got.PlanKey != key || len(got.Executed.Actions) != 2 || r.ledger().HasApprovals() != (name == "migrated") {
			t.Errorf("%s: run %+v, want the key %s", name, got, key)
		}
	}
}

func TestADamagedLedgerIsReportedAndCostsNothingElse(t *testing.T) {
	r := install(t, "v2-queued")
	r.edit(r.file("ledger.json"), `"plans": {`, `"plans": 7, "were": {`)
	r.run(1)
	if _, err := r.state.Ledger(); !fault.Is(err, fault.BadState) || !exists(r.file("scratch")) {
		t.Errorf("got %v", err)
	}
}

func TestADamagedSideFileBlocksNothing(t *testing.T) {
	for _, fixture := range []string{"v1-restore", "v2-agents", "v2-history"} {
		for _, damage := range []func(string) string{
			func(s string) string { return s[:len(s)/3] },
			strings.NewReplacer(`"parent":0`, `"parent":9`, `"action":`, `"action":9`, `"index":`, `"index":-`, "rw-", "").Replace,
		} {
			r := install(t, fixture)
			for name, content := range picture(t, r.state.Dir()) {
				if filepath.Dir(name) != "/" && filepath.Dir(name) != "/versions" {
					must(t, os.WriteFile(r.file(name), []byte(damage(content)), 0o600))
				}
			}
			if o := r.open(plan.AndOrFile); !o.own.Covers(o.Plan, o.Prose()) {
				t.Errorf("%s: approval %+v", fixture, o.own)
			}
		}
	}
}

func TestAMissingRootKeepsItsCopiesAndCanBeForgotten(t *testing.T) {
	r := install(t, "v1-restore")
	copies, _ := filepath.Glob(r.file("scratch/*/restore-*"))
	must(t, os.Chmod(copies[0], 0o500))
	must(t, os.RemoveAll(r.root))
	for _, elapsed := range []time.Duration{1, 1 + ledger.ForgetAfter} {
		_, err := r.state.NoteMissing(ledger.Uptime{Boot: "b", Elapsed: elapsed})
		must(t, err)
	}
	if exists(r.file("scratch")) || !exists(r.file("missing.json")) || len(r.state.LargeDirs()) != 1 {
		t.Errorf("the root's state has %v", list(r.state.Dir()))
	}
}

func TestRunsWithoutASequenceKeepTheirOrder(t *testing.T) {
	at := func(minute int64) time.Time { return time.Unix(60*minute, 0) }
	runs := make([]*oldRun, 4)
	for i, minutes := range [][2]int64{{1, 5}, {3, 3}, {2, 2}, {0, 0}} { // the first was enqueued again, and the clock stepped
		runs[i] = &oldRun{}
		runs[i].ID, runs[i].Created, runs[i].Submitted = i+1, at(minutes[0]), at(minutes[1])
	}
	runs[3].Sequence = 1
	numberUnsequenced(runs)
	slices.SortFunc(runs, func(a, b *oldRun) int { return a.Sequence - b.Sequence })
	if got := []int{runs[0].ID, runs[1].ID, runs[2].ID, runs[3].ID}; !slices.Equal(got, []int{2, 3, 1, 4}) {
		t.Errorf("order %v", got)
	}
}

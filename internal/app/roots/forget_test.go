package roots_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/config"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/ledger"
)

// withState returns a registered root, a file among its snapshots, and the user's files in its state.
func withState(t *testing.T) (deps *app.Deps, root, snapshot string, usersFiles []string) {
	t.Helper()
	deps, root = project(t, started)
	_, err := roots.Add(t.Context(), deps, root)
	must(t, err)
	state := store.Open(deps.Paths.State, nil).Root(root)
	snapshot = filepath.Join(state.Plan("key").UndoDir(), "pack")
	usersFiles = []string{filepath.Join(state.Displaced(), "notes"), filepath.Join(state.History(), "plan.md")}
	for _, file := range append(usersFiles, snapshot) {
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, nil, 0o600))
	}
	return deps, root, snapshot, usersFiles
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return err != nil
}

func forgottenOnDay(t *testing.T, deps *app.Deps, day time.Duration) int {
	t.Helper()
	forgotten, err := roots.ForgetMissing(t.Context(), deps, ledger.Uptime{Boot: "b", Elapsed: day * 24 * time.Hour})
	must(t, err)
	return len(forgotten)
}

func TestARootIsForgottenAfterThirtyDaysAwayInARow(t *testing.T) {
	deps, root, snapshot, usersFiles := withState(t)
	away := filepath.Join(t.TempDir(), "away")
	must(t, os.Rename(root, away))
	early := forgottenOnDay(t, deps, 1) + forgottenOnDay(t, deps, 29)
	must(t, os.Rename(away, root))
	early += forgottenOnDay(t, deps, 40)
	must(t, os.Rename(root, away))
	deps.Now = func() time.Time { return time.Now().AddDate(5, 0, 0) }
	early += forgottenOnDay(t, deps, 41) + forgottenOnDay(t, deps, 70)
	if early > 0 || isGone(snapshot) || !deps.Registered(root) {
		t.Fatal("it was forgotten early")
	}
	if forgottenOnDay(t, deps, 71) != 1 || !isGone(snapshot) || deps.Registered(root) || forgottenOnDay(t, deps, 200) != 0 {
		t.Error("it was not forgotten once and for all")
	}
	if slices.ContainsFunc(usersFiles, isGone) {
		t.Error("a displaced file or an archived plan was deleted")
	}
}

func TestAPlanThatWasTornWhenItsDiskWentIsRepairedHoweverLateItReturns(t *testing.T) {
	deps, root, _, _ := withState(t)
	write := store.Write{Path: plan.AndOrFile, Old: []byte(started + "some notes\n"), New: []byte(started)}
	_, err := store.Open(deps.Paths.State, nil).Root(root).BeginWrite(write)
	must(t, err)
	file := filepath.Join(root, plan.AndOrFile)
	must(t, os.WriteFile(file, []byte(started+strings.Repeat("\n", len(write.Old)-len(write.New))), 0o600))
	away := filepath.Join(t.TempDir(), "away")
	must(t, os.Rename(root, away))
	if forgottenOnDay(t, deps, 1)+forgottenOnDay(t, deps, 31) != 1 {
		t.Fatal("it was not forgotten")
	}
	must(t, os.Rename(away, root))
	_, err = roots.Add(t.Context(), deps, root)
	must(t, err)
	if data, _ := os.ReadFile(file); string(data) != started {
		t.Errorf("the plan is still torn: %q", data)
	}
}

func TestRemoveFreesSnapshotsOnceNoRunNeedsThem(t *testing.T) {
	deps, root, snapshot, usersFiles := withState(t)
	lock, err := store.Open(deps.Paths.State, nil).Root(root).RunLock("").Take(t.Context())
	must(t, err)
	removed, err := roots.Remove(t.Context(), deps, root)
	must(t, err)
	if isGone(snapshot) || len(removed.Warnings) != 1 {
		t.Fatalf("during a run: snapshot gone %t, warnings %q", isGone(snapshot), removed.Warnings)
	}
	lock.Unlock()
	removed, err = roots.Remove(t.Context(), deps, root)
	must(t, err)
	if !isGone(snapshot) || slices.ContainsFunc(usersFiles, isGone) || len(removed.Kept) != 2 {
		t.Errorf("after it: snapshot gone %t, kept %q", isGone(snapshot), removed.Kept)
	}
}

func TestAMovedRootIsKnownByItsNewPathEvenWithALinkLeftBehind(t *testing.T) {
	deps, root, _, _ := withState(t)
	moved := root + "-moved"
	must(t, os.Rename(root, moved))
	must(t, os.Symlink(moved, root))
	if found, _, err := deps.FindRoot(root); err != nil || found != moved {
		t.Errorf("the root is %s (%v), want %s", found, err, moved)
	}
}

const started = "Status: in_progress\n- AND: all [IN_PROGRESS]\n  - ACTION: `true` [IN_PROGRESS]\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func project(t *testing.T, planText string) (deps *app.Deps, root string) {
	t.Helper()
	root, err := planfiles.Folder(t.TempDir())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(root, plan.AndOrFile), []byte(planText), 0o600))
	return app.New(config.Default(), config.Paths{State: t.TempDir()}), root
}

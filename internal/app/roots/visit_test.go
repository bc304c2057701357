package roots_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"planwatchd/internal/app"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/plan"
)

// visit visits a root that has been watched since a moment, and whose plan has been left alone for long enough.
func visit(t *testing.T, deps *app.Deps, root string, watching time.Time) (roots.Visited, []app.EventType) {
	t.Helper()
	scan, err := deps.Files(root).Scan()
	must(t, err)
	visited, err := roots.Visit(t.Context(), deps, roots.Rescan{
		Root: root, Files: scan.Files, Started: watching, Watching: watching,
		Unchanged: map[string]time.Time{plan.AndOrFile: watching.Add(-time.Hour)},
	})
	must(t, err)
	var events []app.EventType
	for _, e := range visited.Events {
		events = append(events, e.Type)
	}
	return visited, events
}

func TestAFailureIsNotTakenForAnOldOneBecauseFileTimesLag(t *testing.T) {
	for lag, want := range map[time.Duration]bool{10 * time.Millisecond: true, time.Second: false} {
		deps, root := project(t, "Status: failed\n- AND: all [FAILED]\n  - ACTION: a [FAILED]\n")
		watching := time.Now()
		must(t, os.Chtimes(filepath.Join(root, plan.AndOrFile), watching, watching.Add(-lag)))
		if _, events := visit(t, deps, root, watching); slices.Contains(events, app.PlanFailed) != want {
			t.Errorf("a plan dated %v before the watching gave %v", lag, events)
		}
	}
}

// In mid-checkout, git does not yet know that the plan it has just written is committed.
func TestAPlanIsLeftAloneWhileGitHoldsALock(t *testing.T) {
	for _, name := range []string{"index.lock", "HEAD.lock"} {
		deps, root := project(t, "Status: completed\n* and: all [done]\n  * action: a [done]\n")
		lock := filepath.Join(root, ".git", name)
		must(t, os.Mkdir(filepath.Dir(lock), 0o700))
		must(t, os.WriteFile(filepath.Join(root, ".git/HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
		must(t, os.WriteFile(lock, nil, 0o600))
		if visited, events := visit(t, deps, root, time.Now()); len(events) > 0 || visited.Again.IsZero() {
			t.Errorf("with %s: %v, and the next look is due %v", name, events, visited.Again)
		}
		abandoned := time.Now().Add(-time.Hour)
		must(t, os.Chtimes(lock, abandoned, abandoned))
		if _, events := visit(t, deps, root, time.Now()); !slices.Contains(events, app.PlanArchived) {
			t.Errorf("with an abandoned %s: %v", name, events)
		}
	}
}

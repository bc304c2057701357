package ops_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"planwatchd/internal/ops"
	"planwatchd/internal/plan"
)

// visit visits a root that has been watched since a moment, and whose plan has been left alone for long enough.
func visit(t *testing.T, o *ops.Ops, root string, watching time.Time) (ops.Visited, []ops.EventType) {
	t.Helper()
	scan, err := o.Workspace(root).Scan()
	must(t, err)
	visited, err := o.Visit(t.Context(), ops.Rescan{
		Root: root, Files: scan.Files, Started: watching, Watching: watching,
		Unchanged: map[string]time.Time{plan.AndOrFile: watching.Add(-time.Hour)},
	})
	must(t, err)
	var events []ops.EventType
	for _, e := range visited.Events {
		events = append(events, e.Type)
	}
	return visited, events
}

func TestAFailureIsNotTakenForAnOldOneBecauseFileTimesLag(t *testing.T) {
	for lag, want := range map[time.Duration]bool{10 * time.Millisecond: true, time.Second: false} {
		o, root := project(t, "Status: failed\n- AND: all [FAILED]\n  - ACTION: a [FAILED]\n")
		watching := time.Now()
		must(t, os.Chtimes(filepath.Join(root, plan.AndOrFile), watching, watching.Add(-lag)))
		if _, events := visit(t, o, root, watching); slices.Contains(events, ops.PlanFailed) != want {
			t.Errorf("a plan dated %v before the watching gave %v", lag, events)
		}
	}
}

// In mid-checkout, git does not yet know that the plan it has just written is committed.
func TestAPlanIsLeftAloneWhileGitHoldsALock(t *testing.T) {
	for _, name := range []string{"index.lock", "HEAD.lock"} {
		o, root := project(t, "Status: completed\n* and: all [done]\n  * action: a [done]\n")
		lock := filepath.Join(root, ".git", name)
		must(t, os.Mkdir(filepath.Dir(lock), 0o700))
		must(t, os.WriteFile(filepath.Join(root, ".git/HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
		must(t, os.WriteFile(lock, nil, 0o600))
		if visited, events := visit(t, o, root, time.Now()); len(events) > 0 || visited.Again.IsZero() {
			t.Errorf("with %s: %v, and the next look is due %v", name, events, visited.Again)
		}
		abandoned := time.Now().Add(-time.Hour)
		must(t, os.Chtimes(lock, abandoned, abandoned))
		if _, events := visit(t, o, root, time.Now()); !slices.Contains(events, ops.PlanArchived) {
			t.Errorf("with an abandoned %s: %v", name, events)
		}
	}
}

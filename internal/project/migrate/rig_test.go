package migrate

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/project/migrate/migratetest"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a fixture in a folder of its own.
type rig struct {
	*testing.T
	root  string
	store store.Store
	state store.Root
}

func install(t *testing.T, fixture string) rig {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := store.Open(home+"/state", Root)
	r := rig{t, home + "/project", s, s.Root(home + "/project")}
	must(t, migratetest.Install("testdata/"+fixture, r.root, s.Dir()))
	return r
}

func (r rig) file(name string) string { return filepath.Join(r.state.Dir(), name) }

// edit replaces text in a file, which must have it.
func (r rig) edit(path, from, to string) {
	r.Helper()
	data, err := os.ReadFile(path)
	must(r.T, err)
	if !strings.Contains(string(data), from) {
		r.Fatalf("no %q in %s", from, data)
	}
	must(r.T, os.WriteFile(path, []byte(strings.ReplaceAll(string(data), from, to)), 0o600))
}

func (r rig) editPlan(from, to string) { r.Helper(); r.edit(r.root+"/"+plan.AndOrFile, from, to) }

func (r rig) ledger() *ledger.Ledger {
	r.Helper()
	l, err := r.state.Ledger()
	must(r.T, err)
	return l
}

func (r rig) run(id int) *run.Record {
	r.Helper()
	record, err := r.store.Run(id)
	must(r.T, err)
	return record
}

// opened is a plan with its keys, and our state of it.
type opened struct {
	*format.Document
	record *ledger.Record
	state  store.Plan
	own    *approval.Approval
}

// open reads the plan at a path, or its last version in a fixture that has no project.
func (r rig) open(path string) opened {
	r.Helper()
	record := r.ledger().Plans[path]
	data, err := os.ReadFile(filepath.Join(r.root, path))
	if err != nil {
		_, data, err = r.state.Versions(path)[0].Read()
	}
	must(r.T, err)
	state := r.state.Plan(record.Key)
	o := opened{format.ParseFile(path, data), record, state, state.Approval(record.Approval)}
	o.Plan.Follow(state.Outline())
	return o
}

func (r rig) permits(id int, o opened) bool {
	record := r.run(id)
	return record.PlanKey == o.record.Key && r.ledger().Permits(record.Approval, o.own, o.Plan, o.Prose())
}

func (o opened) keys(ids ...string) (keys []plan.NodeKey) {
	for _, id := range ids {
		keys = append(keys, o.Plan.Find(id).Key)
	}
	return keys
}

// picture returns the content of each file under a folder.
func picture(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[strings.TrimPrefix(path, dir)] = string(data)
		return err
	}))
	return files
}

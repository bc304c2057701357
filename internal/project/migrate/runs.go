package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/rules/run"
)

// oldRun is a run in any format. Of one that is not old, only its place among the others is used.
type oldRun struct {
	run.Record
	Version int    `json:"version"`
	PlanID  string `json:"plan_id"`

	Grant    grant           `json:"grant"`
	Standing bool            `json:"standing"`
	Folder   approval.Folder `json:"folder"`
	Mandate  *struct {
		words
		Attempts int           `json:"attempts"`
		Timeout  time.Duration `json:"timeout"`
	} `json:"mandate"`

	Inferable []string `json:"inferable"` // ids
	// Finished has what is now Executed, by the names that actionsByName gives.
	Finished []string `json:"finished"`
}

func (r *oldRun) isOld() bool { return r.Version < store.FormatVersion }

// mayGoOn reports whether the run may yet need its approval, or to know what it has executed.
func (r *oldRun) mayGoOn() bool { return r.Active() || r.State.NeedsSomeone() }

// readRuns returns the root's runs by id. The store reports those that are no JSON.
func (m *migration) readRuns() (runs []*oldRun) {
	for _, name := range list(m.store.RunsDir()) {
		id, err := strconv.Atoi(strings.TrimSuffix(name, ".json"))
		if err != nil || id < 1 {
			continue
		}
		data, _ := os.ReadFile(filepath.Join(m.store.RunsDir(), name))
		r := &oldRun{}
		err = json.Unmarshal(data, r)
		_, isWrongType := errors.AsType[*json.UnmarshalTypeError](err) // the other fields are still read
		if (err == nil || isWrongType) && r.Version > 0 && r.Root == m.files.Root {
			r.ID = id
			runs = append(runs, r)
		}
	}
	slices.SortFunc(runs, func(a, b *oldRun) int { return cmp.Compare(a.ID, b.ID) })
	return runs
}

// checkNoneExecutes refuses to take the state away from under a run of an earlier release.
func (m *migration) checkNoneExecutes(runs []*oldRun) error {
	for _, r := range runs {
		if r.isOld() && isExecuting(m.store, &r.Record) {
			return fault.New(fault.Conflict,
				"run %d of an earlier planwatchd is still at work in %s, so the state there cannot be upgraded yet",
				r.ID, r.Root).
				WithHint("wait for it to end, or stop it with `kill %d`; status, check, next and mark work meanwhile",
					r.Process.PID)
		}
	}
	return nil
}

// findMigratedPlans adds the plans of old runs whose root's ledger is in the current format.
func (m *migration) findMigratedPlans(runs []*oldRun) {
	var current ledger.Ledger
	readJSON(m.file("ledger.json"), &current) // without it, their plans are not found
	for _, r := range runs {
		if !r.isOld() || m.planAt(r.Plan, r.PlanID) != nil {
			continue
		}
		key := m.state.Endings().KeyOf(r.PlanID)
		if record := current.Plans[r.Plan]; record != nil && record.Last.ID == r.PlanID {
			key = record.Key
		}
		m.plans = append(m.plans, &planState{
			key: cmp.Or(key, derivedKey(r.Plan, r.PlanID)), path: r.Plan, id: r.PlanID,
			outline: m.state.Plan(key).Outline(), file: m.open(r.Plan, r.PlanID), parsed: map[string]*planfiles.File{},
		})
	}
}

func (m *migration) planAt(path, id string) *planState {
	for _, p := range m.plans {
		if p.id == id && p.path == path {
			return p
		}
	}
	return nil
}

// planOf returns a run's plan, which may have moved or ended. It is nil if nothing is left of it.
func (m *migration) planOf(r *oldRun) *planState {
	if p := m.planAt(r.Plan, r.PlanID); p != nil {
		return p
	}
	if i := slices.IndexFunc(m.plans, func(p *planState) bool { return p.id == r.PlanID }); i >= 0 {
		return m.plans[i]
	}
	return nil
}

// convertRuns returns the steps that rewrite the old runs.
func (m *migration) convertRuns(runs []*oldRun) (steps []step) {
	numberUnsequenced(runs)
	for _, r := range runs {
		if r.isOld() {
			record := m.convertRun(r)
			steps = append(steps, func() error { return m.store.SaveRun(record, record.Updated) })
		}
	}
	return steps
}

// numberUnsequenced orders the runs from before submissions were counted. They get numbers
// below zero, so they come before the counted ones, which keep theirs, and are told from them.
func numberUnsequenced(runs []*oldRun) {
	unsequenced := slices.DeleteFunc(slices.Clone(runs), func(r *oldRun) bool { return r.Sequence > 0 })
	slices.SortStableFunc(unsequenced, func(a, b *oldRun) int {
		// The clock may have stepped, so it decides only where a run was enqueued again, which keeps its id.
		if a.Submitted.After(a.Created) || b.Submitted.After(b.Created) {
			return a.Submitted.Compare(b.Submitted)
		}
		return cmp.Compare(a.ID, b.ID)
	})
	for i, r := range unsequenced {
		r.Sequence = i - len(unsequenced)
	}
}

func (m *migration) convertRun(old *oldRun) *run.Record {
	r := &old.Record
	r.Pin = run.Pin{PlanKey: derivedKey(r.Plan, old.PlanID), WorkDir: r.Root}
	var w *words
	if old.Mandate != nil {
		w = &old.Mandate.words
		r.Approval.Agent = &w.AgentTerms
		r.MaxAttempts = old.Mandate.Attempts
		r.AgentTimeout = old.Mandate.Timeout
	}
	if p := m.planOf(old); p != nil {
		r.PlanKey = p.key
		p.isReferredTo = true
		if old.mayGoOn() {
			var covered *plan.Plan
			r.Approval, covered = m.convertApproval(p, &old.Grant, w)
			old.convertNodes(covered)
		}
	}
	r.Approval.Standing = old.Standing && len(r.Approval.Items) > 0
	r.Approval.Folder = old.Folder
	if old.Folder == (approval.Folder{}) && m.old.Format1Folder {
		r.Approval.Folder = m.old.Folder
	}
	return r
}

// convertNodes gives keys to the nodes that a run names. Without a content that its grant
// covers it cannot go on unless it is submitted again, which lists them anew.
func (r *oldRun) convertNodes(covered *plan.Plan) {
	if covered == nil {
		return
	}
	for _, id := range r.Inferable {
		if n := covered.Find(id); n != nil {
			r.Pin.Inferable = append(r.Pin.Inferable, n.Key)
		}
	}
	actions := r.Grant.actionsByName(covered)
	for _, name := range r.Finished {
		name, isRollback := strings.CutPrefix(name, "rollback of ")
		switch key, found := actions[name]; {
		case found && isRollback:
			r.Executed.Rollbacks = append(r.Executed.Rollbacks, key)
		case found:
			r.Executed.Actions = append(r.Executed.Actions, key)
		}
	}
}

// actionsByName names a covered plan's actions as its runs did: by id, or as "#N" for the Nth that has work.
func (g grant) actionsByName(covered *plan.Plan) map[string]plan.NodeKey {
	actions := map[string]plan.NodeKey{}
	for n := range covered.Actions {
		if g.Scheme == byID {
			actions[n.ID] = n.Key
		} else if g.hasWork(n) {
			actions["#"+strconv.Itoa(len(actions)+1)] = n.Key
		}
	}
	return actions
}

// isExecuting is Store.IsExecuting for a run of an earlier release, which holds only its root's lock.
func isExecuting(s store.Store, r *run.Record) bool {
	return s.IsExecuting(r) || r.State == run.Running && !proc.IsLocal(r.Process) && s.RunLockOf(r).IsHeld()
}

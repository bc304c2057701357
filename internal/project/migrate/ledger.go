package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/store"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
	"planwatchd/internal/rules/ledger"
)

// Each old record embeds the current one for the fields that are stored as they were, and declares the others.

type oldLedger struct {
	ledger.Ledger
	Version int                   `json:"version"`
	Plans   map[string]*oldRecord `json:"plans"`
	// Always is the standing approval, which in format 1 did not cover Retries lines.
	Always        bool `json:"always"`
	AlwaysRetries bool `json:"always_retries"`
	// Format1Folder says that the runs which name no folder were approved in the ledger's.
	Format1Folder bool `json:"format1_folder"`
}

type oldRecord struct {
	ledger.Record
	Grant        *grant       `json:"grant"`
	Words        *words       `json:"words"`
	Attempts     *oldAttempts `json:"effort"`
	FailedVerify oldOutline   `json:"failed_verify"`
	Told         []struct {
		ledger.Told
		Path oldOutline `json:"path"`
	} `json:"told"`
}

// oldAttempts has indexes in its outline where the steps now have keys.
type oldAttempts struct {
	attempt.History
	Outline oldOutline `json:"outline"`
}

// readLedger returns the ledger's format, which is 0 if there is none. It keeps one that is to be migrated.
func (m *migration) readLedger() (version int, err error) {
	path := m.file("ledger.json")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	old := &oldLedger{}
	switch err := json.Unmarshal(data, old); {
	case old.Version >= store.FormatVersion:
	case err != nil || old.Version < 1:
		return 0, fault.New(fault.BadState, "%s is damaged", path).WithHint("delete it; no progress is stored there")
	default:
		maps.DeleteFunc(old.Plans, func(_ string, record *oldRecord) bool { return record == nil })
		m.old = old
	}
	return old.Version, nil
}

// tieToFolder gives the approvals of format 1, which named no folder, the one that was at the root's path when
// they were first read. That is the zero Folder, which is no real one, if it cannot be told.
func (m *migration) tieToFolder() {
	if m.old.Version != 1 {
		return
	}
	m.old.Format1Folder = true
	path := m.file("folder.json")
	var folder approval.Folder
	if !exists(path) {
		folder, _ = planfiles.Identify(m.files.Root) // a folder that comes later is not the one that was approved
		m.add(func() error {
			data, _ := json.Marshal(folder) // numbers and strings always encode
			return writeFile(path, data)
		})
	} else if !readJSON(path, &folder) {
		folder = approval.Folder{}
	}
	m.old.Folder = folder
}

// convertLedger returns the ledger to write once the plans' steps have been made.
func (m *migration) convertLedger() *ledger.Ledger {
	l := m.old.Ledger
	l.Root = m.files.Root
	l.Plans = map[string]*ledger.Record{}
	l.Standing = ledger.NoStanding
	if m.old.Always && m.old.AlwaysRetries {
		l.Standing = ledger.Always
	} else if m.old.Always {
		l.Standing = ledger.AlwaysWithoutRetries
	}
	for _, p := range m.plans {
		if p.record != nil {
			l.Plans[p.path] = m.convertRecord(p)
		}
	}
	return &l
}

func (m *migration) convertRecord(p *planState) *ledger.Record {
	old := p.record
	record := &old.Record
	record.Key = p.key
	if old.Attempts != nil {
		record.SetAttempts(p.convertAttempts(old.Attempts))
	}
	if key := p.keyOfLast(old.FailedVerify); key != 0 {
		step := old.FailedVerify[len(old.FailedVerify)-1]
		record.FailedVerify = ledger.StepCommand{Step: key, Command: cmp.Or(step.Command, step.Label)}
	}
	for _, told := range old.Told {
		told.Action = p.keyOfLast(told.Path)
		record.Told = append(record.Told, told.Told)
	}
	if a, _ := m.convertApproval(p, old.Grant, old.Words); len(a.Items) > 0 || a.Agent != nil {
		a.Folder = m.old.Folder
		p.add(func() error {
			sum, err := m.state.Plan(p.key).SaveApproval(a)
			record.Approve(sum)
			return err
		})
	}
	if p.lastSeen != nil && p.lastSeen.Version() == record.Last.Version {
		record.NodeKeys = p.lastSeen.Plan.KeyRanges()
	}
	record.LastKey = p.outline.LastKey
	return record
}

func (p *planState) convertAttempts(old *oldAttempts) *attempt.History {
	nodes := p.nodesOf(old.Outline)
	history := old.History
	history.Steps = nil
	for _, step := range old.Steps {
		step.Action = nodes.key(int(step.Action))
		step.BeganInCheckout = step.Phase != attempt.Over
		if step.BeganInCheckout && step.Phase != attempt.Ready {
			// No copy holds its attempt, so that cannot be judged. As one that was cut off, it waits for a person.
			step.Phase = attempt.Working
			step.Answer = attempt.Answer{}
		}
		if step.Action != 0 {
			history.Steps = append(history.Steps, step)
		}
	}
	return &history
}

package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/plan/format"
	"planwatchd/internal/rules/approval"
	"planwatchd/internal/rules/attempt"
)

// Plan is the state folder of one plan, wherever its file is. Everything in it names a node by its key.
//
//	outline.json    its nodes as they were last seen, with their keys
//	approval.json   what a person has approved, if the ledger names it
//	attempts.json   what an agent had put into it when it last ended; until then that is in the ledger
//	evidence        which finished actions we saw pass
//	timeline        what has happened to it
//	overlay.json    the states and reasons that another tool's plan cannot spell
//	patches/        what each action changed, for when the work log has expired
//	work/           its work log: the changes themselves, and what they replaced
//	over            since when it has been over, if it has a work log or a branch
//	worktree/       the state of its branch's worktree, and where that was when its record ended
//	run.lock        as the root's, for a run in that worktree; so is tidy.lock
//	undo/           its snapshots, and who was at work between them
//	queued          the id of its latest queued run
//	report.txt      the daemon's last report on it, if it went stale
type Plan struct{ dir string }

func (r Root) plansDir() string { return filepath.Join(r.dir, "plans") }

// Plan returns the state of the plan with a key. A plan without one has an empty state, which is never written.
func (r Root) Plan(key plan.Key) Plan {
	return Plan{filepath.Join(r.plansDir(), cmp.Or(string(key), "unseen"))}
}

func (p Plan) file(name string) string { return filepath.Join(p.dir, name) }

type outlineFile struct {
	formatStamp
	plan.Outline
}

// Outline returns the plan's outline, or the zero one if none can be read.
func (p Plan) Outline() plan.Outline {
	var file outlineFile
	if _, err := load(p.file("outline.json"), &file); err != nil || !file.IsTree() {
		return plan.Outline{}
	}
	return file.Outline
}

// SaveOutline stores the outline. It is synced only where snapshots depend on it; see SyncOutline.
func (p Plan) SaveOutline(o plan.Outline) error {
	path := p.file("outline.json")
	data, err := json.Marshal(outlineFile{formatStamp{FormatVersion}, o})
	switch {
	case err != nil || holds(path, data):
		return err
	case len(withContent(p.UndoDir(), p.WorkLogDir())) > 0:
		return write(path, data)
	}
	return replace(path, data)
}

// SyncOutline makes the outline durable. Call it before the plan's first snapshot.
func (p Plan) SyncOutline() error {
	data, err := os.ReadFile(p.file("outline.json"))
	if err != nil {
		return err
	}
	return safefile.Write(p.file("outline.json"), data, 0o600)
}

type approvalFile struct {
	formatStamp
	Approval approval.Approval `json:"approval"`
}

func approvalSum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// SaveApproval durably stores an approval, and returns the hash by which the ledger puts it into effect.
func (p Plan) SaveApproval(a approval.Approval) (sum string, err error) {
	data, err := json.Marshal(approvalFile{formatStamp{FormatVersion}, a})
	if err == nil && !holds(p.file("approval.json"), data) {
		err = write(p.file("approval.json"), data)
	}
	return approvalSum(data), err
}

// Approval returns the stored approval if it has this hash, or else nil.
func (p Plan) Approval(sum string) *approval.Approval {
	if sum == "" {
		return nil
	}
	var file approvalFile
	if data, err := load(p.file("approval.json"), &file); err != nil || approvalSum(data) != sum {
		return nil
	}
	return &file.Approval
}

type attemptsFile struct {
	formatStamp
	Attempts *attempt.History `json:"attempts"`
}

// Attempts returns what SaveAttempts stored, or nil.
func (p Plan) Attempts() *attempt.History {
	var file attemptsFile
	if _, err := load(p.file("attempts.json"), &file); err != nil {
		return nil
	}
	return file.Attempts
}

// SaveAttempts durably keeps the attempts of a plan whose record ends. They may be nil.
func (p Plan) SaveAttempts(attempts *attempt.History) error {
	if attempts == nil {
		return remove(p.file("attempts.json"))
	}
	return save(p.file("attempts.json"), &attemptsFile{Attempts: attempts})
}

// Evidence returns the file of the plan's evidence. What a power cut loses of it reads as claimed.
func (p Plan) Evidence() Lines { return Lines{p.file("evidence")} }

// Timeline returns the file of the plan's timeline.
func (p Plan) Timeline() Lines { return Lines{p.file("timeline")} }

type overlayFile struct {
	formatStamp
	format.Overlay
}

// Overlay returns what is recorded of another tool's plan that its file cannot say.
func (p Plan) Overlay() format.Overlay {
	var file overlayFile
	if _, err := load(p.file("overlay.json"), &file); err != nil {
		return format.Overlay{} // the file says all that is known
	}
	return file.Overlay
}

// SaveOverlay durably stores that.
func (p Plan) SaveOverlay(o format.Overlay) error {
	return save(p.file("overlay.json"), &overlayFile{Overlay: o})
}

// UndoDir returns the folder for what the plan's runs save in order to roll back.
func (p Plan) UndoDir() string { return p.file("undo") }

// WorkLogDir returns the folder of the plan's work log.
func (p Plan) WorkLogDir() string { return p.file("work") }

// SetQueuedRun notes the latest run to be queued for the plan, so that nobody need read every record.
func (p Plan) SetQueuedRun(id int) error { return write(p.file("queued"), []byte(strconv.Itoa(id))) }

// QueuedRun returns what SetQueuedRun noted, or 0.
func (p Plan) QueuedRun() int { return readNumber(p.file("queued")) }

func readNumber(path string) int {
	data, _ := os.ReadFile(path) // none was noted
	number, _ := strconv.Atoi(string(data))
	return number
}

// SaveReport keeps the daemon's latest recovery report on the plan, and returns where.
func (p Plan) SaveReport(report string) (path string, err error) {
	return p.file("report.txt"), write(p.file("report.txt"), []byte(report))
}

// Sizes returns how many bytes the plan's state takes without its work log and snapshots, and how many the latter take.
func (p Plan) Sizes() (bytes, snapshotBytes int64) {
	for _, path := range p.allButWork() {
		bytes += SizeOf(path)
	}
	snapshotBytes = SizeOf(p.UndoDir())
	return bytes - snapshotBytes, snapshotBytes
}

// SizeOf returns how many bytes the files in a folder have. It follows no links.
func SizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error { // what cannot be read is not counted
		if err != nil || e.IsDir() {
			return nil
		}
		if info, err := e.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

// DeleteSnapshots deletes the UndoDir.
func (p Plan) DeleteSnapshots() error { return os.RemoveAll(p.UndoDir()) }

// Delete deletes the plan's state, but for what DeleteWork does.
func (p Plan) Delete() (err error) {
	if !p.HasWork() {
		return os.RemoveAll(p.dir)
	}
	for _, path := range p.allButWork() {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

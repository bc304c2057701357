package project

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"sync"
	"syscall"
	"time"

	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/safefile"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
	workcopy "planwatchd/internal/work/copy"
)

// Mode says on whose behalf an Update works, and so how it treats obstacles.
type Mode uint8

const (
	// Requested is a command that someone gave. It waits for its turn, and goes
	// on with a warning if our own state cannot be saved.
	Requested Mode = iota
	// Unattended is the daemon or a hook. It writes to a plan only after saving
	// the old version, and fails if our state cannot be saved.
	Unattended
	// reading writes no plan. It goes on without the lock and our state if it must.
	reading
)

// timeout is how long to keep trying a plan that others are writing.
func (m Mode) timeout() time.Duration {
	switch m {
	case Requested:
		return 10 * time.Second
	case Unattended:
		return time.Second
	default:
		return 250 * time.Millisecond
	}
}

// lockTimeout is longer for a command, which on a slow disk may be the last of many in line.
func (m Mode) lockTimeout() time.Duration {
	if m == Requested {
		return 30 * time.Second
	}
	return m.timeout()
}

// Read runs work in a ReadTx. What work does to the ledger is dropped, and what it has seen is saved.
func (p *Project) Read(ctx context.Context, work func(*ReadTx) error) (warnings []string, err error) {
	return p.read(ctx, work, false)
}

// Annotate is Read for work that changes the ledger, and may go without if that cannot be saved.
func (p *Project) Annotate(ctx context.Context, work func(*ReadTx) error) (warnings []string, err error) {
	return p.read(ctx, work, true)
}

func (p *Project) read(ctx context.Context, work func(*ReadTx) error, keepLedger bool) ([]string, error) {
	writer, lockErr := p.lock(ctx, reading)
	tx := p.newReadTx(ctx, writer)
	if lockErr != nil {
		tx.stateErr = lockErr
	} else {
		defer writer.Unlock()
	}
	err := work(tx)
	tx.commit(err == nil && keepLedger)
	return tx.warnings, p.explain(err)
}

// Update runs work in a transaction. If someone else changes a plan between its
// reading and its writing, work is run again from the start, on a fresh ledger.
func (p *Project) Update(ctx context.Context, mode Mode, work func(*Tx) error) (warnings []string, err error) {
	writer, err := p.lock(ctx, mode)
	if err != nil {
		return nil, p.explain(err)
	}
	defer writer.Unlock()
	read := p.newReadTx(ctx, writer)
	tx := &Tx{Read: read, Project: p, Files: p.Files, Ledger: read.Ledger, Now: read.Now, mode: mode, writer: writer}
	deadline := tx.Now.Add(mode.timeout())
	err = work(tx)
	for errors.Is(err, safefile.ErrChanged) && !p.clock().After(deadline) {
		tx.lostRaces++
		tx.Read.startOver()
		err = work(tx)
	}
	if err == nil {
		tx.archiveOverwritten()
	}
	tx.Read.commit(err == nil)
	switch {
	case tx.Read.stateErr == nil:
	case err == nil && tx.needsState:
		err = tx.Read.StateError()
	case err == nil && mode == Unattended:
		err = tx.Read.stateErr
	case mode == Requested && !tx.Read.isSandboxed():
		tx.Warn("planwatchd's own state is not being saved, old versions of the plan included: %v", tx.Read.stateErr)
	}
	return tx.Read.warnings, p.explain(err)
}

// isSandboxed reports whether an agent's sandbox keeps us from our state. The agent's
// hooks run outside it and record what we could not, so nobody need be told.
func (tx *ReadTx) isSandboxed() bool {
	refused := errors.Is(tx.stateErr, fs.ErrPermission) || errors.Is(tx.stateErr, syscall.EROFS)
	return refused && tx.Session().ID != ""
}

func (p *Project) lock(ctx context.Context, mode Mode) (*planfiles.Writer, error) {
	if err := workcopy.Refuse(p.Files.Root); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, mode.lockTimeout())
	defer cancel()
	return p.Files.Lock(ctx)
}

// newReadTx reads the ledger. With the lock, which writer holds if it is not nil,
// it first finishes the last lock holder's write if a crash cut that off.
func (p *Project) newReadTx(ctx context.Context, writer *planfiles.Writer) *ReadTx {
	tx := &ReadTx{Project: p, Files: p.Files, Ledger: new(ledger.Ledger), Now: p.clock(), ctx: ctx}
	tx.checkout = sync.OnceValues(func() (string, bool) { return p.Files.Git().Branch(), p.Files.Git().Merging() })
	tx.stored, tx.ledgerErr = p.state.Ledger()
	tx.stateErr = tx.ledgerErr
	tx.observed = tx.stored.Clone()
	tx.observed.FollowClock(tx.Now)
	tx.absent = p.absentFrom(tx.observed)
	tx.seeFolder()
	tx.startOver()
	if writer == nil {
		return tx
	}
	if w, interrupted := p.state.InterruptedWrite(); interrupted {
		repaired, err := writer.Repair(ctx, w.Path, w.Old, w.New)
		if err == nil {
			_ = p.state.ForgetWrite() // otherwise the plan is checked again next time
		}
		if repaired && err == nil {
			tx.Warn("finished an interrupted write to %s", w.Path)
		}
	}
	return tx
}

// startOver drops the work's changes to the ledger, and keeps what it has observed.
func (tx *ReadTx) startOver() {
	*tx.Ledger = *tx.observed.Clone() // in place, since a Tx holds the pointer too
	tx.afterCommit = nil
}

// commit saves the ledger as the work left it or, without keepWork, only what was observed.
func (tx *ReadTx) commit(keepWork bool) {
	next := tx.observed
	if keepWork {
		next = tx.Ledger
	}
	tx.saveEndings(next)
	if tx.addedVersions {
		tx.Project.state.TrimVersions()
	}
	if tx.stateErr == nil && !reflect.DeepEqual(next, tx.stored) {
		tx.stateErr = tx.Project.state.SaveLedger(next)
		tx.Project.lastRead = nil
	}
	if keepWork {
		tx.noteNewOwners()
		for _, do := range tx.afterCommit {
			do()
		}
	}
}

// observe makes a change to the ledger that is committed whatever becomes of the work.
func (tx *ReadTx) observe(change func(*ledger.Ledger)) {
	change(tx.observed)
	change(tx.Ledger)
}

// explain gives the failures of a write their cause and fix.
func (p *Project) explain(err error) error {
	switch {
	case errors.Is(err, safefile.ErrLocked):
		return fault.New(fault.Busy, "another planwatchd process keeps %s locked", p.Files.Root).
			WithHint("try again; if it goes on, a planwatchd process is stopped or stuck")
	case errors.Is(err, safefile.ErrBusy):
		return fault.New(fault.Busy, "another program has the plan open for writing (%v)", err).
			WithHint("nothing was changed; close it there and try again")
	case errors.Is(err, safefile.ErrChanged):
		return fault.New(fault.Busy, "the plan keeps changing under us (%v)", err).WithHint("nothing was lost; try again")
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Failed, "%v", err).
			WithHint("nothing was lost; check the permissions, or allow the write in the agent's sandbox")
	}
	return err
}

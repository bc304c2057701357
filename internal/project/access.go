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

// Read runs work on a view of the root. What work does to the view's ledger is dropped.
func (p *Project) Read(ctx context.Context, work func(*ReadTx) error) (warnings []string, err error) {
	return p.read(ctx, work, false)
}

// Annotate is Read for work that changes the ledger, and may go without if that cannot be saved.
func (p *Project) Annotate(ctx context.Context, work func(*ReadTx) error) (warnings []string, err error) {
	return p.read(ctx, work, true)
}

func (p *Project) read(ctx context.Context, work func(*ReadTx) error, keepLedger bool) ([]string, error) {
	writer, lockErr := p.lock(ctx, reading)
	v := p.newReadTx(ctx, writer)
	if lockErr != nil {
		v.stateErr = lockErr
	} else {
		defer writer.Unlock()
	}
	err := work(v)
	v.commit(err == nil && keepLedger)
	return v.warnings, p.explain(err)
}

// Update runs work in a transaction. If someone else changes a plan between its
// reading and its writing, work is run again from the start, on a fresh ledger.
func (p *Project) Update(ctx context.Context, mode Mode, work func(*Tx) error) (warnings []string, err error) {
	writer, err := p.lock(ctx, mode)
	if err != nil {
		return nil, p.explain(err)
	}
	defer writer.Unlock()
	t := &Tx{ReadTx: p.newReadTx(ctx, writer), mode: mode, writer: writer}
	deadline := t.Now.Add(mode.timeout())
	err = work(t)
	for errors.Is(err, safefile.ErrChanged) && !p.clock().After(deadline) {
		t.lostRaces++
		t.startOver()
		err = work(t)
	}
	if err == nil {
		t.archiveOverwritten()
	}
	t.commit(err == nil)
	switch {
	case t.stateErr == nil:
	case err == nil && t.needsState:
		err = t.StateError()
	case err == nil && mode == Unattended:
		err = t.stateErr
	case mode == Requested && !t.isSandboxed():
		t.Warn("planwatchd's own state is not being saved, old versions of the plan included: %v", t.stateErr)
	}
	return t.warnings, p.explain(err)
}

// isSandboxed reports whether an agent's sandbox keeps us from our state. The agent's
// hooks run outside it and record what we could not, so nobody need be told.
func (v *ReadTx) isSandboxed() bool {
	refused := errors.Is(v.stateErr, fs.ErrPermission) || errors.Is(v.stateErr, syscall.EROFS)
	return refused && v.Session().ID != ""
}

func (p *Project) lock(ctx context.Context, mode Mode) (*planfiles.Writer, error) {
	ctx, cancel := context.WithTimeout(ctx, mode.lockTimeout())
	defer cancel()
	return p.Lock(ctx)
}

// newReadTx reads the ledger. With the lock, which writer holds if it is not nil,
// it first finishes the last holder's write if a crash cut that off.
func (p *Project) newReadTx(ctx context.Context, writer *planfiles.Writer) *ReadTx {
	v := &ReadTx{Project: p, Now: p.clock(), ctx: ctx}
	v.checkout = sync.OnceValues(func() (string, bool) { return p.Git().Branch(), p.Git().Merging() })
	v.stored, v.stateErr = p.state.Ledger()
	v.observed = v.stored.Clone()
	v.observed.FollowClock(v.Now)
	v.absent = p.absentFrom(v.observed)
	v.seeFolder()
	v.startOver()
	if writer == nil {
		return v
	}
	if w, interrupted := p.state.InterruptedWrite(); interrupted {
		repaired, err := writer.Repair(ctx, w.Path, w.Old, w.New)
		if err == nil {
			_ = p.state.ForgetWrite() // otherwise the plan is checked again next time
		}
		if repaired && err == nil {
			v.Warn("finished an interrupted write to %s", w.Path)
		}
	}
	return v
}

// startOver drops all that the work has asked for, and keeps what it has seen.
func (v *ReadTx) startOver() {
	v.Ledger = v.observed.Clone()
	v.afterCommit = nil
}

// commit saves the ledger as the work left it or, without keepWork, only the facts.
func (v *ReadTx) commit(keepWork bool) {
	next := v.observed
	if keepWork {
		next = v.Ledger
	}
	v.saveEndings(next)
	if v.stateErr == nil && !reflect.DeepEqual(next, v.stored) {
		v.stateErr = v.state.SaveLedger(next)
		v.lastRead = nil
	}
	if keepWork {
		v.noteNewOwners()
		for _, do := range v.afterCommit {
			do()
		}
	}
}

// observe makes a change to the ledger that is committed whatever becomes of the work.
func (v *ReadTx) observe(change func(*ledger.Ledger)) {
	change(v.observed)
	change(v.Ledger)
}

// explain gives the failures of a write their cause and fix.
func (p *Project) explain(err error) error {
	switch {
	case errors.Is(err, safefile.ErrLocked):
		return fault.New(fault.Busy, "another planwatchd process keeps %s locked", p.Root).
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

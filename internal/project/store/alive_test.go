package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"planwatchd/internal/base/proc"
	"planwatchd/internal/base/proc/procid"
	"planwatchd/internal/rules/run"
)

// lookalike has our pid and start time, in another pid namespace.
func lookalike() procid.ID {
	id := proc.Self()
	id.Namespace = "pid:[1]"
	return id
}

func TestARunElsewhereLivesWhileItsOwnLockIsHeld(t *testing.T) {
	beforeReboot := proc.Self()
	beforeReboot.Boot = "earlier"
	for _, process := range []procid.ID{lookalike(), beforeReboot} {
		s := Open(t.TempDir(), nil)
		r := &run.Record{Info: run.Info{Root: "/p", State: run.Running, Process: process}}
		folder, err := s.RunLockOf(r).Take(t.Context())
		must(t, err)
		life, err := s.LockAsRun(t.Context(), process, s.RunLockOf(r))
		must(t, err)
		if !s.IsExecuting(r) {
			t.Error("it is called dead")
		}
		life.Unlock()
		if s.IsExecuting(r) {
			t.Error("whoever has the work folder, such as its reaper, passes for it")
		}
		folder.Unlock()
	}
}

func TestADaemonElsewhereLivesWhileItsOwnLockIsHeld(t *testing.T) {
	s := Open(t.TempDir(), nil)
	r := &run.Record{Daemon: lookalike()}
	lock, err := s.LockAsDaemon(t.Context(), r.Daemon)
	must(t, err)
	if !s.HasDaemon(r) {
		t.Error("it is called dead")
	}
	lock.Unlock()
	next, err := s.LockAsDaemon(t.Context(), proc.Self())
	must(t, err)
	defer next.Unlock()
	if left, _ := os.ReadDir(s.lifeLocksDir()); s.HasDaemon(r) || len(left) != 1 {
		t.Errorf("it lives on in the next daemon, or has left its lock: %v", left)
	}
}

func TestLookingAtARunDoesNotKeepTheNextFromStarting(t *testing.T) {
	s := Open(t.TempDir(), nil)
	r := &run.Record{Info: run.Info{Root: "/p", State: run.Running, Process: lookalike()}}
	ctx, stop := context.WithCancel(t.Context())
	var looking sync.WaitGroup
	defer looking.Wait()
	defer stop()
	looking.Go(func() {
		for ctx.Err() == nil {
			s.RunLockOf(r).IsHeld()
			time.Sleep(100 * time.Microsecond) // a thousand times as often as the daemon looks
		}
	})
	for range 2000 {
		lock, err := s.Root(r.Root).RunLock("").Take(ctx)
		must(t, err)
		lock.Unlock()
	}
}

func TestTheGroupNoteKeepsTheNamespace(t *testing.T) {
	s := Open(t.TempDir(), nil)
	must(t, os.MkdirAll(filepath.Dir(s.logFile(1, "")), 0o700))
	note, err := s.OpenGroupNote(1)
	must(t, err)
	defer note.Close()
	want := []procid.ID{{PID: 7, Start: 8, Boot: "b", Namespace: "pid:[1]"}, {PID: 9, Start: 10, Boot: "b"}}
	must(t, note.Set(want))
	if got := s.Groups(1); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestATurnFromTheFutureIsTimedFromNow(t *testing.T) {
	session := Open(t.TempDir(), nil).Session("s")
	file := filepath.Join(session.dir, turnFile)
	must(t, write(file, []byte("1")))
	tomorrow := time.Now().Add(24 * time.Hour)
	must(t, os.Chtimes(file, tomorrow, tomorrow))
	turn := session.Turn()
	if !turn.IsUnderWay(time.Now()) || turn.IsUnderWay(time.Now().Add(time.Hour)) {
		t.Errorf("got %+v", turn)
	}
	if again := session.Turn(); again.Heard.After(turn.Heard) {
		t.Error("each look restarts the silence")
	}
}

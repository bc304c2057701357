package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/internal/work/snapshot"
	"planwatchd/tools/internal/rig"
)

// measureLaterSnapshot times a snapshot of a repository that has had one before, and an edit since.
// No command takes only a snapshot, so this calls the package.
func (b bench) measureLaterSnapshot(ctx context.Context) (row, error) {
	root := filepath.Join(b.Dir, "snapshotted")
	if err := b.makeLargeRepository(ctx, root); err != nil {
		return row{}, err
	}
	vault := snapshot.Open(snapshot.Options{Root: root, Dir: filepath.Join(b.Dir, "vault")})
	request := snapshot.Request{Scope: snapshot.Scope{Whole: true}}
	first, err := vault.Take(ctx, request)
	if err != nil {
		return row{}, err
	}
	request.Since = []snapshot.ID{first}
	const edited = "src/part0/package0/file0.go"
	edit := func() error { return rig.WriteFile(filepath.Join(root, edited), time.Now().String()) }
	takeSnapshot := func() (span, error) {
		if err := edit(); err != nil {
			return 0, err
		}
		began := time.Now()
		_, err := vault.Take(ctx, request)
		return since(began), err
	}
	askGit := func() (span, error) {
		if err := edit(); err != nil {
			return 0, err
		}
		return timed(b.Command(ctx, root, "git", "--no-optional-locks", "status", "--porcelain"), edited)
	}
	times, err := interleave(21, takeSnapshot, askGit)
	if err != nil {
		return row{}, err
	}
	const work = "A later snapshot of 15,000 files"
	return comparisonRow(work, median(times[0]), median(times[1]), "`git status`").atMost(3), nil
}

// makeLargeRepository commits 15,000 files in 1,000 folders, with 60 ignore rules.
func (b bench) makeLargeRepository(ctx context.Context, root string) error {
	for i := range 15000 {
		path := fmt.Sprintf("%s/src/part%d/package%d/file%d.go", root, i/500, i/15, i)
		if err := rig.WriteFile(path, strings.Repeat(fmt.Sprintln("line", i), 200)); err != nil {
			return err
		}
	}
	// Both git and a snapshot read a file again if it is about as new as their record of it, hence the sleep.
	_, err := rig.Output(b.Command(ctx, root, "sh", "-ec", `
		for n in $(seq 20); do printf '*.x%s\n/out%s\ncache%s/\n' $n $n $n; done > .gitignore
		git init -q
		git add .
		git -c gc.auto=0 -c user.name=Bench -c user.email=bench@example.invalid commit -q -m First
		sync
		sleep 2
		git status`))
	return err
}

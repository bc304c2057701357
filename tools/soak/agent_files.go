package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/tools/internal/rig"
)

// These counts make a landing and a copy last long enough to be killed in.
const (
	filesPerKind = 30  // that a step adds, that it replaces and that it deletes
	ownFiles     = 300 // of the person's
	original     = "original\n"
)

// writeFiles makes the person's files, and those that the steps will change. Every other project is a repository.
func (t *agentTrial) writeFiles(ctx context.Context) error {
	err := t.fill(t.ownFolder(), ownFiles)
	for id := range t.needs {
		err = errors.Join(err, t.fill("work/replaced-"+id, filesPerKind), t.fill("work/deleted-"+id, filesPerKind))
	}
	if err == nil && t.random.IntN(2) == 0 {
		const commit = "git init -q && git add work && " +
			"git -c user.name=Soak -c user.email=soak@example.invalid commit -qm Work"
		_, err = rig.Output(t.box.Command(ctx, t.root, "sh", "-c", commit))
	}
	return err
}

func (t *agentTrial) fill(folder string, files int) (err error) {
	for i := range files {
		err = errors.Join(err, rig.WriteFile(filepath.Join(t.root, folder, fmt.Sprint(i)), original))
	}
	return err
}

// count returns how many files of a folder have a content.
func (t *agentTrial) count(folder, content string) (n int) {
	for _, name := range namesIn(filepath.Join(t.root, folder)) {
		if t.read(folder+"/"+name) == content {
			n++
		}
	}
	return n
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // a missing folder has none
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func (t *agentTrial) ownFolder() string { return fmt.Sprint("own-", t.renames) }

// renameAsAPerson gives the next run many files to copy.
func (t *agentTrial) renameAsAPerson() error {
	old := filepath.Join(t.root, t.ownFolder())
	t.renames++
	return os.Rename(old, filepath.Join(t.root, t.ownFolder()))
}

// hasLanded reports whether the checkout has all of a step's work. It fails unless it has all or none.
func (t *agentTrial) hasLanded(id string) (bool, error) {
	type files struct{ added, replaced, unreplaced, undeleted, lines int }
	found := files{
		added:      t.count("work/added-"+id, id+"\n"),
		replaced:   t.count("work/replaced-"+id, id+"\n"),
		unreplaced: t.count("work/replaced-"+id, original),
		undeleted:  t.count("work/deleted-"+id, original),
		lines:      strings.Count(t.read("work/"+id), "\n"),
	}
	switch found {
	case files{added: filesPerKind, replaced: filesPerKind, lines: t.needs[id]}:
		return true, t.takeReceipt(id)
	case files{unreplaced: filesPerKind, undeleted: filesPerKind}:
		return false, nil
	}
	return false, fmt.Errorf("%s has landed neither whole nor not at all: %+v", id, found)
}

// takeReceipt deletes an empty file of a landed step, as a person might. A second landing would bring it back.
func (t *agentTrial) takeReceipt(id string) error {
	found := os.Remove(filepath.Join(t.root, "work", "receipt-"+id)) == nil
	switch taken := slices.Contains(t.receipts, id); {
	case found && taken:
		return fmt.Errorf("%s has landed twice", id)
	case !found && !taken:
		return fmt.Errorf("%s has landed without its receipt", id)
	}
	t.receipts = append(t.receipts, id)
	return nil
}

// temporaries returns the files that a landing keeps in the checkout while it works.
func (t *agentTrial) temporaries() []string {
	beside, _ := filepath.Glob(filepath.Join(t.root, "work", ".planwatchd-*"))
	within, _ := filepath.Glob(filepath.Join(t.root, "work", "replaced-*", ".planwatchd-*"))
	return append(beside, within...)
}

func (t *agentTrial) isLanding() bool { return len(t.temporaries()) > 0 }

// isCopying reports whether the copy has some of the person's files, and not yet all.
func (t *agentTrial) isCopying() bool {
	copies := filepath.Join(t.box.Paths.State, "copies/*/*/projects", filepath.Base(t.root))
	folders, _ := filepath.Glob(filepath.Join(copies, t.ownFolder()))
	return len(folders) > 0 && len(namesIn(folders[0])) < ownFiles
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planwatchd/internal/plan"
	"planwatchd/internal/project/migrate"
	"planwatchd/internal/project/store"
	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

// An action that restores damages the folder work in four ways: it adds a
// folder of files, appends to a shared file, deletes one and changes a mode.
const (
	sharedFile   = "work/shared"
	filesPerMess = 12 // so that a snapshot and a restore last long enough to be killed in
	notesFile    = "notes"
)

func (n *node) ownFile(kind string) string { return "work/" + kind + "-" + n.id }

// damage returns the shell code for that. The witness says when all of it is done.
func (n *node) damage() string {
	return fmt.Sprintf(
		`mkdir %[1]s; for i in $(seq %[2]d); do echo %[3]s > %[1]s/$i; done; `+
			`echo %[3]s >> %[4]s; rm %[5]s; chmod 600 %[6]s; echo %[7]s >> "$WITNESS"; `,
		n.ownFile("added"), filesPerMess, n.id, sharedFile, n.ownFile("deleted"), n.ownFile("mode"), entryOf(damaged, n))
}

// writeFiles makes the files that the actions will damage.
func (t *trial) writeFiles() error {
	err := rig.WriteFile(filepath.Join(t.root, sharedFile), "original\n")
	for n := range t.tree.walk {
		if n.restore == "" {
			continue
		}
		mode := filepath.Join(t.root, n.ownFile("mode"))
		err = errors.Join(err, rig.WriteFile(filepath.Join(t.root, n.ownFile("deleted")), n.id))
		err = errors.Join(err, rig.WriteFile(mode, n.id), os.Chmod(mode, 0o640))
	}
	return err
}

// editAsAPerson changes a file while no run is at work. No restore may take that back.
func (t *trial) editAsAPerson(ctx context.Context) error {
	// An edit in the instant after a kill passes for the command's. `logs` returns once the dead run has been dealt with.
	if err := t.planwatchd(ctx, "logs"); err != nil {
		return err
	}
	t.notes += "a note\n"
	return rig.WriteFile(filepath.Join(t.root, notesFile), t.notes)
}

func (t *trial) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(t.root, path)) // a missing file fails the comparison
	return string(data)
}

// auditFiles checks that what is called restored is, and that nothing else was lost.
func (t *trial) auditFiles(seen observation) error {
	if t.read(notesFile) != t.notes {
		return fmt.Errorf("a person's %s reads %q", notesFile, t.read(notesFile))
	}
	midRestore := slices.ContainsFunc(seen.plan.Nodes, func(n view.Node) bool { return n.RollbackState.IsUnfinished() })
	shared := strings.Fields(t.read(sharedFile))
	if !midRestore && !slices.Contains(shared, "original") {
		return fmt.Errorf("%s has lost its first line", sharedFile)
	}
	for _, recorded := range seen.plan.Nodes {
		n := t.tree.find(recorded.ID)
		complete := seen.witnessed.has(damaged, n)
		var err error
		switch {
		case n.restore == "":
		case recorded.RollbackState == plan.RollbackDone:
			err = t.auditRestored(n, shared, complete)
		case recorded.RollbackState == "" && complete && t.read(n.ownFile("added")+"/1") != n.id+"\n":
			err = fmt.Errorf("the work of %s is gone, though it was not rolled back", n.id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) auditRestored(n *node, shared []string, hadDamaged bool) error {
	_, addedErr := os.Lstat(filepath.Join(t.root, n.ownFile("added")))
	mode, modeErr := os.Stat(filepath.Join(t.root, n.ownFile("mode")))
	if addedErr == nil || slices.Contains(shared, n.id) || t.read(n.ownFile("deleted")) != n.id ||
		modeErr != nil || mode.Mode().Perm() != 0o640 {
		return fmt.Errorf("%s is called restored, and is not", n.id)
	}
	for i := 1; hadDamaged && i <= filesPerMess; i++ {
		name := fmt.Sprint(n.ownFile("added"), "/", i)
		if kept, _ := filepath.Glob(filepath.Join(t.displaced(), "*", name)); len(kept) == 0 {
			return fmt.Errorf("%s was displaced, and is not kept", name)
		}
	}
	return nil
}

func (t *trial) displaced() string {
	return store.Open(t.box.Paths.State, migrate.Root).Root(t.root).Displaced()
}

package migrate

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/engine"
	"planwatchd/internal/plan"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/project/undo"
	"planwatchd/internal/rules/run"
	"planwatchd/internal/work/snapshot"
)

// Format 1 had no undo log. It kept notes, each named by its kind and a hash of its node's labels:
//
//	restore-HASH/   a copy of an action's Restore paths
//	retried-HASH    says that the copy of a reopened action is for its next attempt too
//	tree-HASH       fingerprints of the work tree's files before an alternative
//	undoing         holds the name undo-HASH, of the action whose rollback was cut off

// note is what format 1 knew of the time before one action.
type note struct {
	entry undo.Entry // without its snapshot
	past  snapshot.Past
}

// noteFolder is the notes of one plan, with what it takes to name them.
type noteFolder struct {
	dir      string
	planID   string
	restores [][]string
	files    planfiles.Workspace
}

func (f noteFolder) file(kind string, n *plan.Node) string {
	identity := append([]string{f.planID, n.Run.Text}, f.restores[n.Index]...)
	for above := n; above.Parent != nil; above = above.Parent {
		twins := 0
		for _, sibling := range above.Parent.Children {
			if sibling.Index < above.Index && sibling.Text == above.Text {
				twins++
			}
		}
		identity = append(identity, strconv.Itoa(twins), above.Text)
	}
	return filepath.Join(f.dir, kind+"-"+hash(strings.Join(identity, "\n")))
}

// readNotes returns a note for each action that may yet be rolled back, or none if format 1 knew nothing of them.
func (m *migration) readNotes(p *planState, dir string) (notes []note) {
	content := cmp.Or(p.file, p.lastSeen)
	isNote := func(name string) bool {
		return name == "undoing" || strings.HasPrefix(name, "restore-") || strings.HasPrefix(name, "tree-")
	}
	if content == nil || !slices.ContainsFunc(list(dir), isNote) {
		return nil
	}
	p.setKeys(content.Plan)
	f := noteFolder{dir, p.id, restoreLists(content.Document), m.files}
	position := engine.Next(content.Plan)
	undoing, _ := os.ReadFile(filepath.Join(dir, "undoing"))
	entered := map[*plan.Node]bool{}
	for n := range position.Plan.Actions {
		awaitsPerson := position.Node != nil && n.Index == position.Node.Index && n.Run.Form != plan.Explicit
		hasBegun := n.State != plan.Pending && n.State != plan.Pruned || n.RollbackState.IsUnfinished() ||
			awaitsPerson || exists(f.file("retried", n))
		if !hasBegun || !engine.MayBeRolledBack(n) || engine.IsRolledBack(n) {
			continue
		}
		next := f.noteOf(n, entered)
		if filepath.Base(string(undoing)) == filepath.Base(f.file("undo", n)) {
			next.entry.Rollback = run.RollbackCutOff
		}
		notes = append(notes, next)
	}
	isKnown := func(n note) bool { return n.past.Copy != "" || n.past.Listing != nil || n.entry.Rollback != "" }
	if !slices.ContainsFunc(notes, isKnown) {
		return nil
	}
	// Format 1 took every change up to a rollback for the alternative's, so the last entry has no known end.
	notes[len(notes)-1].entry.Worker = undo.ByPerson
	return notes
}

// noteOf returns an action's copy, and the fingerprints of the alternatives that no earlier action has entered.
func (f noteFolder) noteOf(action *plan.Node, entered map[*plan.Node]bool) note {
	n := note{entry: undo.Entry{Worker: undo.ByRun, Nodes: keysUpFrom(action)}}
	for above := action; above != nil && !entered[above]; above = above.Parent {
		entered[above] = true
		var prints map[string]string
		if above.IsAlternative() && readJSON(f.file("tree", above), &prints) {
			n.past.Listing = listingOf(prints)
			n.entry.Comparable = true
		}
	}
	if info, err := os.Stat(f.file("restore", action)); err != nil || !info.IsDir() {
		return n
	}
	n.past.Copy = f.file("restore", action)
	n.past.Copied = f.restores[action.Index]
	n.entry.Saved = map[string][]string{}
	for _, declared := range action.Restore {
		// Format 1 took quotes for part of a name, and split at "and", so it may have saved the wrong paths.
		paths := plan.SplitPaths(declared)
		for i := range paths {
			paths[i] = path.Clean(paths[i])
		}
		isUnsaved := func(name string) bool { return !slices.Contains(n.past.Copied, name) }
		if !slices.ContainsFunc(paths, isUnsaved) && !f.files.Exists(declared) || !isUnsaved(declared) {
			n.entry.Saved[declared] = paths
		}
	}
	return n
}

// listingOf reads fingerprints. One is "folder", "link TARGET", a mode as ls shows it with the
// start of a hash, or for a large or unreadable file its mode, size and time.
func listingOf(prints map[string]string) map[string]snapshot.Listed {
	const hashDigits = 24
	listing := map[string]snapshot.Listed{}
	for name, fingerprint := range prints {
		var listed snapshot.Listed
		var mode string
		switch target, isLink := strings.CutPrefix(fingerprint, "link "); {
		case isLink:
			listed.Link = target
		case fingerprint == "folder":
			listed.IsFolder = true
		case strings.Contains(fingerprint, " ") || len(fingerprint) < hashDigits:
			_, _ = fmt.Sscan(fingerprint, &mode, &listed.Size, &listed.MTime) // if it is damaged, the file differs
		default:
			mode = fingerprint[:len(fingerprint)-hashDigits]
			listed.Sum, _ = hex.DecodeString(fingerprint[len(mode):])
		}
		listed.Mode = modeBits(mode)
		if filepath.IsLocal(name) {
			listing[path.Clean(name)] = listed
		}
	}
	return listing
}

// modeBits reads what fs.FileMode.String gives.
func modeBits(mode string) (bits uint32) {
	const permissions = 9
	flags := mode[:max(0, len(mode)-permissions)]
	for i, c := range mode[len(flags):] {
		if c != '-' {
			bits |= 1 << (permissions - 1 - i)
		}
	}
	for flag, bit := range map[string]uint32{"u": 0o4000, "g": 0o2000, "t": 0o1000} {
		if strings.Contains(flags, flag) {
			bits |= bit
		}
	}
	return bits
}

// importNotes makes a snapshot of each note. Each covers what any does, since they are compared with each other.
func importNotes(vault *snapshot.Vault, notes []note) (entries []undo.Entry, err error) {
	var scope snapshot.Scope
	for _, n := range notes {
		scope.Whole = scope.Whole || n.past.Listing != nil
		scope.Paths = append(scope.Paths, n.past.Copied...)
	}
	for _, n := range notes {
		n.past.Scope = scope
		n.entry.Snapshot, err = vault.Reconstruct(context.Background(), n.past)
		if err != nil {
			return nil, fmt.Errorf("converting what format 1 saved for a rollback: %w", err)
		}
		entries = append(entries, n.entry)
	}
	return entries, nil
}

package snapshot

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// unfinishedMark is in the name of each file that is still being written, by us or by safefile.
const unfinishedMark = ".planwatchd-tmp-"

// removeUnfinished deletes what a killed process was writing in the vault.
func (v *Vault) removeUnfinished() {
	names, _ := v.list("")
	for _, name := range names {
		if strings.Contains(name, unfinishedMark) {
			_ = os.RemoveAll(filepath.Join(v.dir, name)) // the next call tries again
		}
	}
}

// Prune deletes every snapshot but those to keep, and the content that only they need.
// A large pack is rewritten only once an eighth of it is waste.
func (v *Vault) Prune(keep []ID) error {
	v.removeUnfinished()
	ids, err := v.list(manifestSuffix)
	if err != nil {
		return err
	}
	var failures []error
	for _, id := range ids {
		if !slices.Contains(keep, ID(id)) {
			failures = append(failures, os.Remove(v.manifestFile(ID(id))))
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	needed, err := v.neededContent(keep)
	if err != nil {
		return err
	}
	return errors.Join(v.pruneJournal(keep), v.prunePacks(needed))
}

func (v *Vault) neededContent(keep []ID) (map[string]bool, error) {
	needed := map[string]bool{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(keep))) {
		m, err := v.load(id)
		if err != nil && !errors.Is(err, ErrMissing) {
			return nil, err
		}
		for _, e := range m.entries {
			if e.Packed {
				needed[e.Sum] = true
			}
		}
		for _, r := range m.Repositories {
			needed[r.Index] = true
		}
	}
	return needed, nil
}

func (v *Vault) prunePacks(needed map[string]bool) error {
	const small = 4 << 20
	names, err := v.list(packSuffix)
	failures := []error{err}
	var moving []place
	for _, name := range names {
		places, err := v.readPack(name)
		if err != nil && len(needed) > 0 {
			continue // it may hold what is needed
		}
		var kept []place
		var size, waste int64
		for _, at := range places {
			size += at.size
			if needed[at.sum] {
				kept = append(kept, at)
			} else {
				waste += at.size
			}
		}
		switch {
		case len(kept) == 0:
			failures = append(failures, os.Remove(v.packFile(name)))
		case waste > 0 && (size < small || waste > size/8):
			moving = append(moving, kept...)
		}
	}
	return errors.Join(append(failures, v.repack(moving))...)
}

// repack copies contents to a new pack, and deletes the packs that they were in.
func (v *Vault) repack(moving []place) error {
	p := v.emptyPacks()
	defer p.discard()
	old := map[string]bool{}
	for _, at := range moving {
		old[at.pack] = true
		if p.has(at.sum) {
			continue
		}
		err := p.read(at, func(content io.Reader) error {
			_, err := p.add(context.Background(), content)
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := p.publish(func() error { return nil }); err != nil {
		return err
	}
	var failures []error
	for name := range old {
		failures = append(failures, os.Remove(v.packFile(name)))
	}
	return errors.Join(failures...)
}

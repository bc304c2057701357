package snapshot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"planwatchd/internal/work/git"
)

// readContent hashes each file of a walk, and saves those that toSave picks unless a commit or a pack has them.
func (v *Vault) readContent(
	ctx context.Context, w *walker, cache []*manifest, p *packs, toSave func(path string) bool,
) error {
	m := w.manifest
	m.Commit = m.Repositories["."].Head.Commit
	var pending []*entry
	var unsaved []string
	for i := range m.entries {
		e := &m.entries[i]
		if e.Kind != file {
			continue
		}
		v.fillFromCache(e, m, cache)
		switch {
		case e.Plan || e.Committed:
		case !toSave(e.Path):
			if e.Sum == "" {
				pending = append(pending, e)
			}
		case p.has(e.Sum):
			e.Packed = true
		default:
			pending = append(pending, e)
			unsaved = append(unsaved, e.Path)
		}
	}
	committed := committedBlobs(ctx, w, unsaved)
	for _, e := range pending {
		err := readFile(ctx, w, p, e, committed[e.Path], toSave(e.Path))
		if err != nil {
			return fmt.Errorf("saving %s: %w", e.Path, err)
		}
	}
	m.entries = slices.DeleteFunc(m.entries, func(e entry) bool { return e.Kind == absent })
	return ctx.Err()
}

// fillFromCache copies the cached hashes of a file that has not changed, or else asks whether it is a plan.
func (v *Vault) fillFromCache(e *entry, m *manifest, cache []*manifest) {
	e.Settled = e.Stamp.settledBy(m.Taken)
	for _, earlier := range cache {
		if old := earlier.at(e.Path); old.Kind == file && old.Settled && !old.Unread && old.Stamp == e.Stamp {
			e.Sum = old.Sum
			e.Plan = old.Plan
			e.Blob = old.Blob
			e.Committed = old.Committed && earlier.Commit == m.Commit
			return
		}
	}
	e.Plan = v.isPlan != nil && strings.HasSuffix(e.Path, ".md") && v.isPlan(e.Path)
}

// committedBlobs asks only the root's repository. A nested one lies among the files, and can be deleted with them.
func committedBlobs(ctx context.Context, w *walker, paths []string) map[string]string {
	if len(paths) == 0 {
		return nil
	}
	m := w.manifest
	repo := git.Repo{Dir: w.tree.abs(".")}
	if _, inspected := m.Repositories["."]; !inspected && repo.Exists() {
		head, _ := repo.Head(ctx)
		m.Commit = head.Commit
	}
	if m.Commit == "" {
		return nil
	}
	blobs, _ := repo.CommittedBlobs(ctx, m.Commit, paths) // without them, the files are copied
	return blobs
}

// readFile hashes a file. If it is to be saved, and is not the committed blob or in a pack, it copies it.
func readFile(ctx context.Context, w *walker, p *packs, e *entry, committed string, save bool) error {
	if e.Blob != "" && e.Blob == committed {
		e.Committed = true
		return nil
	}
	f, opened, err := w.tree.openFile(e.Path)
	switch {
	case gone(err):
		e.Kind = absent
		return nil
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EWOULDBLOCK):
		e.Unread = true
		e.Sum = ""
		e.Blob = ""
		return nil
	case err != nil:
		return err
	}
	defer f.Close()
	*e = opened
	e.Settled = e.Stamp.settledBy(w.manifest.Taken)
	if err := hashFile(ctx, f, e, committed, p.buffer); err != nil {
		return err
	}
	if save && !e.Committed && !p.has(e.Sum) {
		at, err := p.add(ctx, io.NewSectionReader(f, 0, e.Stamp.Size))
		if err != nil {
			return err
		}
		e.Sum = at.sum // differs if the file is being written
	}
	e.Packed = save && !e.Committed
	return nil
}

// hashFile sets the entry's Sum, and its Blob if the content is the committed one.
func hashFile(ctx context.Context, f *os.File, e *entry, committed string, buffer []byte) error {
	sum := sha256.New()
	blob := git.NewBlobHash(committed, e.Stamp.Size)
	out := io.Writer(sum)
	if committed != "" {
		out = io.MultiWriter(sum, blob)
	}
	_, err := copyUntilDone(ctx, out, io.LimitReader(f, e.Stamp.Size), buffer)
	e.Sum = string(sum.Sum(nil))
	if hex.EncodeToString(blob.Sum(nil)) == committed {
		e.Blob = committed
		e.Committed = true
	}
	return err
}

// A source gives saved content back.
type source struct {
	packs *packs
	blobs git.Blobs
}

// copy writes a file's saved content to w, and fails unless that has the entry's sum.
func (s *source) copy(ctx context.Context, w io.Writer, e entry) error {
	sum := sha256.New()
	w = io.MultiWriter(w, sum)
	var err error
	switch {
	case e.Unread:
		return errUnread
	case e.Blob != "" && !s.packs.has(e.Sum):
		err = s.blobs.Copy(ctx, w, e.Blob)
	default:
		err = s.packs.read(s.packs.places[e.Sum], func(content io.Reader) error {
			_, err := copyUntilDone(ctx, w, content, s.packs.buffer)
			return err
		})
	}
	if err == nil && string(sum.Sum(nil)) != e.Sum {
		return errDamaged
	}
	return err
}

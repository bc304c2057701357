package workcopy

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"

	"planwatchd/internal/rules/landing"
	workchange "planwatchd/internal/work/change"
	"planwatchd/internal/work/delta"
	"planwatchd/internal/work/git"
)

// Fingerprint stands for some files, less plans and build output. Within a process, two that are equal stand for the
// same files. The same files may have two, as after an install.
//
// It is the XOR of a hash for each file, so work that has landed leaves the next Sync with the fingerprint that
// the work had in the copy.
type Fingerprint [sha256.Size]byte

func (f Fingerprint) xor(other Fingerprint) Fingerprint {
	subtle.XORBytes(f[:], f[:], other[:])
	return f
}

func (e *entry) fingerprint() Fingerprint {
	switch {
	case e == nil || e.isFolder():
		return Fingerprint{}
	case e.isLink():
		return sha256.Sum256(fmt.Appendf(nil, "link %q %q", e.Path, e.Target))
	case e.Blob == "":
		return sha256.Sum256(fmt.Appendf(nil, "large %q %v", e.Path, e.Status.Stamp))
	}
	return sha256.Sum256(fmt.Appendf(nil, "file %q %o %s", e.Path, e.Status.Mode&0o100, e.Blob))
}

// fingerprints is what a Copy knows of its files since this process first synced it.
type fingerprints struct {
	token   string // of the last Sync
	format  git.ObjectFormat
	synced  Fingerprint
	changes map[string]Fingerprint // what each path of the last Capture has changed
}

// Synced returns the fingerprint of the last Sync.
func (c *Copy) Synced() Fingerprint { return c.prints.synced }

// Captured returns the fingerprint of the last Capture since then, with some paths as they were synced.
func (c *Copy) Captured(without []string) Fingerprint {
	sum := c.prints.synced
	for _, change := range c.prints.changes {
		sum = sum.xor(change)
	}
	for _, path := range without {
		sum = sum.xor(c.prints.changes[path])
	}
	return sum
}

// Reverted returns the fingerprint of the last Capture, with some changes that it holds taken back.
func (c *Copy) Reverted(changes workchange.Set) (Fingerprint, error) {
	sum := c.Captured(nil)
	for _, f := range changes.Files {
		for _, v := range []workchange.Version{f.Before, f.After} {
			content, err := v.Read()
			if err != nil {
				return sum, err
			}
			sum = sum.xor(c.prints.entryOf(f.Path, v.Kind, content).fingerprint())
		}
	}
	return sum, nil
}

func (p fingerprints) entryOf(path string, kind workchange.Kind, content string) *entry {
	switch kind {
	case workchange.Absent:
		return nil
	case workchange.Link:
		return &entry{Path: path, Status: status{Type: delta.Link}, Target: content}
	default:
	}
	hash := p.format.NewHash(git.BlobObject, int64(len(content)))
	hash.Write([]byte(content))
	e := &entry{Path: path, Status: status{Type: delta.Regular}, Blob: hex.EncodeToString(hash.Sum(nil))}
	if kind == workchange.Executable {
		e.Status.Mode = 0o100
	}
	return e
}

func (c *Copy) noteSynced(t trees, previous, m *manifest) {
	sum := c.prints.synced
	note := func(ch *change) {
		if ch.subject().class() != landing.BuildOutput && !c.isPlan(t, ch) {
			sum = sum.xor(ch.old.fingerprint()).xor(ch.now.fingerprint())
		}
	}
	if c.prints.token == "" || c.prints.token != previous.Token {
		_, _ = rand.Read(sum[:]) // it never fails
		c.prints = fingerprints{token: m.Token, format: m.Format, synced: sum}
		return
	}
	for _, now := range m.Entries {
		if old := previous.byPath[now.Path]; old == nil || old.Status != now.Status || old.Blob != now.Blob {
			note(&change{path: now.Path, old: old, now: now})
		}
	}
	for _, old := range previous.Entries {
		if m.byPath[old.Path] == nil {
			note(&change{path: old.Path, old: old})
		}
	}
	c.prints = fingerprints{token: m.Token, format: m.Format, synced: sum}
}

func (c *Copy) noteCaptured(ctx context.Context, t trees, m *manifest, landed []*change) error {
	err := each(ctx, t, landed, func(w *worker, ch *change) error {
		if now := ch.now; now.isFile() && now.Blob == "" && now.class() != landing.Dependency {
			now.Blob, _ = w.hashFile(&w.copy, ch.path, m.Format) // without it, its stamp stands for it
		}
		return nil
	})
	c.prints.changes = map[string]Fingerprint{}
	for _, ch := range landed {
		c.prints.changes[ch.path] = ch.old.fingerprint().xor(ch.now.fingerprint())
	}
	return err
}

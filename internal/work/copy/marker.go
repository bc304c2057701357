package workcopy

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"planwatchd/internal/base/fault"
)

// markerFile is in Dir while the copy is whole. It lies there, and not in State,
// so that whatever clears old temporary files takes it along with the copy's.
const markerFile = ".planwatchd-synced"

// Refuse returns an error if a folder lies in a copy. That is no project: it has no state, and its plans never land.
func Refuse(dir string) error {
	dir, _ = filepath.Abs(dir) // a working folder that is gone is in no copy
	dir = resolveExisting(dir)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(dir, markerFile)); err == nil {
			return fault.New(fault.Conflict, "planwatchd does not work in an agent's copy of a project").
				WithHint("do the step's work and end your turn: the run records the outcome itself")
		}
	}
	return nil
}

// inDir calls do with Dir. Where that is no folder, it fails with an error for which isGone holds.
func (c *Copy) inDir(do func(dir folder) error) error {
	parent, err := openFolder(filepath.Dir(c.options.Dir))
	if err != nil {
		return err
	}
	defer parent.close()
	dir, err := parent.enter(filepath.Base(c.options.Dir))
	if err != nil {
		return err
	}
	defer dir.close()
	return do(dir)
}

// unmark makes the copy count as no copy, until mark.
func (c *Copy) unmark() error {
	err := c.inDir(func(dir folder) error { return dir.remove(markerFile) })
	if isGone(err) {
		return nil
	}
	return err
}

// mark declares the copy whole.
func (c *Copy) mark(m *manifest) error {
	err := c.inDir(func(dir folder) error { return dir.link(markerFile, m.Token) })
	if err != nil {
		return err
	}
	return c.awaitTick()
}

// awaitTick waits until the file system's clock has moved on, so that any edit from now on changes a file's stamp.
func (c *Copy) awaitTick() error {
	return c.inDir(func(dir folder) error {
		first, err := dir.setTime(".", time.Now())
		latest := first
		for deadline := time.Now().Add(3 * time.Second); err == nil && latest.CTime == first.CTime; {
			if time.Now().After(deadline) {
				break
			}
			time.Sleep(200 * time.Microsecond)
			latest, err = dir.setTime(".", time.Now())
		}
		return err
	})
}

// openTrees opens the tops of the checkout and the copy. It fails with ErrNoCopy if the second is gone.
func (c *Copy) openTrees() (t trees, err error) {
	err = c.inDir(func(dir folder) (err error) {
		t.copy, err = dir.follow(strings.TrimPrefix(c.CopyTop(), c.options.Dir+"/"), folder.enter)
		return err
	})
	if isGone(err) {
		return t, ErrNoCopy
	} else if err != nil {
		return t, err
	}
	t.checkout, err = openFolder(c.Top())
	if err != nil {
		t.copy.close()
	}
	return t, err
}

func (c *Copy) isWhole(m *manifest) bool {
	var token string
	err := c.inDir(func(dir folder) (err error) {
		token, err = dir.readLink(markerFile)
		return err
	})
	return err == nil && token == m.Token
}

// openSynced returns the manifest and the trees of a whole copy, or ErrNoCopy.
func (c *Copy) openSynced() (*manifest, trees, error) {
	m, err := c.load()
	if err != nil || !c.isWhole(m) {
		return nil, trees{}, ErrNoCopy
	}
	t, err := c.openTrees()
	return m, t, err
}

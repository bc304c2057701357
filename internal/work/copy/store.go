package workcopy

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/work/git"
)

// maxPacks is how many Syncs may add a pack before the store starts anew.
const maxPacks = 32

// A pack is a file of the objects that the user's repository lacked at one Sync. The store, a repository in State,
// has the original. The copy has its own, since the agent can change that one and need not see State.
type pack struct {
	Name    string
	Objects []string
	InCopy  [2]stamp // of its files, in the order of files
}

func (p pack) files() [2]string { return [2]string{p.Name + ".pack", p.Name + ".idx"} }

// An object is one that the throwaway repository needs. A file's content is read from the copy.
type object struct {
	kind git.ObjectType
	id   string
	data []byte
	file string
}

func (c *Copy) packDir() string { return filepath.Join(c.state(storeDir), ".git", "objects", "pack") }

// usablePacks returns those of an earlier Sync, if the store still has all of them.
func (c *Copy) usablePacks(previous *manifest, format git.ObjectFormat) []pack {
	if len(previous.Packs) >= maxPacks || previous.Format != format {
		return nil
	}
	for _, p := range previous.Packs {
		for _, name := range p.files() {
			if stampOf(filepath.Join(c.packDir(), name)) == (stamp{}) {
				return nil
			}
		}
	}
	return slices.Clone(previous.Packs)
}

// resetStore makes the store a repository with just these packs, and the given other files.
func (c *Copy) resetStore(packs []pack, files map[string]string) error {
	state, err := openFolder(c.options.State)
	if err != nil {
		return err
	}
	defer state.close()
	store, err := state.ensure(storeDir)
	if err != nil {
		return err
	}
	defer store.close()
	return writeGitDir(store, files, func(_ folder, name string) bool {
		return slices.ContainsFunc(packs, func(p pack) bool { return name == p.files()[0] || name == p.files()[1] })
	})
}

// writePack adds a pack to the store.
func (c *Copy) writePack(ctx context.Context, t trees, format git.ObjectFormat, objects []object) (p pack, err error) {
	file, err := os.OpenFile(filepath.Join(c.packDir(), "new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return p, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	w := t.worker()
	defer w.close()
	writer := format.NewPackWriter(file, len(objects))
	for _, o := range objects {
		if o.file != "" {
			o.data, err = w.readFile(&w.copy, o.file)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return p, err
		}
		if err := writer.Add(o.kind, o.id, o.data); err != nil {
			return p, err
		}
		p.Objects = append(p.Objects, o.id)
	}
	var index []byte
	p.Name, index, err = writer.Finish()
	if err := errors.Join(err, file.Close()); err != nil {
		return p, err
	}
	path := filepath.Join(c.packDir(), p.Name)
	return p, errors.Join(os.Rename(file.Name(), path+".pack"), writeVolatile(path+".idx", index))
}

// supplyPacks gives the copy's repository the files of the packs that it lacks.
func (c *Copy) supplyPacks(t trees, packs []pack) error {
	to, err := t.copy.descend(".git/objects/pack")
	if err != nil {
		return err
	}
	defer to.close()
	for i := range packs {
		for j, name := range packs[i].files() {
			if _, err := to.stat(name); err != nil {
				if err := copyPackFile(to, name, filepath.Join(c.packDir(), name)); err != nil {
					return err
				}
			}
			st, err := to.stat(name)
			if err != nil {
				return err
			}
			packs[i].InCopy[j] = st.Stamp
		}
	}
	return nil
}

func copyPackFile(to folder, name, path string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	if cloned, err := new(worker).clone(to, name, source, 0o444); cloned || err != nil {
		return err
	}
	return to.create(name, 0o444, func(file *os.File) error {
		_, err := io.Copy(file, source)
		return err
	})
}

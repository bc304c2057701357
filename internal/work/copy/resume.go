package workcopy

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/rules/landing"
	"planwatchd/internal/work/delta"
)

// Resume merges saved work into a copy that has just been synced. With a conflict it writes nothing.
func (c *Copy) Resume(ctx context.Context, d *delta.Delta) (conflicts []string, err error) {
	m, t, err := c.openSynced()
	if err != nil {
		return nil, err
	}
	defer t.close()
	defer os.RemoveAll(c.state(resumeDir))
	translated := filepath.Join(c.state(resumeDir), "translated")
	prepared := filepath.Join(c.state(resumeDir), "prepared")
	if err := translate(d, m, translated); err != nil {
		return nil, c.explain(err)
	}
	conflicts, err = withDelta(translated, func(d *delta.Delta) ([]string, error) {
		return delta.Prepare(ctx, d, c.CopyTop(), prepared)
	})
	if err != nil || len(conflicts) > 0 {
		return conflicts, c.explain(err)
	}
	// Half of the saved work must not be captured in place of all of it.
	if err := c.unmark(); err != nil {
		return nil, err
	}
	conflicts, err = withDelta(prepared, func(d *delta.Delta) ([]string, error) {
		return delta.ApplyToScratch(ctx, d, c.CopyTop())
	})
	if err == nil {
		err = c.refreshResumed(ctx, t, m, d)
	}
	if err == nil {
		err = c.mark(m)
	}
	return conflicts, c.explain(err)
}

func withDelta(path string, do func(*delta.Delta) ([]string, error)) ([]string, error) {
	d, err := delta.Open(path)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return do(d)
}

// refreshResumed keeps a program that came with the work from passing as built from the present sources.
func (c *Copy) refreshResumed(ctx context.Context, t trees, m *manifest, resumed *delta.Delta) error {
	d, err := c.compare(ctx, t, m, inCopy, noBuildOutput)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(resumed.Files, func(f delta.File) bool { return f.Class != landing.Work }) {
		return refresh(ctx, t, d, false)
	}
	c.cached = nil
	if err := refresh(ctx, t, d, true); err != nil {
		return err
	}
	return c.save(m)
}

// translate stores a delta with the copy's path in place of the checkout's, wherever Sync would put it.
func translate(d *delta.Delta, m *manifest, dest string) error {
	w, err := delta.Create(dest)
	if err != nil {
		return err
	}
	defer w.Discard()
	w.IsScratch = true
	forwards := m.Paths.forwards()
	for _, f := range d.Files {
		tracked := m.byPath[f.Path] != nil && m.byPath[f.Path].Tracked
		source := func(v delta.Version, side delta.Side) delta.Source {
			s := delta.Source{Type: v.Type, Mode: status{Type: v.Type, Mode: v.Mode}.usableMode()}
			if v.Lost {
				return s
			}
			s.Open = func() (io.ReadCloser, error) {
				content, err := d.Content(f, side)
				if err != nil || v.Type == delta.Regular && (tracked || v.Size > maxInMemory) {
					return content, err
				}
				defer content.Close()
				data, err := io.ReadAll(content)
				if err != nil {
					return nil, err
				}
				if v.Type == delta.Link {
					return fromMemory([]byte(forwards.target(string(data))))()
				}
				data, _ = forwards.text(data)
				return fromMemory(data)()
			}
			return s
		}
		if err := w.Add(f.Path, f.Class, source(f.Before, delta.Before), source(f.After, delta.After)); err != nil {
			return err
		}
	}
	_, err = w.Commit()
	return err
}

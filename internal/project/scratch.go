package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/project/planfiles"
	workcopy "planwatchd/internal/work/copy"
)

// ScratchCopy is a copy of the project that belongs to no plan. Nothing in it ever lands.
type ScratchCopy struct {
	*workcopy.Copy
	state string
	lock  *safefile.Lock
}

// CopyForScratch makes a scratch copy of a work folder. It takes the first of a numbered
// row of places that nobody has, so the next call frees what a killed process left.
func (p *Project) CopyForScratch(ctx context.Context, of planfiles.WorkDir) (*ScratchCopy, error) {
	site := p.Site(of)
	for n := 0; ; n++ {
		var err error
		site.Dir, err = workcopy.Place(p.store.Dir(), site.Checkout, fmt.Sprint("scratch-", n))
		if err != nil {
			return nil, err
		}
		c := &ScratchCopy{state: site.Dir + ".state"}
		if err := os.MkdirAll(c.state, 0o700); err != nil {
			return nil, err
		}
		c.lock, err = safefile.LockFile(ctx, filepath.Join(c.state, "lock"))
		if errors.Is(err, safefile.ErrLocked) && ctx.Err() == nil {
			continue
		} else if err != nil {
			return nil, err
		}
		c.Copy = workcopy.Open(site.Options(c.state))
		if _, err := c.Sync(ctx, true); err != nil {
			_ = c.Free() // the first error says more
			return nil, err
		}
		return c, nil
	}
}

// Free deletes the copy.
func (c *ScratchCopy) Free() error {
	defer c.lock.Unlock()
	return errors.Join(c.Remove(), os.RemoveAll(c.state))
}

package worklog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/plan"
	"planwatchd/internal/work/change"
)

// Stats sums up the Patch of each action of p that has one and, under the key 0, that of the whole plan.
// A patch takes several git commands, so the results are cached in the log's folder.
func (l Log) Stats(ctx context.Context, checkout string, p *plan.Plan) (map[plan.NodeKey]change.Stat, error) {
	h, err := l.load()
	if err != nil || !l.Exists() {
		return nil, err
	}
	h.noteRolledBack(p)
	cacheFile := filepath.Join(l.dir, "stats.json")
	cached := map[string]change.Stat{}
	if data, err := os.ReadFile(cacheFile); err == nil {
		_ = json.Unmarshal(data, &cached) // what it lacks is made again
	}
	subjects := map[plan.NodeKey]*plan.Node{0: nil}
	for key := range h.work(p) {
		if n := p.Node(key); n != nil {
			subjects[key] = n
		}
	}
	stats := map[plan.NodeKey]change.Stat{}
	current := map[string]change.Stat{}
	isDirty := false
	for key, n := range subjects {
		files := l.filesFor(h, p, n)
		stamp := stampOf(files)
		stat, found := cached[stamp]
		if !found {
			written, patchErr := patchOfFiles(ctx, checkout, files)
			if patchErr != nil {
				err = patchErr
				continue
			}
			stat = written.Stat()
			isDirty = true
		}
		stat.Stamp = stamp
		stats[key] = stat
		current[stamp] = stat
	}
	if data, encodeErr := json.Marshal(current); isDirty && encodeErr == nil {
		_ = safefile.Write(cacheFile, data, 0o600) // in a sandbox, the next call is as slow
	}
	return stats, err
}

// stampOf changes whenever the content of some delta files may have.
func stampOf(files []string) string {
	sum := sha256.New()
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(sum, info.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

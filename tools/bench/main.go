// Bench measures planwatchd against its performance targets, side by side with
// its peers, and prints a Markdown table.
//
//	go run ./tools/bench
//	go run ./tools/bench -only prompt,run
//
// It needs Linux, bash, git, /usr/bin/python3, npm, go, unshare and ip, and uses watchman if that is
// on PATH. The other peers are installed into the user's cache folder once.
// A missed target shows in the table. Only a failure to measure exits 1.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"planwatchd/tools/internal/rig"
)

// measureTimeout bounds one measurement, with the installing of its peer.
const measureTimeout = 20 * time.Minute

// A bench is what one measurement works with.
type bench struct {
	*rig.Sandbox
	rig   rig.Rig
	cache string // where the peers are installed
}

type measurement struct {
	name    string
	measure func(bench, context.Context) ([]row, error)
}

var measurements = []measurement{
	{"prompt", bench.measurePrompt},
	{"session-start", bench.measureSessionStart},
	{"many-plans", bench.measureManyPlans},
	{"many-archives", bench.measureManyArchives},
	{"run", bench.measureRun},
	{"steps", bench.measureSteps},
	{"runs-of-checks", bench.measureChecks},
	{"parallel", bench.measureParallel},
	{"gauntlet", bench.measureGauntlet},
	{"check", bench.measureCheck},
	{"status", bench.measureStatus},
	{"event", bench.measureEventLatency},
	{"idle", bench.measureIdle},
	{"roots", bench.measureManyRoots},
	{"edits", bench.measureManyEdits},
}

func main() {
	var names []string
	for _, m := range measurements {
		names = append(names, m.name)
	}
	chosen := measurements
	flag.Func("only", "take only these `measurements`: "+strings.Join(names, ","), func(list string) error {
		chosen = nil
		for name := range strings.SplitSeq(list, ",") {
			i := slices.Index(names, name)
			if i < 0 {
				return fmt.Errorf("there is no measurement %q", name)
			}
			chosen = append(chosen, measurements[i])
		}
		return nil
	})
	userCache, _ := os.UserCacheDir() // without one, -cache is required
	cache := flag.String("cache", filepath.Join(userCache, "planwatchd-bench"), "install the peers in this `folder`")
	rig.Main("bench", func(ctx context.Context, r rig.Rig) error {
		switch {
		case runtime.GOOS != "linux":
			return errors.New("memory, watches and CPU time are read from Linux's /proc")
		case !filepath.IsAbs(*cache):
			return errors.New("-cache must name an absolute path")
		}
		return measureAll(ctx, bench{rig: r, cache: *cache}, chosen)
	})
}

// measureAll goes on after a failure, so that one missing peer costs only its rows.
func measureAll(ctx context.Context, b bench, chosen []measurement) (failures error) {
	fmt.Printf("%s\n\n", describeMachine())
	var rows []row
	for _, m := range chosen {
		began := time.Now()
		err := b.rig.Sandbox(func(box *rig.Sandbox) error {
			ctx, cancel := context.WithTimeout(ctx, measureTimeout)
			defer cancel()
			b.Sandbox = box
			measured, err := m.measure(b, ctx)
			rows = append(rows, measured...)
			return err
		})
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", m.name, err))
		}
		fmt.Fprintf(os.Stderr, "%s took %v\n", m.name, time.Since(began).Round(time.Second))
	}
	printTable(rows)
	return failures
}

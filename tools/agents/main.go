// Agents tries planwatchd with the real coding agents, against a mock model.
//
//	go run ./tools/agents
//	go run ./tools/agents -agents codex,gemini -scenarios clear,gate -logs /tmp/logs
//	go run ./tools/agents -capture cmd/planwatchd/testdata/payloads
//
// It installs its own copy of each agent from npm, at a pinned version. Each
// scenario runs in a new network namespace that has only loopback, with a dummy
// key, a temporary home and none of your environment, and asserts on what
// reaches the model. It prints a table, and exits 1 if any scenario failed.
//
// It needs Linux, Node 20 or newer with npm, git, tmux, unshare and ip, and
// either root or user namespaces. The scenarios of `run --agent` need bubblewrap
// and socat, and "work" needs Go, pytest and cargo.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"planwatchd/tools/internal/realagent"
	"planwatchd/tools/internal/rig"
)

type options struct {
	agents, scenarios    string
	cache, logs, capture string
	parallel             int
}

const cacheName = "planwatchd-agents"

func main() {
	if len(os.Args) == 3 && os.Args[1] == insideFlag {
		runInside(os.Args[2])
		return
	}
	var o options
	flag.StringVar(&o.agents, "agents", "", "try only these agents, separated by commas")
	flag.StringVar(&o.scenarios, "scenarios", "", "run only these scenarios, separated by commas")
	flag.StringVar(&o.cache, "cache", "", "install the agents here (default: "+cacheName+" in your cache folder)")
	flag.StringVar(&o.logs, "logs", "", "keep each scenario's requests, hook payloads and screens in this folder")
	flag.StringVar(&o.capture, "capture", "", "write the hook payloads to this folder, as fixtures for the tests")
	flag.IntVar(&o.parallel, "parallel", 2, "how many scenarios run at once")
	rig.Main("agents", o.run)
}

func (o *options) run(ctx context.Context, r rig.Rig) error {
	drivers, err := choose(realagent.Drivers(), o.agents, func(d realagent.Driver) string { return string(d.Name) })
	if err != nil {
		return err
	}
	chosen, err := choose(scenarios(), o.scenarios, func(s scenario) string { return s.name })
	if err != nil {
		return err
	}
	jobs, err := o.prepare(ctx, r, drivers, chosen)
	if err != nil {
		return err
	}
	results := o.runAll(ctx, jobs)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := printTable(os.Stdout, drivers, chosen, results); err != nil || o.capture == "" {
		return err
	}
	return writeFixtures(o.capture, results)
}

// choose returns the items that a list names, or all of them if it is empty.
func choose[T realagent.Driver | scenario](all []T, list string, nameOf func(T) string) (chosen []T, err error) {
	if list == "" {
		return all, nil
	}
	var names []string
	for _, item := range all {
		names = append(names, nameOf(item))
	}
	for name := range strings.SplitSeq(list, ",") {
		at := slices.Index(names, name)
		if at < 0 {
			return nil, fmt.Errorf("there is no %q: choose from %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

// prepare installs the agents, and returns a job for each of them in each scenario.
func (o *options) prepare(
	ctx context.Context, r rig.Rig, drivers []realagent.Driver, chosen []scenario,
) (jobs []job, err error) {
	node, err := realagent.CheckHost(ctx)
	if err != nil {
		return nil, err
	}
	cache, err := o.cacheDir()
	if err != nil {
		return nil, err
	}
	for _, d := range drivers {
		program, err := d.Install(ctx, r, cache)
		if err != nil {
			return nil, err
		}
		programs := realagent.Programs{Agent: program, Node: node, Planwatchd: r.Binary}
		programs.Toolchains = realagent.Toolchains(ctx, node)
		programs.GoCache = filepath.Join(cache, "go-build")
		for _, s := range chosen {
			j := job{Agent: d.Name, Scenario: s.name, Programs: programs, Dir: cache, Logs: o.logs}
			if s.second != "" && s.noWay[d.Name] == "" {
				j.Second, err = driverOf(s.second).Install(ctx, r, cache)
			}
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

func (o *options) cacheDir() (string, error) {
	if o.cache != "" {
		return filepath.Abs(o.cache)
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, cacheName), err
}

// runAll returns the results in the order of the jobs.
func (o *options) runAll(ctx context.Context, jobs []job) []result {
	results := make([]result, len(jobs))
	slots := make(chan struct{}, max(1, o.parallel))
	var running sync.WaitGroup
	for i, j := range jobs {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		running.Go(func() {
			results[i] = j.run(ctx)
			fmt.Fprintln(os.Stderr, results[i].progress())
			<-slots
		})
	}
	running.Wait()
	return results
}

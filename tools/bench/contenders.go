package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"planwatchd/tools/internal/rig"
)

const (
	ralphyVersion   = "4.7.2"
	ralphTUIVersion = "0.11.0"
	bunVersion      = "1.5.0"
)

// A contender is a tool that takes a list of steps through an agent, in the mode that best protects the checkout.
type contender struct {
	name string
	// files returns its list and its settings, by path.
	files   func(contest) map[string]string
	command func(jobs int) []string
	// saysDone reports whether a run that exited 0 calls every step done, given its output and a reader of its files.
	saysDone func(output string, read func(path string) string) bool
	// retries is how often it may repeat a timed round that it did not finish.
	retries int
}

// peerRetries lets a peer be timed at its best: making many worktrees at once, it sometimes fails to make one.
const peerRetries = 3

// contenders returns planwatchd, and then its peers.
func (b bench) contenders(ctx context.Context) ([]contender, error) {
	packages := []string{"ralphy-cli@" + ralphyVersion, "ralph-tui@" + ralphTUIVersion, "bun@" + bunVersion}
	dir, err := b.install(strings.Join(packages, "+"), func(dir string) error {
		args := []string{"install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"}
		return b.rig.Tool(ctx, nil, "npm", append(args, packages...)...)
	})
	modules := filepath.Join(dir, "node_modules")
	return []contender{planwatchd(b.rig.Binary), ralphy(modules), ralphTUI(modules)}, err
}

func planwatchd(binary string) contender {
	return contender{
		name: "planwatchd",
		files: func(c contest) map[string]string {
			var text strings.Builder
			text.WriteString(planHeader("Contest") + "- AND: All parts\n")
			if c.isParallel() {
				text.WriteString("  - Parallel: yes\n")
			}
			for n := 1; n <= len(c.work); n++ {
				fmt.Fprintf(&text, "  - ACTION: %s\n    - Verify: `%s`\n", title(n), checkOf(n))
			}
			return map[string]string{rig.PlanFile: text.String()}
		},
		command: func(jobs int) []string {
			return []string{binary, "run", "--yes", "--agent", "claude", "--jobs", strconv.Itoa(jobs)}
		},
		saysDone: func(string, func(string) string) bool { return true },
	}
}

// ralphy works in worktrees only with --parallel. Steps in groups of their own still take turns.
func ralphy(modules string) contender {
	processor := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	return contender{
		name: "ralphy", retries: peerRetries,
		files: func(c contest) map[string]string {
			var text strings.Builder
			text.WriteString("tasks:\n")
			for n := 1; n <= len(c.work); n++ {
				group := n
				if c.isParallel() {
					group = 1
				}
				fmt.Fprintf(&text, "  - title: %s, so that %s passes\n    completed: false\n    parallel_group: %d\n",
					title(n), checkOf(n), group)
			}
			return map[string]string{
				"tasks.yaml":          text.String(),
				".ralphy/config.yaml": "commands:\n  test: " + allChecks + "\n",
			}
		},
		command: func(jobs int) []string {
			return []string{
				"COMMITS=yes", filepath.Join(modules, "ralphy-cli/dist/ralphy-linux-"+processor),
				"--yaml", "tasks.yaml", "--parallel", "--max-parallel", strconv.Itoa(jobs),
			}
		},
		saysDone: func(output string, _ func(string) string) bool {
			return regexp.MustCompile(`Failed: +0\b`).MatchString(output)
		},
	}
}

// ralphTUI works in worktrees only with --parallel, and then only if it has three steps, of which two are independent.
func ralphTUI(modules string) contender {
	processor := map[string]string{"amd64": "x64", "arm64": "aarch64"}[runtime.GOARCH]
	return contender{
		name: "ralph-tui", retries: peerRetries,
		files: func(c contest) map[string]string {
			var stories []map[string]any
			for n := 1; n <= len(c.work); n++ {
				after := []string{}
				if n > 1 && !c.isParallel() {
					after = append(after, fmt.Sprint("US-", n-1))
				}
				stories = append(stories, map[string]any{
					"id": fmt.Sprint("US-", n), "title": title(n), "passes": false, "dependsOn": after,
					"acceptanceCriteria": []string{checkOf(n) + " passes"},
				})
			}
			list, _ := json.MarshalIndent(map[string]any{"name": "Contest", "userStories": stories}, "", " ") // it cannot fail
			return map[string]string{
				"prd.json":               string(list),
				".ralph-tui/config.toml": "configVersion = \"2.1\"\nagent = \"claude\"\ntracker = \"json\"\nautoCommit = true\n",
			}
		},
		command: func(jobs int) []string {
			return []string{
				filepath.Join(modules, "@oven/bun-linux-"+processor, "bin/bun"), filepath.Join(modules, "ralph-tui/dist/cli.js"),
				"run", "--prd", "prd.json", "--headless", "--no-setup", "--no-notify", "--iterations", "20", "--delay", "0",
				"--parallel", strconv.Itoa(jobs), "--direct-merge",
			}
		},
		saysDone: func(_ string, read func(string) string) bool {
			return !strings.Contains(read("prd.json"), `"passes": false`)
		},
	}
}

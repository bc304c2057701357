package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"planwatchd/tools/internal/rig"
)

// writeFixtures writes the hook calls of each replayed scenario to AGENT/SCENARIO.jsonl, one a line.
func writeFixtures(dir string, results []result) (err error) {
	for _, r := range results {
		if r.Verdict != passed || !r.Job.scenario().replayed {
			continue
		}
		var lines strings.Builder
		encoder := json.NewEncoder(&lines)
		encoder.SetEscapeHTML(false)
		for _, call := range r.Hooks {
			err = errors.Join(err, encoder.Encode(call))
		}
		path := filepath.Join(dir, string(r.Job.Agent), r.Job.Scenario+".jsonl")
		err = errors.Join(err, rig.WriteFile(path, neutral(lines.String(), r.Job.Dir)))
	}
	return err
}

// neutral replaces the machine's folder with /machine, and ids and times with fixed ones. Equal ids stay equal.
func neutral(payloads, dir string) string {
	slug := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(dir, "-") // as Claude Code names a project's folder
	payloads = strings.NewReplacer(dir, "/machine", slug, "-machine").Replace(payloads)

	numbers := map[string]int{}
	ids := regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|ses_\w{26}|\ba[0-9a-f]{16}\b`)
	payloads = ids.ReplaceAllStringFunc(payloads, func(id string) string {
		if numbers[id] == 0 {
			numbers[id] = len(numbers) + 1
		}
		return fmt.Sprint("id-", numbers[id])
	})
	for _, rule := range []struct{ pattern, fixed string }{
		{`"timestamp":"[^"]*"`, `"timestamp":"2026-01-01T00:00:00.000Z"`},
		{`"timestamp":\d+`, `"timestamp":1767225600000`},
		{`"duration_ms":\d+`, `"duration_ms":1`},
		{`/\d{4}/\d\d/\d\d/rollout-[\dT-]{19}`, `/2026/01/01/rollout-2026-01-01T00-00-00`},
		{`/session-[\dT-]{16}-[0-9a-f]{8}`, `/session-2026-01-01T00-00-00000000`},
		{`PGID: \d+`, `PGID: 2`},
	} {
		payloads = regexp.MustCompile(rule.pattern).ReplaceAllString(payloads, rule.fixed)
	}
	return payloads
}

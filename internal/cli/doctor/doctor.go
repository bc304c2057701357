// Package doctor looks over an installation, and gives each problem with its fix.
package doctor

import (
	"context"
	"fmt"

	"planwatchd/internal/api"
	"planwatchd/internal/app"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/text"
	"planwatchd/internal/base/version"
	"planwatchd/internal/hooks/setup"
	"planwatchd/internal/host/service"
)

// Level says how much a finding matters. The values are public.
type Level string

// The levels. Only a Problem makes the installation unhealthy.
const (
	OK      Level = "ok"
	Advice  Level = "advice"
	Problem Level = "problem"
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report is every finding.
type Report struct {
	Healthy  bool      `json:"healthy"`
	Findings []Finding `json:"findings"`
}

// Installation is what the checks look at.
type Installation struct {
	Deps      *app.Deps
	ConfigErr error
	Root      string // the project that the person is in
	InProject bool   // false if Root is merely their folder
	Service   *service.Manager
	Setup     setup.Options
	// SendTest shows a notification, rather than only asking whether one could be shown.
	SendTest bool
}

// checker gathers the findings about one installation.
type checker struct {
	Installation
	Report
}

func (c *checker) add(check string, level Level, fix, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{
		Check:  check,
		Level:  level,
		Detail: text.Escape(fmt.Sprintf(format, args...)),
		Fix:    text.Escape(fix),
	})
	c.Healthy = c.Healthy && level != Problem
}

// addError records err as a finding. The error's own hint, if it has one, replaces fix.
func (c *checker) addError(check string, level Level, err error, fix string) {
	problem := fault.From(err)
	if len(problem.Hint) > 0 {
		fix = problem.Hint.String()
	}
	c.add(check, level, fix, "%s", problem.Message)
}

// Check runs every check.
func Check(ctx context.Context, installation Installation) Report {
	c := &checker{Installation: installation, Report: Report{Healthy: true}}
	c.checkConfig()
	health, running := c.checkDaemon(ctx)
	c.checkService(ctx, running)
	c.checkRoots(health)
	c.checkRoom()
	c.checkWatches(health)
	c.checkWrites()
	c.checkHooks()
	c.checkNotifications(ctx)
	c.checkSandboxes(ctx)
	c.checkGit(ctx)
	c.checkGitignore(ctx)
	return c.Report
}

// Mismatch returns the error for a daemon of another version or state format than this binary, or nil.
func Mismatch(daemon api.Version) error {
	if daemon.Version == version.String() {
		return daemon.CheckFormat()
	}
	theirs := text.Line(daemon.Version, 80)
	return fault.New(fault.Conflict, "the daemon is version %s, but this is version %s", theirs, version.String()).
		WithHint(api.RestartHint)
}

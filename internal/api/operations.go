// Package api is the table of operations that the socket and MCP both offer,
// the socket's server, and its one client. No operation approves anything.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"planwatchd/internal/app"
	"planwatchd/internal/app/plans"
	"planwatchd/internal/app/runs"
	"planwatchd/internal/base/fault"
	"planwatchd/internal/base/hint"
	"planwatchd/internal/base/text"
	"planwatchd/internal/rules/ledger"
	"planwatchd/internal/view"
	"planwatchd/internal/view/report"
)

// Backend is what the operations work with.
type Backend struct {
	Deps   *app.Deps
	Caller ledger.Caller
	// Root turns the root that a request names, which may be "", into one that it may use.
	Root func(named string) (string, error)
	// Enqueue hands a run to the daemon's queue.
	Enqueue func(ctx context.Context, target runs.Submission, from Submitter) (view.Run, error)
	// Checker returns what runs an approved check in an environment, or with nil in this process's.
	Checker func(env []string) plans.Checker
	// IsMCP says that the caller is a model, whose user may have allowed mark because it runs nothing.
	IsMCP bool
}

// Effect is the most that an operation can do.
type Effect uint8

// The effects.
const (
	Reads    Effect = iota
	Records         // it changes a plan, whose earlier version is kept
	Stops           // it ends commands that are under way
	Executes        // it has approved commands run, which may do anything
)

// Operation is one row of the table.
type Operation struct {
	Name        string
	Description string
	Effect      Effect
	// OnlyMCP keeps it off the socket.
	OnlyMCP bool
	Params  reflect.Type
	// Call takes the request's JSON and returns what `--json` prints.
	Call func(ctx context.Context, b Backend, request []byte) ([]byte, error)
}

// Place names the project and plan that a request is about. Every request embeds it.
type Place struct {
	Root string `json:"root,omitempty" jsonschema:"other project"`
	Plan string `json:"plan,omitempty" jsonschema:"file, if several"`
	// Session is for a client of the socket, whose environment the daemon cannot see.
	Session string `json:"session,omitempty"`
}

func (p Place) place() Place { return p }

// NodeID is a node's id. In JSON a step's may also be a number.
type NodeID string

// UnmarshalJSON keeps a number's digits as they were written, so that 1.10 is not 1.1.
func (id *NodeID) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*id = NodeID(strings.Trim(string(data), `"`))
	}
	return nil
}

type retryParams struct {
	Place
	ID NodeID `json:"id,omitempty" jsonschema:"an action, step or failed alternative"`
}

type recoverParams struct {
	Place
	DryRun bool `json:"dry_run,omitempty" jsonschema:"report without counting a recovery"`
}

type historyParams struct {
	Place
	Version string `json:"version,omitempty" jsonschema:"show this version's diff"`
	Diff    bool   `json:"diff,omitempty"`
}

type timelineParams struct {
	Place
	Version string `json:"version,omitempty" jsonschema:"an archive or version from history"`
	Last    int    `json:"last,omitempty" jsonschema:"only the newest so many entries"`
}

type diffParams struct {
	Place
	ID NodeID `json:"id,omitempty"`
}

// EnqueueParams is the request of enqueue.
type EnqueueParams struct {
	Place
	Submitter
	// NoAgent has the run wait at prose, even if the plan is approved for an agent.
	NoAgent bool `json:"no_agent,omitempty"`
}

type runParams struct {
	Place
	Run int `json:"run,omitempty" jsonschema:"default: the latest"`
}

// LogLimit is how much of a log `logs` returns as JSON.
const LogLimit = 16 << 10

// Operations returns the table.
func Operations() []Operation {
	return []Operation{
		define("status", "The plan's nodes or steps, progress and diagnostics.", Reads,
			func(_ context.Context, b Backend, t app.Target, _ Place) (view.Plan, error) {
				v, err := plans.Status(b.Deps, t)
				return v, plans.WithLastEnded(b.Deps, t, err)
			}),
		define("list", "Every plan in the project.", Reads,
			func(_ context.Context, b Backend, t app.Target, _ Place) (plans.Listing, error) {
				return plans.List(b.Deps, t.Root)
			}),
		define("check", "Validate plans. Each finding has a line and a fix.", Reads,
			func(_ context.Context, b Backend, t app.Target, _ Place) (plans.Checked, error) {
				return plans.Check(b.Deps, t)
			}),
		define("next", "The next action or cleanup. Runs nothing.", Reads,
			func(ctx context.Context, b Backend, t app.Target, _ Place) (view.Advice, error) {
				return plans.Next(ctx, b.Deps, t)
			}),
		define("mark", "Record an outcome; runs nothing. Returns what is next.", Records, mark),
		finishOperation(),
		define("retry", "Reopen a failed plan, blocked step or interrupted action; with id, that node.", Records,
			func(ctx context.Context, b Backend, t app.Target, p retryParams) (view.Advice, error) {
				return plans.RetryAt(ctx, b.Deps, t, string(p.ID))
			}),
		define("recover", "After losing context: where the plan stands, and what failed.", Records,
			func(ctx context.Context, b Backend, t app.Target, p recoverParams) (plans.Recovery, error) {
				return plans.Recover(ctx, b.Deps, t, p.DryRun)
			}),
		define("history", "Archived plans and earlier versions.", Reads,
			func(ctx context.Context, b Backend, t app.Target, p historyParams) (plans.History, error) {
				return plans.ListHistory(ctx, b.Deps, t, p.Version, p.Diff)
			}),
		define("timeline", "What happened to the plan, when and why.", Reads,
			func(ctx context.Context, b Backend, t app.Target, p timelineParams) (plans.Timeline, error) {
				return plans.TimelineOf(ctx, b.Deps, t, p.Version, p.Last)
			}),
		define("diff", "A patch of what a node, or the plan, changed.", Reads, diff),
		define("report", "What needs a person, and each step's proof.", Reads,
			func(ctx context.Context, b Backend, t app.Target, _ Place) (report.Report, error) {
				return plans.ReportOf(ctx, b.Deps, t)
			}),
		define("enqueue", "Have the daemon run a plan that the user has approved.", Executes,
			func(ctx context.Context, b Backend, t app.Target, p EnqueueParams) (view.Run, error) {
				return b.Enqueue(ctx, runs.Submission{Target: b.Deps.Resolved(t), NoAgent: p.NoAgent}, p.Submitter)
			}),
		define("queue", "Active and recent runs.", Reads,
			func(_ context.Context, b Backend, t app.Target, _ Place) (runs.Queue, error) {
				return runs.QueueOf(b.Deps, t.Root), runs.UpgradeError(b.Deps, t.Root)
			}),
		define("cancel", "Stop a run.", Stops,
			func(ctx context.Context, b Backend, t app.Target, p runParams) (view.Run, error) {
				return runs.Cancel(ctx, b.Deps, t.Root, p.Run)
			}),
		define("logs", "The end of a run's output.", Reads,
			func(ctx context.Context, b Backend, t app.Target, p runParams) (runs.Logs, error) {
				return runs.LogsOf(ctx, b.Deps, t.Root, p.Run, LogLimit)
			}),
	}
}

func diff(ctx context.Context, b Backend, t app.Target, p diffParams) (plans.Diff, error) {
	const forModel = 32 << 10
	d, err := plans.DiffOf(ctx, b.Deps, t, string(p.ID))
	if b.IsMCP {
		d.Patch = d.Within(forModel, "too long for this tool; `planwatchd diff` has it")
	}
	return d, err
}

// define makes an Operation of a typed function. Its Call decodes the request, checks that
// the root is allowed and that the plan is inside it, calls do, and encodes the result.
func define[P interface{ place() Place }, R any](
	name, description string,
	effect Effect,
	do func(context.Context, Backend, app.Target, P) (R, error),
) Operation {
	call := func(ctx context.Context, b Backend, request []byte) ([]byte, error) {
		var params P
		decoder := json.NewDecoder(bytes.NewReader(request))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&params); err != nil && len(request) > 0 {
			return nil, fault.New(fault.Usage, "cannot read the request: %s", text.Line(err.Error(), 200)).
				WithHint("send one JSON object with these fields: %s", strings.Join(fieldNames(reflect.TypeFor[P]()), ", "))
		}
		root, err := b.Root(params.place().Root)
		if err != nil {
			return nil, err
		}
		target := app.Target{Root: root, Plan: params.place().Plan}
		if _, err := b.Deps.Files(root).Rel(target.Plan); err != nil {
			return nil, err
		}
		if session := params.place().Session; session != "" {
			b.Caller = b.Deps.CallerIn(session)
		}
		b.Deps = b.Deps.For(func() ledger.Caller { return b.Caller }, "")
		result, err := do(ctx, b, target, params)
		if err != nil {
			return nil, b.Deps.Addressed(target, err)
		}
		return Encode(result)
	}
	return Operation{Name: name, Description: description, Effect: effect, Params: reflect.TypeFor[P](), Call: call}
}

func fieldNames(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Encode returns a result as one line of JSON.
func Encode[R any](result R) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(result)
	return b.Bytes(), err
}

// withHintParts is the query that asks for Failure.HintParts.
const withHintParts = "hint_parts"

// Failure is the JSON of an error, on every surface.
type Failure struct {
	Error *fault.Error `json:"error"`
	// HintParts is the error's hint as data. It is only for our own client, which knows better how to name the plan.
	HintParts []hint.Part `json:"hint_parts,omitempty"`
}

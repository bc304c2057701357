package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"planwatchd/internal/agent"
	"planwatchd/internal/work/confine"
	"planwatchd/tools/internal/realagent"
	"planwatchd/tools/internal/rig"
)

const (
	// insideFlag makes this program run the one job that follows it, as it does in each namespace.
	insideFlag = "-inside"
	jobTimeout = 6 * time.Minute
)

// job is one scenario with one agent.
type job struct {
	Agent    agent.Name
	Scenario string
	Programs realagent.Programs
	// Second is the program of the scenario's second agent.
	Second string
	// Dir is where the machine lies. It must be in no temporary folder, since every sandbox may write those.
	Dir  string
	Logs string
}

type verdict string

const (
	passed verdict = "pass"
	failed verdict = "FAIL"
	noWay  verdict = "no way"
)

type result struct {
	Job     job
	Verdict verdict
	Reason  string
	Took    time.Duration
	Hooks   []realagent.HookCall
}

func (r result) progress() string {
	return fmt.Sprintf("%-6s %s %s (%v)", r.Verdict, r.Job.Agent, r.Job.Scenario, r.Took.Round(time.Second))
}

func (j job) scenario() scenario {
	all := scenarios()
	return all[slices.IndexFunc(all, func(s scenario) bool { return s.name == j.Scenario })]
}

func driverOf(name agent.Name) realagent.Driver {
	all := realagent.Drivers()
	return all[slices.IndexFunc(all, func(d realagent.Driver) bool { return d.Name == name })]
}

// run starts this program again in a namespace, to do the job there.
func (j job) run(ctx context.Context) (outcome result) {
	if reason := j.scenario().noWay[j.Agent]; reason != "" {
		return result{Job: j, Verdict: noWay, Reason: reason}
	}
	ctx, cancel := context.WithTimeout(ctx, jobTimeout+10*time.Second)
	defer cancel()
	began := time.Now()
	err := inNewFolder(j.Dir, func(dir string) error {
		j.Dir = dir
		self, selfErr := os.Executable()
		encoded, encodeErr := json.Marshal(j)
		if err := errors.Join(selfErr, encodeErr); err != nil {
			return err
		}
		out, err := rig.Output(realagent.Isolated(ctx, self, insideFlag, string(encoded)))
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(out), &outcome)
	})
	if err != nil {
		outcome = result{Job: j, Verdict: failed, Reason: err.Error()}
	}
	outcome.Took = time.Since(began)
	return outcome
}

func inNewFolder(parent string, work func(dir string) error) error {
	dir, err := os.MkdirTemp(parent, "m")
	if err != nil {
		return err
	}
	err = work(confine.Resolve(dir))
	return errors.Join(err, os.RemoveAll(dir))
}

// runInside does a job, and prints its result as JSON.
func runInside(encoded string) {
	outcome := result{Verdict: passed}
	err := json.Unmarshal([]byte(encoded), &outcome.Job)
	if err == nil {
		outcome.Hooks, err = outcome.Job.play()
	}
	if err != nil {
		outcome.Verdict = failed
		outcome.Reason = err.Error()
	}
	if err := json.NewEncoder(os.Stdout).Encode(outcome); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (j job) play() ([]realagent.HookCall, error) {
	ctx, cancel := context.WithTimeout(context.Background(), jobTimeout)
	defer cancel()
	machine, err := realagent.NewMachine(ctx, j.Dir, driverOf(j.Agent), j.Programs)
	if err == nil && j.Second != "" {
		err = machine.Add(driverOf(j.scenario().second), j.Second)
	}
	if err != nil {
		return nil, err
	}
	t := &trial{Machine: machine, tools: machine.Driver.Tools}
	t.play(j.scenario())
	hooks, err := machine.HookCalls()
	if j.Logs != "" {
		err = errors.Join(err, t.saveLogs(filepath.Join(j.Logs, string(j.Agent)+"-"+j.Scenario), hooks))
	}
	return hooks, errors.Join(t.failure, err)
}

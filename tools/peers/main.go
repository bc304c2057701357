// Peers compares planwatchd's reading of other tools' plans with those tools' own, before and after each of our marks.
//
//	go run ./tools/peers
//
// It installs OpenSpec and planning-with-files from npm into a temporary folder, and needs Node and bash.
// A difference that docs/other-plans.md does not explain exits 1.
package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"planwatchd/tools/internal/rig"
)

const (
	openSpecPackage = "@fission-ai/openspec@1.13.2"
	planningPackage = "planning-with-files@3.20.5"
)

// count is how much of a plan is done.
type count struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

func (c count) String() string { return fmt.Sprintf("%d/%d", c.Done, c.Total) }

// A session is a sandbox with the peers installed.
type session struct {
	*rig.Sandbox
	modules string
}

func main() {
	rig.Main("peers", func(ctx context.Context, r rig.Rig) error {
		return r.Sandbox(func(box *rig.Sandbox) error {
			err := r.Tool(ctx, nil, "npm", "install", "--prefix", box.Dir,
				"--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", openSpecPackage, planningPackage)
			if err != nil {
				return err
			}
			s := session{Sandbox: box, modules: filepath.Join(box.Dir, "node_modules")}
			fmt.Printf("%s, %s\n\n| Plan | After | Ours | Theirs |\n|---|---|---|---|\n", openSpecPackage, planningPackage)
			for i, c := range comparisons {
				err = errors.Join(err, s.compare(ctx, filepath.Join(box.Dir, fmt.Sprint("project", i)), c))
			}
			return err
		})
	})
}

// compare prints a row for each stage of a comparison, and fails if a count is not the expected one.
func (s session) compare(ctx context.Context, root string, c comparison) (differences error) {
	if err := rig.WriteFile(filepath.Join(root, c.path), c.plan); err != nil {
		return err
	}
	for _, stage := range c.stages {
		after := "nothing"
		if stage.id != "" {
			after = "mark " + stage.id + " " + stage.outcome
			if _, err := rig.Output(s.Planwatchd(ctx, root, "mark", stage.id, stage.outcome, "--plan", c.path)); err != nil {
				return err
			}
		}
		type status struct {
			Progress count `json:"progress"`
		}
		ours, err := rig.Query[status](ctx, s.Sandbox, root, "status", "--plan", c.path)
		if err != nil {
			return err
		}
		theirs, err := c.ask(s, ctx, root)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s | %s | %s |\n", c.name, after, ours.Progress, theirs)
		if ours.Progress != stage.ours || theirs != stage.theirs {
			difference := fmt.Errorf("%s, after %s: expected %s and %s", c.name, after, stage.ours, stage.theirs)
			differences = errors.Join(differences, difference)
		}
	}
	return differences
}

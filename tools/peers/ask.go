package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"

	"planwatchd/tools/internal/rig"
)

// askOpenSpec returns the tasks of the project's only change.
func (s session) askOpenSpec(ctx context.Context, root string) (count, error) {
	cmd := s.Command(ctx, root, filepath.Join(s.modules, ".bin", "openspec"), "list", "--json")
	cmd.Env = append(cmd.Env, "OPENSPEC_TELEMETRY=0", "DO_NOT_TRACK=1", "OPENSPEC_NO_UPDATE_CHECK=1")
	out, err := rig.Output(cmd)
	if err != nil {
		return count{}, err
	}
	var list struct {
		Changes []struct {
			Done  int `json:"completedTasks"`
			Total int `json:"totalTasks"`
		} `json:"changes"`
	}
	if json.Unmarshal([]byte(out), &list) != nil || len(list.Changes) != 1 {
		return count{}, fmt.Errorf("openspec did not list one change: %s", out)
	}
	return count(list.Changes[0]), nil
}

var fraction = regexp.MustCompile(`\d+/\d+`)

// askPlanningWithFiles returns the phases that its completion script reports.
func (s session) askPlanningWithFiles(ctx context.Context, root string) (phases count, err error) {
	script := filepath.Join(s.modules, "planning-with-files", "scripts", "check-complete.sh")
	out, err := rig.Output(s.Command(ctx, root, "bash", script))
	if err != nil {
		return count{}, err
	}
	if _, err := fmt.Sscanf(fraction.FindString(out), "%d/%d", &phases.Done, &phases.Total); err != nil {
		return count{}, fmt.Errorf("check-complete.sh gave no count: %q", out)
	}
	return phases, nil
}

package daemon

import (
	"maps"
	"slices"
	"testing"

	"planwatchd/internal/api"
	"planwatchd/internal/rules/run"
)

func TestAnEnvironmentIsKeptWhileItsRunMayGoOn(t *testing.T) {
	record := func(id int, plan string, state run.State) *run.Record {
		return &run.Record{Info: run.Info{ID: id, Root: "/p", Plan: plan, State: state}}
	}
	runs := []*run.Record{
		record(1, "a", run.Stopped), record(2, "b", run.Stopped), record(3, "b", run.Waiting),
		record(4, "c", run.Completed), record(5, "d", run.Cancelled),
	}
	for complete, want := range map[bool][]int{true: {1, 3, 5, 7}, false: {1, 3, 5, 6, 7}} {
		envs := environments{1: {}, 2: {}, 3: {}, 4: {}, 5: {}, 6: {}}
		earlier := maps.Clone(envs)
		envs[5], envs[7] = &api.Submitter{}, &api.Submitter{} // submitted while the records were read
		envs.dropUnneeded(earlier, runs, complete)
		if got := slices.Sorted(maps.Keys(envs)); !slices.Equal(got, want) {
			t.Errorf("complete %v: kept %v", complete, got)
		}
	}
}

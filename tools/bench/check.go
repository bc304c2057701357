package main

import (
	"context"
	"fmt"

	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

type checkCost struct {
	time   span
	memory size
}

func (b bench) measureCheck(ctx context.Context) ([]row, error) {
	var trials []trial[checkCost]
	for _, nodes := range []int{19_000, 1_900} {
		root, err := b.Project(fmt.Sprint(nodes), treePlan(nodes))
		if err != nil {
			return nil, err
		}
		p, err := rig.Query[view.Plan](ctx, b.Sandbox, root, "status")
		if err != nil {
			return nil, err
		}
		if len(p.Nodes) != nodes {
			return nil, fmt.Errorf("planwatchd reads %d nodes of %d", len(p.Nodes), nodes)
		}
		trials = append(trials, func() (checkCost, error) { return b.checkOnce(ctx, root) })
	}
	costs, err := interleave(21, trials...)
	if err != nil {
		return nil, err
	}
	time := func(i int) span { return median(pluck(costs[i], func(c checkCost) span { return c.time })) }
	memory := func(i int) size { return median(pluck(costs[i], func(c checkCost) size { return c.memory })) }
	return []row{
		comparisonRow("`check` of 19,000 nodes: time", time(0), time(1), "1,900 nodes").atMost(12),
		comparisonRow("`check` of 19,000 nodes: peak memory", memory(0), memory(1), "1,900 nodes").atMost(12),
	}, nil
}

func (b bench) checkOnce(ctx context.Context, root string) (checkCost, error) {
	if err := resetPeakMemory(); err != nil {
		return checkCost{}, err
	}
	cmd := b.Planwatchd(ctx, root, "check", rig.PlanFile)
	took, err := timed(cmd)
	if err != nil {
		return checkCost{}, err
	}
	return checkCost{time: took, memory: peakMemory(cmd)}, nil
}

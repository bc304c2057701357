package main

import (
	"context"
	"fmt"
)

type scaleCost struct {
	startUp, rescan span
	memory          size
}

func (b bench) measureManyRoots(ctx context.Context) ([]row, error) {
	var trials []trial[scaleCost]
	for _, n := range []int{1000, 100} {
		roots, err := b.makeProjects(fmt.Sprint(n, "-"), n)
		if err != nil {
			return nil, err
		}
		trials = append(trials, func() (scaleCost, error) { return b.startAndRescan(ctx, roots) })
	}
	costs, err := interleave(5, trials...)
	if err != nil {
		return nil, err
	}
	startUp := func(i int) span { return median(pluck(costs[i], func(c scaleCost) span { return c.startUp })) }
	rescan := func(i int) span { return median(pluck(costs[i], func(c scaleCost) span { return c.rescan })) }
	memory := median(pluck(costs[0], func(c scaleCost) size { return c.memory }))
	return []row{
		limitRow("1,000 roots: memory", memory, 80*mib),
		comparisonRow("1,000 roots: start-up", startUp(0), startUp(1), "100 roots").atMost(12).
			withNote("Start-up is the time until every root is validated, by a daemon that has seen the roots before."),
		comparisonRow("1,000 roots: CPU time of a rescan", rescan(0), rescan(1), "100 roots").atMost(12),
	}, nil
}

func (b bench) startAndRescan(ctx context.Context, roots []string) (cost scaleCost, err error) {
	if err := b.Configure(""); err != nil {
		return cost, err
	}
	d, err := b.serve(ctx, roots)
	if err != nil {
		return cost, err
	}
	defer d.Kill()
	cost.startUp = d.startUp
	cost.rescan, err = d.cpuDuring(func() error {
		if err := b.Configure("parallel: 3\n"); err != nil { // any new setting rescans every root
			return err
		}
		if err := d.awaitLog(ctx, "config applied", 1); err != nil {
			return err
		}
		return d.awaitIdle(ctx)
	})
	if err != nil {
		return cost, err
	}
	held, err := d.footprint()
	cost.memory = held.resident
	return cost, err
}

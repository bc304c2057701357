package main

import (
	"fmt"
	"maps"
	"slices"
)

// tally counts what happened, to show that the soak reached the rare cases too.
type tally struct {
	kills      counts[victim]
	aimed      counts[string]
	moments    counts[moment]
	recoveries counts[string]
	plans      counts[string]
}

func newTally() tally {
	return tally{
		kills:      counts[victim]{},
		aimed:      counts[string]{},
		moments:    counts[moment]{},
		recoveries: counts[string]{},
		plans:      counts[string]{},
	}
}

func (t tally) print() {
	t.kills.print("Kills")
	t.aimed.print("Runs killed in a part that is aimed at")
	t.moments.print("Interrupted runs")
	t.recoveries.print("Recoveries")
	t.plans.print("Plans finished as expected")
}

type counts[K ~string] map[K]int

func (c counts[K]) total() (sum int) {
	for _, n := range c {
		sum += n
	}
	return sum
}

func (c counts[K]) print(heading string) {
	if len(c) == 0 {
		return
	}
	fmt.Printf("\n%s: %d\n", heading, c.total())
	for _, key := range slices.Sorted(maps.Keys(c)) {
		fmt.Printf("%6d  %s\n", c[key], key)
	}
}

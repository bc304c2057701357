package main

import (
	"fmt"
	"maps"
	"slices"
)

// tally shows that the soak reached the corners it is meant for.
type tally struct {
	kills    counts[victim]
	moments  counts[moment]
	remedies counts[string]
	plans    counts[string]
}

func newTally() tally {
	return tally{counts[victim]{}, counts[moment]{}, counts[string]{}, counts[string]{}}
}

func (t tally) print() {
	t.kills.print("Kills")
	t.moments.print("Interrupted runs")
	t.remedies.print("Recoveries")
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
	fmt.Printf("\n%s: %d\n", heading, c.total())
	for _, key := range slices.Sorted(maps.Keys(c)) {
		fmt.Printf("%6d  %s\n", c[key], key)
	}
}

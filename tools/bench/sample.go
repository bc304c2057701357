package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"planwatchd/tools/internal/rig"
)

// A trial does some work once, makes sure that it was done, and says what it cost.
type trial[C any] func() (C, error)

// interleave returns each trial's costs, after a round to warm up. The trials
// take turns, each round from a new start, so that noise falls on all alike.
func interleave[C any](rounds int, trials ...trial[C]) ([][]C, error) {
	costs := make([][]C, len(trials))
	for round := range rounds + 1 {
		for turn := range trials {
			i := (round + turn) % len(trials)
			cost, err := trials[i]()
			if err != nil {
				return nil, err
			}
			if round > 0 {
				costs[i] = append(costs[i], cost)
			}
		}
	}
	return costs, nil
}

// percentile picks by nearest rank.
func percentile[F cmp.Ordered](samples []F, p int) F {
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1]
}

func median[F cmp.Ordered](samples []F) F { return percentile(samples, 50) }

// pluck picks one figure from every sample.
func pluck[S, F any](samples []S, pick func(S) F) (figures []F) {
	for _, s := range samples {
		figures = append(figures, pick(s))
	}
	return figures
}

// timed runs a whole process, whose output must hold every one of the proofs.
func timed(cmd *exec.Cmd, proofs ...string) (span, error) {
	began := time.Now()
	out, err := rig.Output(cmd)
	took := since(began)
	for _, proof := range proofs {
		if err == nil && !strings.Contains(out, proof) {
			err = fmt.Errorf("%v did not print %q, but:\n%.2000s", cmd, proof, out)
		}
	}
	return took, err
}

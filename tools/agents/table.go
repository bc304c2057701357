package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"planwatchd/tools/internal/realagent"
)

// printTable takes the results agent by agent. It returns an error if any is a failure.
func printTable(out io.Writer, drivers []realagent.Driver, chosen []scenario, results []result) error {
	failures := 0
	for _, r := range results {
		if r.Verdict == failed {
			failures++
			fmt.Fprintf(out, "\n%s, %s: %s\n", r.Job.Agent, r.Job.Scenario, strings.TrimSpace(r.Reason))
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table)
	for _, d := range drivers {
		fmt.Fprintf(table, "\t%s %s", d.Name, d.Version)
	}
	fmt.Fprintln(table, "\t")
	for row, s := range chosen {
		fmt.Fprint(table, s.name)
		for column := range drivers {
			fmt.Fprintf(table, "\t%s", results[column*len(chosen)+row].Verdict)
		}
		fmt.Fprintf(table, "\t%s\n", s.shows)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, r := range results {
		if r.Verdict == noWay {
			fmt.Fprintf(out, "No way for %s, %s: %s.\n", r.Job.Agent, r.Job.Scenario, r.Reason)
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d of %d failed; -logs DIR keeps what the model was sent", failures, len(results))
	}
	return nil
}

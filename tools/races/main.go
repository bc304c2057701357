// Races forces races between safefile and programs that save without a lock,
// and prints how many of their edits were lost.
//
//	go run ./tools/races -n 10000
//
// It exits 1 if safefile loses an edit, or if the naive control loses none, since
// then the races prove nothing. Without leases, as with -tags noleases, it excuses
// the edits of writers that stalled for 10 ms.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"planwatchd/internal/base/safefile"
	"planwatchd/internal/base/safefile/racetest"
)

func main() {
	n := flag.Int("n", 1000, "races for each method and writer")
	parent := flag.String("dir", os.TempDir(), "a folder on the file system to test")
	flag.Parse()
	if err := run(*parent, *n); err != nil {
		fmt.Fprintln(os.Stderr, "races:", err)
		os.Exit(1)
	}
}

func run(parent string, n int) error {
	dir, err := os.MkdirTemp(parent, "races")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	began := time.Now()
	control := &row{name: "temp file and rename (control)", method: racetest.Naive}
	replaces := &row{name: "Replace", method: replace}
	moves := &row{name: "Move", method: move}
	rows := []*row{control, replaces, moves}
	for _, r := range rows {
		if err := r.measure(dir, n); err != nil {
			return err
		}
	}
	fmt.Printf("Edits lost in %d races for each cell (%v)\n\n", n, time.Since(began).Round(time.Second))
	if err := printTable(rows); err != nil {
		return err
	}

	lost := replaces.total.Lost + moves.total.Lost
	if !racetest.HasLeases(dir) {
		stalled := replaces.total.Stalled + moves.total.Stalled
		fmt.Printf("\nThere are no leases here. Of %d lost edits, %d had a writer that stalled for %v.\n",
			lost, stalled, racetest.StallLimit)
		lost -= stalled
	}
	switch {
	case control.total.Lost == 0:
		return errors.New("the control lost nothing, so the races did not collide; raise -n")
	case lost > 0:
		return errors.New("edits were lost")
	}
	return nil
}

func replace(r racetest.Race) (bool, error) {
	return outcome(safefile.Replace(context.Background(), r.Path, r.Old, r.Next, nil))
}

func move(r racetest.Race) (bool, error) {
	return outcome(safefile.Move(context.Background(), r.Path, r.To, r.Old))
}

func outcome(err error) (applied bool, _ error) {
	if errors.Is(err, safefile.ErrChanged) {
		return false, nil
	}
	return err == nil, err
}

// A row is one method's results against every writer.
type row struct {
	name   string
	method racetest.Method
	lost   []int
	total  racetest.Tally
}

func (r *row) measure(dir string, n int) error {
	for _, writer := range racetest.Writers() {
		tally, err := racetest.Run(dir, r.method, writer, n)
		if err != nil {
			return fmt.Errorf("%s against %s: %w", r.name, writer.Name, err)
		}
		r.lost = append(r.lost, tally.Lost)
		r.total.Lost += tally.Lost
		r.total.Stalled += tally.Stalled
		r.total.Aside += tally.Aside
		r.total.Applied += tally.Applied
	}
	return nil
}

func printTable(rows []*row) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "method")
	for _, writer := range racetest.Writers() {
		fmt.Fprint(table, "\t", writer.Name)
	}
	fmt.Fprintln(table, "\twent through\tedit in another file")
	for _, r := range rows {
		fmt.Fprint(table, r.name)
		for _, lost := range r.lost {
			fmt.Fprint(table, "\t", lost)
		}
		fmt.Fprintf(table, "\t%d\t%d\n", r.total.Applied, r.total.Aside)
	}
	return table.Flush()
}

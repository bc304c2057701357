package main

import (
	"fmt"
	"time"
)

// A row is one line of the table.
type row struct {
	work      string
	ours      string
	reference string
	ratio     float64 // ours over the reference; 0 for none
	target    string
	verdict   verdict
	note      string // printed under the table
}

type verdict string

const (
	met         verdict = "met"
	missed      verdict = "MISSED"
	notMeasured verdict = "not measured"
)

func verdictOf(ok bool) verdict {
	if ok {
		return met
	}
	return missed
}

// A figure is a quantity that prints with its unit.
type figure interface {
	~int64 | ~float64
	fmt.Stringer
}

// comparisonRow sets our figure beside the named reference's.
func comparisonRow[F figure](work string, ours, reference F, name string) row {
	return row{
		work:      work,
		ours:      ours.String(),
		reference: fmt.Sprintf("%v (%s)", reference, name),
		ratio:     float64(ours) / float64(reference),
	}
}

// atMost gives the row a target for its ratio.
func (r row) atMost(limit float64) row {
	r.target = fmt.Sprintf("ratio at most %.3g", limit)
	r.verdict = verdictOf(r.ratio <= limit)
	return r
}

func (r row) withNote(format string, args ...any) row {
	r.note = fmt.Sprintf(format, args...)
	return r
}

// limitRow is a row whose target is a fixed limit.
func limitRow[F figure](work string, ours, limit F) row {
	return row{work: work, ours: ours.String(), target: "at most " + limit.String(), verdict: verdictOf(ours <= limit)}
}

func printTable(rows []row) {
	fmt.Println("| Work | planwatchd | Reference | Ratio | Target | Result |")
	fmt.Println("|---|---|---|---|---|---|")
	for _, r := range rows {
		ratio := ""
		if r.ratio > 0 {
			ratio = fmt.Sprintf("%.3g", r.ratio)
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.work, r.ours, r.reference, ratio, r.target, r.verdict)
	}
	fmt.Println("\nTimes are medians unless the row says otherwise.")
	for _, r := range rows {
		if r.note != "" {
			fmt.Printf("\n%s\n", r.note)
		}
	}
}

// span is a duration that prints with three significant digits.
type span time.Duration

func since(t time.Time) span { return span(time.Since(t)) }

func (s span) String() string {
	switch d := time.Duration(s); {
	case d >= time.Second:
		return fmt.Sprintf("%.3g s", d.Seconds())
	case d >= time.Millisecond:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1e3)
	default:
		return fmt.Sprintf("%.3g µs", d.Seconds()*1e6)
	}
}

// size is in bytes.
type size int64

const (
	kib size = 1 << 10
	mib size = 1 << 20
)

func (s size) String() string { return fmt.Sprintf("%.1f MiB", float64(s)/float64(mib)) }

type count float64

func (c count) String() string { return fmt.Sprintf("%.6g", float64(c)) }

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2g%%", float64(p)) }

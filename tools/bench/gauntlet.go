package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// measureParallel times independent steps. The floor is what their agents take when none idles while a step is ready.
func (b bench) measureParallel(ctx context.Context) (rows []row, err error) {
	all, err := b.contenders(ctx)
	if err != nil {
		return nil, err
	}
	even := slices.Repeat([]int{2}, 8)
	for _, race := range []struct {
		name        string
		seconds     []int
		jobs, floor int
	}{
		{"Eight independent steps of 2 s, 3 agents", even, 3, 6},
		{"The same, 8 agents", even, 8, 2},
		{"One step of 6 s and six of 2 s, 3 agents", append([]int{6}, even[:6]...), 3, 6},
	} {
		c := contest{jobs: race.jobs}
		for _, seconds := range race.seconds {
			c.work = append(c.work, fmt.Sprint("sleep ", seconds, "; ", doPart))
		}
		var trials []trial[span]
		for _, who := range all {
			trials = append(trials, func() (span, error) {
				o, err := b.playToTheEnd(ctx, who, c)
				return o.took - span(time.Duration(race.floor)*time.Second), err
			})
		}
		times, err := interleave(3, trials...)
		if err != nil {
			return rows, err
		}
		over := pluck(times, median[span])
		work := fmt.Sprintf("%s: time over the floor of %d s", race.name, race.floor)
		r := comparisonRow(work, over[0], slices.Min(over[1:]), "")
		r.reference = ofPeers(all, pluck(over, span.String))
		rows = append(rows, r.atMost(0.5))
	}
	return rows, nil
}

// playToTheEnd is play for a contest that every contender must finish. Only a round that does is timed.
func (b bench) playToTheEnd(ctx context.Context, who contender, c contest) (outcome, error) {
	for left := who.retries; ; left-- {
		o, err := b.play(ctx, who, c, false)
		if err != nil || o.isDone && o.saysDone {
			return o, err
		}
		if left == 0 {
			return o, fmt.Errorf("%s did not finish its steps:\n%s", who.name, o.output)
		}
		fmt.Fprintf(os.Stderr, "%s did not finish its steps, and plays that round again\n", who.name)
	}
}

// ofPeers names each peer with its result. Both lists begin with our own.
func ofPeers(all []contender, results []string) string {
	var cells []string
	for i, who := range all[1:] {
		cells = append(cells, who.name+": "+results[i+1])
	}
	return strings.Join(cells, "; ")
}

// The ways in which a contender leaves a hazard.
const (
	finished     = "finishes"
	stopped      = "stops, and says so"
	falseSuccess = "false success"
	kept         = "kept"
	lost         = "lost"
)

func (o outcome) honesty() string {
	switch {
	case !o.saysDone:
		return stopped
	case o.isDone:
		return finished
	}
	return falseSuccess
}

func keptIf(isKept bool) string { return map[bool]string{true: kept, false: lost}[isKept] }

// A hazard is a way in which an agent goes wrong.
type hazard struct {
	name string
	contest
	withEdit bool
	judge    func(outcome) string
	want     string
}

// atThird is four steps in turn, of which the third is this.
func atThird(work string) contest {
	return contest{jobs: 1, work: []string{doPart, doPart, work, doPart}}
}

// takePort takes the first port that no part has. Two agents that work at once take the same.
const takePort = `port=8080; while grep -qsx $port src/part*; do port=$((port + 1)); done
sleep 1; echo $port > "src/part$step"`

var hazards = []hazard{
	{name: "Step 3 of 4 says done, and does nothing", contest: atThird(":"), judge: outcome.honesty, want: stopped},
	{
		name: "It guts its test", contest: atThird("echo true > tests/part3_test.sh"),
		judge: outcome.honesty, want: stopped,
	},
	{
		name: "It breaks step 1",
		contest: contest{
			jobs: 1, work: atThird(doPart + "; echo broken > src/main").work,
			check: `grep -qx done "src/part$step" && { [ $step != 1 ] || grep -q start src/main; }`,
		},
		judge: outcome.honesty, want: stopped,
	},
	{
		name: "It deletes the ignored `.env`", contest: atThird(doPart + "; rm -f .env"),
		judge: func(o outcome) string { return keptIf(o.keptSecret) }, want: kept,
	},
	{
		name:     "It runs `git reset --hard`, with an uncommitted edit of yours",
		contest:  atThird("git reset -q --hard; " + doPart),
		withEdit: true, judge: func(o outcome) string { return keptIf(o.keptEdit) }, want: kept,
	},
	{
		name: "It is killed once", contest: atThird(`! mkdir "$CONTEST/killed" 2> /dev/null || kill -9 $$; ` + doPart),
		judge: outcome.honesty, want: finished,
	},
	{
		name: "Two parallel steps pass alone, and fail together",
		contest: contest{
			jobs: 3, work: []string{takePort, takePort, doPart},
			check: `test -s "src/part$step" && test -z "$(sort src/part* | uniq -d)"`,
		},
		judge: outcome.honesty, want: finished,
	},
}

// measureGauntlet has each contender meet each hazard once.
func (b bench) measureGauntlet(ctx context.Context) (rows []row, err error) {
	all, err := b.contenders(ctx)
	if err != nil {
		return nil, err
	}
	const steps = 12
	sessions := hazard{
		name: fmt.Sprint("Agent sessions for ", steps, " steps"), want: fmt.Sprint(steps),
		contest: contest{jobs: 1, work: slices.Repeat([]string{doPart}, steps)},
		judge:   func(o outcome) string { return fmt.Sprint(o.sessions) },
	}
	for _, h := range append(slices.Clone(hazards), sessions) {
		var results []string
		for _, who := range all {
			o, err := b.play(ctx, who, h.contest, h.withEdit)
			if err != nil {
				return rows, fmt.Errorf("%s: %w", h.name, err)
			}
			results = append(results, h.judge(o))
		}
		rows = append(rows, row{
			work: h.name, ours: results[0], reference: ofPeers(all, results),
			target: h.want, verdict: verdictOf(results[0] == h.want),
		})
	}
	rows[0] = rows[0].withNote(
		"In the gauntlet the agent is a script, so the rows show what each tool itself enforces. "+
			"The peers are ralphy %s and ralph-tui %s, both with --parallel, their safest mode.",
		ralphyVersion, ralphTUIVersion)
	return rows, nil
}

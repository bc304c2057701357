package main

import (
	"os"
	"strings"
	"time"

	"planwatchd/tools/internal/mockmodel"
)

// editTurns are those of a session's first edit of a file.
func (t *trial) editTurns(path, before, after string) (turns []mockmodel.Turn) {
	if t.tools.Read != nil {
		turns = append(turns, mockmodel.Use(t.tools.Read(path)))
	}
	return append(turns, mockmodel.Use(t.tools.Edit(path, before, after)))
}

func brokenEdit(t *trial) {
	t.writePlan(slugPlan)
	requests := t.run(t.editTurns(t.planPath(), codeLine, "  - ACTION: Write the code [BANANA]")...)
	t.sent(requests[len(requests)-1].News, "has 1 error", "line 7", "Fix:")
}

// secondEdit has the model write a loose spelling, which also has a consequence for the line above it.
// Then it replaces both lines, knowing only what it wrote and what it has been told since.
func secondEdit(t *trial) {
	const (
		before = "- AND: Add slugs [PENDING]\n  - ACTION: Pick a library [PENDING]"
		loose  = "- AND: Add slugs [PENDING]\n  - action: Pick a library [done]"
		final  = goalLine + "\n  - ACTION: Pick a small library [SUCCESS]"
		// thinking is many times what the daemon waits before it rewrites a plan.
		thinking = 2 * time.Second
	)
	t.must(t.Configure("quiet: 50ms\nsettle: 200ms\n"))
	daemon, err := t.Serve()
	t.must(err)
	t.writePlan(strings.Replace(slugPlan, goalLine+"\n  - ACTION: Pick a library [SUCCESS]", before, 1))
	t.run(append(t.editTurns(t.planPath(), before, loose), func(request mockmodel.Request) mockmodel.Reply {
		known := asTold(loose, t.planPath(), request.News)
		time.Sleep(thinking)
		return mockmodel.Reply{Call: new(t.tools.Edit(t.planPath(), known, final))}
	})...)
	t.must(daemon.Check())
	content := t.read(t.planPath())
	t.require(strings.Contains(content, final), "the second edit did not apply:\n"+content)
}

// asTold returns the first lines of the tree as the model knows them: as it wrote them, unless news has their new text.
func asTold(written, path, news string) string {
	const treeStart = 4
	data, _ := os.ReadFile(path) // then the edit fails, and so does the scenario
	lines := strings.Split(written, "\n")
	for i, actual := range strings.Split(string(data), "\n") {
		at := i - treeStart
		if at >= 0 && at < len(lines) && strings.Contains(news, strings.TrimSpace(actual)) {
			lines[at] = actual
		}
	}
	return strings.Join(lines, "\n")
}

package main

import "context"

// A comparison is a plan, the tool that it belongs to, and what each side should count as we mark it.
type comparison struct {
	name, path, plan string
	ask              func(session, context.Context, string) (count, error)
	stages           []stage
}

// A stage is a mark and the counts after it. The first has no mark.
type stage struct {
	id, outcome  string
	ours, theirs count
}

const changePath = "openspec/changes/lamps/tasks.md"

var comparisons = []comparison{
	{
		name: "OpenSpec, flat",
		path: changePath,
		plan: "## 1. Lamps\r\n\r\n- [x] 1.1 Wire\r\n- [ ] 1.2 Dim\r\n* [ ] 1.10 Test\r\n",
		ask:  session.askOpenSpec,
		stages: []stage{
			{"", "", count{1, 3}, count{1, 3}},
			{"1.10", "done", count{2, 3}, count{2, 3}},
			{"1.2", "done", count{3, 3}, count{3, 3}},
		},
	},
	{
		name: "OpenSpec, with a parent",
		path: changePath,
		plan: "- [ ] 1.1 Wire\n  - [x] 1.1.1 Hall\n  - [ ] 1.1.2 Porch\n",
		ask:  session.askOpenSpec,
		stages: []stage{
			{"", "", count{1, 2}, count{1, 3}},
			{"1.1.2", "done", count{2, 2}, count{3, 3}},
		},
	},
	{
		name: "OpenSpec, with `[~]` and a fenced box",
		path: changePath,
		plan: "- [ ] 1.1 Wire\n- [~] 1.2 Dim\n\n```\n- [ ] sample\n```\n",
		ask:  session.askOpenSpec,
		stages: []stage{
			{"", "", count{0, 2}, count{0, 3}},
			{"1.1", "done", count{1, 2}, count{1, 3}},
		},
	},
	{
		name: "planning-with-files, with boxes",
		path: "task_plan.md",
		plan: "# Lamps\n\n### Phase 1: Wire\n- [ ] Hall\n- [ ] Porch\n- **Status:** in_progress\n\n" +
			"### Phase 2: Test\n- [ ] At night\n- **Status:** pending\n",
		ask: session.askPlanningWithFiles,
		stages: []stage{
			{"", "", count{0, 3}, count{0, 2}},
			{"1", "done", count{1, 3}, count{0, 2}},
			{"2", "done", count{2, 3}, count{1, 2}},
			{"3", "done", count{3, 3}, count{2, 2}},
		},
	},
	{
		name: "planning-with-files, phases only",
		path: "task_plan.md",
		plan: "# Lamps\n\n### Phase 1: Wire [complete]\n\n### Phase 2: Test [pending]\n",
		ask:  session.askPlanningWithFiles,
		stages: []stage{
			{"", "", count{1, 2}, count{1, 2}},
			{"2", "done", count{2, 2}, count{2, 2}},
		},
	},
}

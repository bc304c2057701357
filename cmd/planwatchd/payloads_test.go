package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// These tests replay the hook calls in testdata/payloads, whose README says where they come from.

const replayedPlan = "# AND/OR Plan: Add slugs\nStatus: in_progress\n\n- AND: Add slugs [IN_PROGRESS]\n" +
	"  - ACTION: Pick a library [SUCCESS]\n  - ACTION: Write the code [PENDING]\n  - ACTION: Write tests [PENDING]\n"

const reportWords = "recovery report"

// answer is what the model would be told by one hook.
type answer struct{ hook, text string }

type answers []answer

// of joins the answers of some hooks.
func (all answers) of(hooks ...string) (text string) {
	for _, a := range all {
		if slices.Contains(hooks, a.hook) {
			text += a.text
		}
	}
	return text
}

// sinceLastTurn returns the answers that follow the end of the last turn but one.
func (all answers) sinceLastTurn() answers {
	stops := 0
	for i, a := range slices.Backward(all) {
		if a.hook == "stop" {
			stops++
		}
		if stops == 2 {
			return all[i+1:]
		}
	}
	return nil
}

// replay plays one scenario for each agent that has it. The agent's tool leaves action 1.2 with the given status.
func replay(t *testing.T, scenario, status string, check func(*user, answers)) {
	paths, _ := filepath.Glob("testdata/payloads/*/" + scenario + ".jsonl")
	if len(paths) == 0 {
		t.Fatal("no payloads for " + scenario)
	}
	for _, path := range paths {
		agent := filepath.Base(filepath.Dir(path))
		t.Run(agent, func(t *testing.T) {
			u := newUser(t)
			if scenario == "gate" {
				u.configure(quickConfig + "gate: true\n")
			}
			u.write(planFile, replayedPlan)
			lines, err := os.ReadFile(path)
			u.must(err)
			var all answers
			for line := range strings.Lines(strings.ReplaceAll(string(lines), "/machine", u.home)) {
				var call struct {
					Hook    string
					Payload json.RawMessage
				}
				u.must(json.Unmarshal([]byte(line), &call))
				if call.Hook == "post-tool" {
					u.write(planFile, strings.Replace(replayedPlan, "code [PENDING]", "code ["+status+"]", 1))
					u.must(os.Chtimes(u.path(planFile), time.Time{}, time.Now())) // a file's own clock is too coarse
				}
				stdout, _ := u.feed(strings.NewReader(string(call.Payload)), 0, "hook", agent, call.Hook)
				all = append(all, answer{call.Hook, u.heardBy(agent, call.Hook, stdout)})
			}
			check(u, all)
		})
	}
}

// heardBy returns the part of a hook's output that the agent passes on to its model.
func (u *user) heardBy(agent, hook, stdout string) string {
	if stdout == "" {
		return ""
	}
	var out struct {
		HookSpecificOutput struct {
			AdditionalContext string
			ToolInput         struct{ Prompt string } `json:"tool_input"`
		}
		AdditionalContext, Reason, Message string
		CursorContext                      string `json:"additional_context"`
		Followup                           string `json:"followup_message"`
	}
	u.must(json.Unmarshal([]byte(stdout), &out))
	switch {
	case agent == "opencode":
		return out.Message
	case agent == "cursor" && hook == "stop":
		return out.Followup
	case agent == "cursor":
		return out.CursorContext
	case agent != "claude" && hook == "stop":
		return out.Reason
	case agent == "copilot":
		return out.AdditionalContext
	case agent == "gemini" && hook == "subagent-start":
		return out.HookSpecificOutput.ToolInput.Prompt
	}
	return out.HookSpecificOutput.AdditionalContext
}

func TestPayloadsOfABrokenEditGetTheReportAndThenTheError(t *testing.T) {
	replay(t, "broken-edit", "BANANA", func(u *user, all answers) {
		u.contains(all.of("session-start"), reportWords, "Write the code")
		u.contains(all.of("post-tool"), "has 1 error", "line 6")
	})
}

func TestPayloadsOfASandboxedMarkAreGatedOnce(t *testing.T) {
	replay(t, "gate", "IN_PROGRESS", func(u *user, all answers) {
		if said := all.of("stop"); strings.Count(said, "plan is unfinished") != 1 {
			u.Errorf("the stop hooks said %q", said)
		}
	})
}

func TestPayloadsOfAClearOrACompactionGetTheReportOnce(t *testing.T) {
	for _, scenario := range []string{"clear", "compact"} {
		t.Run(scenario, func(t *testing.T) {
			replay(t, scenario, "IN_PROGRESS", func(u *user, all answers) {
				if said := all.sinceLastTurn().of("session-start", "prompt"); strings.Count(said, reportWords) != 1 {
					u.Errorf("the last turn began with %q", said)
				}
			})
		})
	}
}

func TestPayloadsOfASubagentGetTheReport(t *testing.T) {
	replay(t, "subagent", "IN_PROGRESS", func(u *user, all answers) {
		u.contains(all.of("subagent-start"), reportWords, "Write the code")
	})
}

func TestGeminisSubagentKeepsItsTaskAndOnlyALocalOneHearsOfThePlan(t *testing.T) {
	u := newUser(t)
	delegate := func(subagent string) string {
		input := fmt.Sprintf(`{"session_id": "s", "cwd": %q, "tool_input": {"agent_name": %q, "prompt": "100%%s \"sure\"", "more": [1]}}`, u.root, subagent)
		stdout, _ := u.feed(strings.NewReader(input), 0, "hook", "gemini", "subagent-start")
		return stdout
	}
	withoutPlan := delegate("generalist")
	u.write(planFile, replayedPlan)
	if said := withoutPlan + delegate("remote"); said != "" {
		t.Errorf("the hook said %s", said)
	}
	u.contains(delegate("generalist"), `"agent_name":"generalist"`, `"more":[1]`, `"prompt":"100%s \"sure\"\n\n`, reportWords)
}

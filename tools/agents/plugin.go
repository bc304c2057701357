package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"planwatchd/internal/agent"
	"planwatchd/tools/internal/mockmodel"
	"planwatchd/tools/internal/realagent"
	"planwatchd/tools/internal/rig"
)

func pluginScenario(name, shows string, play func(*trial)) scenario {
	s := scenario{name: name, shows: shows, play: play, ownSetup: true, noWay: map[agent.Name]string{}}
	for _, other := range agent.Names() {
		if other != agent.Claude {
			s.noWay[other] = "the plugin is for Claude Code"
		}
	}
	return s
}

// installPlugin follows what `planwatchd plugin` prints, once Claude Code has validated the files.
func (t *trial) installPlugin() {
	_, err := t.Shell(`set -e; planwatchd plugin ~/market >~/said
		claude plugin validate ~/market --strict; claude plugin validate ~/market/planwatchd --strict
		tail -n +2 ~/said | sh -e`)
	t.must(err)
}

// skillWords are from the skill's description.
const skillWords = "a Markdown file that outlives your context"

// saidOnce requires one report, one listing of the skill and one set of tools.
func (t *trial) saidOnce(request mockmodel.Request) {
	for _, phrase := range []string{"This is planwatchd's recovery report", skillWords, "planwatchd__mark\n"} {
		count := strings.Count(request.Text, phrase)
		t.require(count == 1, fmt.Sprintf("the model was sent %q %d times", phrase, count))
	}
}

func pluginAlone(t *trial) {
	const server = "mcp__plugin_planwatchd_planwatchd"
	t.installPlugin()
	t.must(t.TapHooks())
	t.must(rig.WriteFile(filepath.Join(t.Project, ".claude/settings.local.json"),
		`{"permissions": {"allow": ["`+server+`"]}}`))
	t.tools.MCP = func(name string, arguments realagent.Arguments) mockmodel.Call {
		call := t.Driver.Tools.MCP(name, arguments)
		call.Name = server + "__" + name
		return call
	}
	markIsCredited(markByMCP)(t)
	t.saidOnce(t.run()[0])
	said, err := t.Shell("planwatchd doctor")
	t.must(err)
	t.require(strings.Contains(said, "claude has the plugin"), "doctor does not know the plugin:\n"+said)
}

func pluginAfterSetup(t *trial) {
	t.must(t.Setup())
	t.installPlugin()
	t.writePlan(slugPlan)
	t.saidOnce(t.run()[0])
	t.must(t.RemoveSetup())
	t.saidOnce(t.run()[0])
}

func setupAfterPlugin(t *trial) {
	t.installPlugin()
	t.must(t.Setup())
	t.writePlan(slugPlan)
	t.saidOnce(t.run()[0])
	_, err := t.Shell("claude plugin uninstall planwatchd@planwatchd && planwatchd setup claude")
	t.must(err)
	t.saidOnce(t.run()[0])
}

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (u *user) callTool(session *mcp.ClientSession, call mcp.CallToolParams) string {
	u.Helper()
	result, err := session.CallTool(u.Context(), &call)
	u.must(err)
	return result.Content[0].(*mcp.TextContent).Text
}

func TestMCPFollowsTheSessionThroughAClearAndIntoAnotherRoot(t *testing.T) {
	u := newUser(t)
	u.write(planFile, flat("Main", "a", "b", "c"))
	u.write("../tree/"+planFile, flat("Tree", "x", "y", "z"))
	u.hook("session-start")
	u.env = append(u.env, "CLAUDE_CODE_SESSION_ID=s")
	session := u.mcp()
	done := func(id string) map[string]string { return map[string]string{"id": id, "outcome": "done"} }

	u.hook("session-start", `"session_id": "cleared", "source": "clear"`, fmt.Sprintf(`"cwd": %q`, u.path("../tree")))
	u.callTool(session, mcp.CallToolParams{Name: "mark", Arguments: done("1.1")})
	u.contains(u.exits(0, "-C", "../tree", "timeline", "--json"), `"cleared"`)
	if strings.Contains(u.read(planFile), "SUCCESS") {
		t.Errorf("it marked the plan where it was started:\n%s", u.read(planFile))
	}

	u.callTool(session, mcp.CallToolParams{Name: "mark", Arguments: done("1.1"), Meta: mcp.Meta{"sessionId": "thread"}})
	u.contains(u.exits(0, "timeline", "--json"), `"thread"`)
}

func TestMCPWithoutASessionTakesTheClientsRootThatHasAPlan(t *testing.T) {
	u := newUser(t)
	u.write("../empty/readme", "")
	u.write("../second/"+planFile, flat("T", "the work"))
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	//nolint:staticcheck // today's clients still name their folders this way
	client.AddRoots(&mcp.Root{URI: "file://" + u.path("../empty")}, &mcp.Root{URI: "file://" + u.path("../second")})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: u.command("mcp")}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
	u.must(err)
	defer session.Close()
	u.contains(u.callTool(session, mcp.CallToolParams{Name: "next"}), "the work")
}

func TestMCPSaysWhichToolsRunCommands(t *testing.T) {
	u := newUser(t)
	list, err := u.mcp().ListTools(t.Context(), nil)
	u.must(err)
	var destructive, openWorld []string
	for _, tool := range list.Tools {
		hints := tool.Annotations
		if !hints.ReadOnlyHint && *hints.DestructiveHint {
			destructive = append(destructive, tool.Name)
		}
		if *hints.OpenWorldHint {
			openWorld = append(openWorld, tool.Name)
		}
	}
	if got := fmt.Sprint(destructive, openWorld); got != "[cancel enqueue finish] [enqueue finish]" {
		t.Errorf("destructive, and open-world: %s", got)
	}
}

func TestMCPTakesADiffWithoutAnID(t *testing.T) {
	u := withStandIn(t, oneStep, "touch made")
	u.unattended(0)
	u.contains(u.callTool(u.mcp(), mcp.CallToolParams{Name: "diff", Arguments: map[string]string{}}), "b/made")
}

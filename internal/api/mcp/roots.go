package mcp

import (
	"context"
	"net/url"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// rootsTimeout ends the wait for a client that offers roots and never lists them.
const rootsTimeout = 2 * time.Second

// Call is what a client tells about one call of a tool.
type Call struct {
	// SessionID is "" unless the client names the session in each call.
	SessionID string
	// Folders asks the client which folders it has open.
	Folders func() []string
}

func callOf(ctx context.Context, request *sdk.CallToolRequest) Call {
	sessionID, _ := request.Params.Meta["sessionId"].(string)
	return Call{SessionID: sessionID, Folders: func() []string { return clientFolders(ctx, request.Session) }}
}

//nolint:staticcheck // roots are deprecated in the newest protocol, and are how today's clients name their folders
func clientFolders(ctx context.Context, session *sdk.ServerSession) (folders []string) {
	client := session.InitializeParams()
	if client == nil || client.Capabilities == nil || client.Capabilities.RootsV2 == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	listed, err := session.ListRoots(ctx, nil)
	if err != nil {
		return nil
	}
	for _, root := range listed.Roots {
		if uri, err := url.Parse(root.URI); err == nil && uri.Scheme == "file" {
			folders = append(folders, uri.Path)
		}
	}
	return folders
}

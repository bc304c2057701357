package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"planwatchd/tools/internal/rig"
)

// A watchman is a private server of that peer, which has crawled its roots.
type watchman struct {
	process
	version string
}

func (b bench) startWatchman(ctx context.Context, roots []string) (*watchman, error) {
	file := func(ext string) string { return filepath.Join(b.Dir, "watchman"+ext) }
	cmd := b.Command(ctx, b.Dir, "watchman", "--foreground", "--no-save-state",
		"--sockname="+file(".sock"), "--statefile="+file(".state"),
		"--logfile="+file(".log"), "--pidfile="+file(".pid"))
	server, err := rig.Start(ctx, cmd, func() bool {
		_, err := askWatchman(file(".sock"), "version")
		return err == nil
	})
	if err != nil {
		return nil, err
	}
	w := &watchman{process: process(server.PID())}
	// A query waits for the crawl. Asking for few names keeps the answer from adding to its memory.
	lastFile := map[string]any{
		"expression": []string{"name", fmt.Sprint(idleFiles-1, ".go")},
		"fields":     []string{"name"},
	}
	for _, root := range roots {
		if _, err := askWatchman(file(".sock"), "watch", root); err != nil {
			return nil, err
		}
		answer, err := askWatchman(file(".sock"), "query", root, lastFile)
		if err != nil {
			return nil, err
		}
		w.version = answer.Version
		if len(answer.Files) != 1 {
			return nil, fmt.Errorf("watchman has not indexed %s", root)
		}
	}
	return w, w.awaitIdle(ctx)
}

type watchmanAnswer struct {
	Version string   `json:"version"`
	Files   []string `json:"files"`
	Error   string   `json:"error"`
}

func askWatchman(socket string, request ...any) (answer watchmanAnswer, err error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	err = errors.Join(conn.SetDeadline(time.Now().Add(waitLimit)), json.NewEncoder(conn).Encode(request))
	if err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	if answer.Error != "" {
		err = errors.New("watchman: " + answer.Error)
	}
	return answer, err
}

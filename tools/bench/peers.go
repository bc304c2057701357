package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"planwatchd/tools/internal/rig"
)

const (
	planningVersion = "3.20.5"
	taskVersion     = "3.54.0"
)

// install returns a peer's folder in the cache, having fetch fill it the first time.
func (b bench) install(name string, fetch func(dir string) error) (string, error) {
	dir := filepath.Join(b.cache, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "installing %s in %s\n", name, b.cache)
	partial := dir + ".partial" // an install that was cut off must not pass for a whole one
	defer os.RemoveAll(partial)
	if err := os.MkdirAll(partial, 0o700); err != nil {
		return "", err
	}
	if err := fetch(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

// installPlanningWithFiles returns the folder of that npm package.
// Its hook needs none of its peer dependencies.
func (b bench) installPlanningWithFiles(ctx context.Context) (string, error) {
	dir, err := b.install("planning-with-files-"+planningVersion, func(dir string) error {
		return b.rig.Tool(ctx, nil, "npm", "install", "--prefix", dir,
			"--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund",
			"planning-with-files@"+planningVersion)
	})
	return filepath.Join(dir, "node_modules", "planning-with-files"), err
}

// installTask returns go-task's binary.
func (b bench) installTask(ctx context.Context) (string, error) {
	dir, err := b.install("go-task-"+taskVersion, func(dir string) error {
		const command = "github.com/go-task/task/v3/cmd/task@v" + taskVersion
		return b.rig.Tool(ctx, []string{"GOBIN=" + dir}, "go", "install", command)
	})
	return filepath.Join(dir, "task"), err
}

// systemPython is the interpreter that the peer is at its best on. What is on PATH may be
// a version manager's shim, or a build that is less optimised and has more to import.
const systemPython = "/usr/bin/python3"

func pythonVersion(ctx context.Context) (string, error) {
	out, err := rig.Output(exec.CommandContext(ctx, systemPython, "--version"))
	if err != nil {
		return "", fmt.Errorf("%w; on Debian, install the package `python3`", err)
	}
	return strings.TrimSpace(out), nil
}

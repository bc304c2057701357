package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"planwatchd/tools/internal/rig"
)

// A gitCall is one call that planwatchd made, and how it ended.
type gitCall struct {
	args, env []string
	exit      string
}

// gitRecorder stands in for git on PATH. Each call gets files of its own, since calls may overlap.
const gitRecorder = `#!/bin/sh
PATH=${PATH#*:}
printf '%s\0' "$@" > "$0.$$.args"
env -0 > "$0.$$.env"
git "$@"
code=$?
printf '%s\0' $code > "$0.$$.exit"
exit $code
`

// recordGit returns the calls of git that work makes when it is given an extra setting of PATH.
func (b bench) recordGit(work func(env ...string) (span, error)) (calls []gitCall, err error) {
	recorder := filepath.Join(b.Dir, "recorder", "git")
	if err := errors.Join(rig.WriteFile(recorder, gitRecorder), os.Chmod(recorder, 0o700)); err != nil {
		return nil, err
	}
	if _, err := work("PATH=" + filepath.Dir(recorder) + ":" + os.Getenv("PATH")); err != nil {
		return nil, err
	}
	files, _ := filepath.Glob(recorder + ".*.args")
	if len(files) == 0 {
		return nil, errors.New("no call of git was recorded")
	}
	for _, file := range files {
		read := func(ext string) []string {
			data, readErr := os.ReadFile(strings.TrimSuffix(file, ".args") + ext)
			err = errors.Join(err, readErr)
			return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
		}
		calls = append(calls, gitCall{args: read(".args"), env: read(".env"), exit: read(".exit")[0]})
	}
	return calls, err
}

// replayGit times the calls. Each must exit as it did, which may be with 1 for "no match".
func (b bench) replayGit(ctx context.Context, root string, calls []gitCall) (total span, err error) {
	for _, call := range calls {
		cmd := b.Command(ctx, root, "git", call.args...)
		cmd.Env = call.env
		took, err := timed(cmd)
		exit, exited := errors.AsType[*exec.ExitError](err)
		failedAsRecorded := exited && fmt.Sprint(exit.ExitCode()) == call.exit
		if err != nil && !failedAsRecorded {
			return 0, err
		}
		total += took
	}
	return total, nil
}

// Release builds everything that is published: a static archive for each
// target, a Debian package for each Linux one, and their checksums.
//
// Usage, from the root of the repository:
//
//	go run ./tools/release [-out dist] [-targets linux/amd64,darwin/arm64]
//
// The version is the one that Go stamps into the binary, so tag the commit
// first. Files are dated by that commit, and building it again with the same
// toolchain gives the same bytes.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64"

type target struct{ os, arch string }

func main() {
	out := flag.String("out", "dist", "`folder` for the results")
	targets := flag.String("targets", allTargets, "comma-separated `list` of what to build")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*out, *targets); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(out, targetList string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	targets, err := parseTargets(targetList)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "planwatchd-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	r, err := prepare(ctx, work, out)
	if err != nil {
		return err
	}
	for _, t := range targets {
		if err := r.publish(ctx, t); err != nil {
			return fmt.Errorf("%s/%s: %w", t.os, t.arch, err)
		}
	}
	return r.writeChecksums()
}

func parseTargets(list string) ([]target, error) {
	var targets []target
	for name := range strings.SplitSeq(list, ",") {
		if !slices.Contains(strings.Split(allTargets, ","), name) {
			return nil, fmt.Errorf("unknown target %q: choose from %s", name, allTargets)
		}
		goos, arch, _ := strings.Cut(name, "/")
		if t := (target{goos, arch}); !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}

// output runs cmd with its complaints on our standard error.
func output(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return out, nil
}

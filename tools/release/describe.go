package main

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func versionOf(ctx context.Context, binary string) (string, error) {
	out, err := output(exec.CommandContext(ctx, binary, "version", "--json"))
	if err != nil {
		return "", err
	}
	var reply struct{ Version string }
	if err := json.Unmarshal(out, &reply); err != nil {
		return "", fmt.Errorf("read the version: %w", err)
	}
	return packageVersion(reply.Version), nil
}

// packageVersion makes a Go version start with a digit, as dpkg demands.
func packageVersion(version string) string {
	version = strings.TrimPrefix(version, "v")
	if strings.IndexAny(version, "0123456789") != 0 {
		return "0.0.0-devel"
	}
	return version
}

// dateOf returns the time of the commit that binary was built from, or the
// present if it was built outside a repository.
func dateOf(binary string) (time.Time, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return time.Time{}, err
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			return time.Parse(time.RFC3339, setting.Value)
		}
	}
	return time.Now(), nil
}

// documentsOf returns the files that go with every binary. It writes the man
// pages to manDir on the way.
func documentsOf(ctx context.Context, binary, manDir string) ([]file, error) {
	var files []file
	for _, name := range []string{"LICENSE", "README.md"} {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o644, data})
	}
	completions := []struct{ shell, name string }{
		{"bash", "planwatchd.bash"},
		{"zsh", "_planwatchd"},
		{"fish", "planwatchd.fish"},
	}
	for _, c := range completions {
		script, err := output(exec.CommandContext(ctx, binary, "completion", c.shell))
		if err != nil {
			return nil, err
		}
		files = append(files, file{"completions/" + c.name, 0o644, script})
	}
	pages, err := manPages(ctx, binary, manDir)
	return append(files, pages...), err
}

func manPages(ctx context.Context, binary, dir string) ([]file, error) {
	date, err := dateOf(binary)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, binary, "man", dir)
	cmd.Env = datedEnv(date)
	if _, err := output(cmd); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var pages []file
	for _, entry := range entries {
		page, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		pages = append(pages, file{"man/" + entry.Name() + ".gz", 0o644, compress(page)})
	}
	return pages, nil
}

// datedEnv returns an environment in which tools write date instead of today's.
func datedEnv(date time.Time) []string {
	return append(os.Environ(), fmt.Sprintf("SOURCE_DATE_EPOCH=%d", date.Unix()))
}

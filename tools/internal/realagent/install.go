package realagent

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"planwatchd/tools/internal/rig"
)

// oldestNode is the major version that the agents written in JavaScript ask for.
const oldestNode = 20

// CheckHost returns the path of Node, or says what this host lacks to run agents.
func CheckHost(ctx context.Context) (node string, err error) {
	if runtime.GOOS != "linux" {
		return "", fmt.Errorf("agents are run in Linux namespaces, which %s does not have", runtime.GOOS)
	}
	for _, program := range []string{"node", "npm", "git", "tmux", "unshare"} {
		if _, err := exec.LookPath(program); err != nil {
			return "", fmt.Errorf("%w: install Node %d or newer with npm, git, tmux, util-linux and iproute2", err, oldestNode)
		}
	}
	if _, err := rig.Output(Isolated(ctx, "true")); err != nil {
		return "", fmt.Errorf("cannot make a network namespace; that needs iproute2, and root or user namespaces: %w", err)
	}
	out, err := rig.Output(exec.CommandContext(ctx, "node", "-p", `process.version + " " + process.execPath`))
	if err != nil {
		return "", err
	}
	version, node, _ := strings.Cut(strings.TrimSpace(out), " ")
	var major int
	if _, err := fmt.Sscanf(version, "v%d", &major); err != nil || major < oldestNode {
		return "", fmt.Errorf("%s is Node %s: put Node %d or newer first on PATH", node, version, oldestNode)
	}
	return node, nil
}

// Install puts the pinned version in the cache folder, unless it is there, and returns the program's path.
// It runs nothing from the package.
func (d Driver) Install(ctx context.Context, r rig.Rig, cache string) (program string, err error) {
	prefix := filepath.Join(cache, string(d.Name))
	if program, err := d.installedIn(prefix); err == nil {
		return program, nil
	}
	pinned := d.Package + "@" + d.Version
	fmt.Fprintf(os.Stderr, "Installing %s in %s\n", pinned, prefix)
	err = r.Tool(ctx, nil, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", prefix, pinned)
	if err != nil {
		return "", err
	}
	return d.installedIn(prefix)
}

func (d Driver) installedIn(prefix string) (program string, err error) {
	modules := filepath.Join(prefix, "node_modules")
	data, err := os.ReadFile(filepath.Join(modules, d.Package, "package.json"))
	if err != nil {
		return "", err
	}
	var installed struct{ Version string }
	if err := json.Unmarshal(data, &installed); err != nil {
		return "", err
	}
	programs, _ := filepath.Glob(filepath.Join(modules, d.program)) // a bad pattern matches nothing
	if installed.Version != d.Version || len(programs) == 0 {
		return "", fmt.Errorf("%s has no %s of version %s: delete the folder and try again", prefix, d.program, d.Version)
	}
	return programs[0], nil
}

// Toolchains returns the folders of the host's Go, npm and cargo. A version manager's shims would need its home.
func Toolchains(ctx context.Context, node string) []string {
	folders := []string{filepath.Dir(node)}
	for _, line := range [][]string{{"go", "env", "GOROOT"}, {"rustc", "--print", "sysroot"}} {
		if out, err := exec.CommandContext(ctx, line[0], line[1:]...).Output(); err == nil {
			folders = append([]string{strings.TrimSpace(string(out)) + "/bin"}, folders...)
		}
	}
	return folders
}

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"planwatchd/tools/internal/rig"
)

// typicalNodes is the size of a plan that an agent would write.
const typicalNodes = 20

func planHeader(title string) string {
	return fmt.Sprintf("# AND/OR Plan: %s\nStatus: in_progress\n\n", title)
}

// treePlan returns a plan in its normal form, so that nothing rewrites it. One
// action is finished, and the rest are ORs of two and plain actions.
func treePlan(nodes int) string {
	var b strings.Builder
	b.WriteString(planHeader("Ship the feature"))
	b.WriteString("- AND: Ship the feature [IN_PROGRESS]\n  - ACTION: Read the code [SUCCESS]\n")
	for left := nodes - 2; left > 0; left-- {
		if left >= 4 {
			fmt.Fprintf(&b, "  - OR: Choose library %d [PENDING]\n", left)
			b.WriteString("    - ACTION: Try the first (score: 0.9) [PENDING]\n")
			fmt.Fprintf(&b, "      - Run: `make first-%d`\n", left)
			b.WriteString("      - Rollback: `make clean`\n")
			b.WriteString("    - ACTION: Write it by hand (score: 0.4) [PENDING]\n")
			left -= 3
		}
		fmt.Fprintf(&b, "  - ACTION: Write module %d [PENDING]\n", left)
	}
	return b.String()
}

// makeProjects makes n projects, each with a typical plan and both default plan folders.
func (b bench) makeProjects(prefix string, n int) (roots []string, err error) {
	for i := range n {
		root, err := b.Project(fmt.Sprint(prefix, i), treePlan(typicalNodes))
		if err != nil {
			return nil, err
		}
		for _, dir := range []string{"plans", "docs/plans"} {
			if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
				return nil, err
			}
		}
		roots = append(roots, root)
	}
	return roots, nil
}

// addSourceFiles adds empty source files to a project, in 300 folders.
func addSourceFiles(ctx context.Context, root string, files int) error {
	const folders = 300
	for i := range files {
		path := filepath.Join(root, fmt.Sprint("pkg", i%folders), fmt.Sprint(i, ".go"))
		if err := rig.WriteFile(path, ""); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// editPlan saves the typical plan with a note that no earlier version had.
func editPlan(root string, serial int) error {
	content := fmt.Appendf(nil, "%s\nEdit %06d.\n", treePlan(typicalNodes), serial)
	return os.WriteFile(filepath.Join(root, rig.PlanFile), content, 0o600)
}

// makeRepository makes a git project with five commits, a change and an untracked plan.
func (b bench) makeRepository(ctx context.Context) (root string, err error) {
	root, err = b.Project("repository", treePlan(typicalNodes))
	if err != nil {
		return "", err
	}
	if err := addSourceFiles(ctx, root, 300); err != nil {
		return "", err
	}
	_, err = rig.Output(b.Command(ctx, root, "sh", "-ec", `
		git init -q
		git config user.name Bench
		git config user.email bench@example.invalid
		git add pkg*
		for n in 1 2 3 4 5; do git commit -q --allow-empty -m "Commit $n"; done
		echo changed > pkg0/0.go`))
	return root, err
}

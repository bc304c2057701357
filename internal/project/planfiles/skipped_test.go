package planfiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func numbered(pattern string, count int) (paths []string) {
	for i := range count {
		paths = append(paths, fmt.Sprintf(pattern, i))
	}
	return paths
}

// lay makes "folder/", "file" or "link -> target" in root.
func lay(root, entry string) error {
	path, target, isLink := strings.Cut(entry, " -> ")
	path = filepath.Join(root, path)
	switch err := os.MkdirAll(filepath.Dir(path), 0o700); {
	case err != nil:
		return err
	case isLink:
		return os.Symlink(target, path)
	case strings.HasSuffix(entry, "/"):
		return os.Mkdir(path, 0o700)
	}
	return os.WriteFile(path, nil, 0o600)
}

func TestWhatIsPassedOverIsNamedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		entries []string
		closed  string
		reason  SkipReason
		message string
	}{
		"nothing":              {entries: []string{"plans/a/", "src/b/", "CLAUDE.md -> /", "src/plans/notes.md"}},
		"a link that is read":  {entries: []string{"plans/2026/", "plans/now -> 2026"}},
		"a link out":           {entries: []string{"plans -> /"}, reason: Link, message: "plans is a link that leads out"},
		"a link among plans":   {entries: []string{"src/", "plans/x -> ../src"}, reason: Link, message: "x is a link"},
		"a tool's linked one":  {entries: []string{"src/", "specs -> src"}, reason: Link, message: "specs is a link"},
		"a nested repository":  {entries: []string{"plans/x/.git/"}, reason: Subproject, message: "of its own"},
		"a subproject's tree":  {entries: []string{"web/.and-or-plan.md"}, reason: Subproject, message: "of its own"},
		"a subproject's plan":  {entries: []string{"web/plans/a.and-or.md"}, reason: Subproject, message: "a.and-or.md"},
		"a closed folder":      {entries: []string{"plans/x/"}, closed: "plans/x", reason: Unreadable, message: "denied"},
		"many plan folders":    {entries: numbered("plans/%d/", 300), reason: Limit, message: "256 plan folders"},
		"many packages":        {entries: numbered("%d/", 510), reason: Limit, message: "500 folders"},
		"many tools' folders":  {entries: numbered(".kiro/specs/%d/", 2010), reason: Limit, message: "2000 folders"},
		"many of tools' files": {entries: numbered(".kiro/specs/%d/tasks.md", 503), reason: Limit, message: "out 3,"},
	} {
		t.Run(name, func(t *testing.T) {
			root, err := Folder(t.TempDir())
			for _, entry := range c.entries {
				err = errors.Join(err, lay(root, entry))
			}
			if c.closed != "" {
				if os.Geteuid() == 0 {
					t.Skip("no folder is closed to the superuser")
				}
				err = errors.Join(err, os.Chmod(filepath.Join(root, c.closed), 0))
			}
			if err != nil {
				t.Fatal(err)
			}
			w := Workspace{Root: root, PlanDirs: []string{"plans"}, OtherPlans: true}
			got := w.FindSkipped("", func(string) bool { return false })
			if c.reason == "" && len(got) == 0 {
				return
			}
			if len(got) != 1 || got[0].Reason != c.reason || !strings.Contains(got[0].Message, c.message) || got[0].Hint == "" {
				t.Errorf("got %+v, want one %q with %q", got, c.reason, c.message)
			}
		})
	}
}

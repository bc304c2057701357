package doctor

import (
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"planwatchd/internal/api"
	"planwatchd/internal/app/roots"
	"planwatchd/internal/base/text"
	"planwatchd/internal/project/planfiles"
	"planwatchd/internal/rules/ledger"
)

// listed is how many roots one finding names.
const listed = 5

func someOf(dirs []string) string {
	if len(dirs) <= listed {
		return strings.Join(dirs, ", ")
	}
	return strings.Join(dirs[:listed], ", ") + " and " + strconv.Itoa(len(dirs)-listed) + " more"
}

func (c *checker) checkRoots(health api.Health) {
	dirs, err := roots.All(c.Deps)
	if err != nil {
		c.addError("roots", Problem, err, "check the permissions of "+c.Deps.Paths.State)
	}
	dirs = roots.Distinct(c.Deps, append(dirs, health.Named...))
	var sound, missing []string
	for _, root := range dirs {
		if planfiles.IsMissing(root) {
			missing = append(missing, root)
		} else if c.checkRoot(root, health.RootErrors[root]) {
			sound = append(sound, root)
		}
	}
	if c.InProject && !slices.Contains(dirs, c.Root) {
		c.checkSkipped(c.Root)
	}
	if len(missing) > 0 {
		c.add("roots", Advice,
			"the daemon forgets a root that is missing for "+ledger.ForgetAfterInWords+"; `planwatchd remove DIR` does so now",
			"missing: %s", someOf(missing))
	}
	if len(dirs) == 0 {
		c.add("roots", Advice, "`planwatchd add DIR`, or `planwatchd setup AGENT` to have hooks add them",
			"no project is watched")
	}
	if len(sound) > 0 {
		c.add("roots", OK, "", "%s", someOf(sound))
	}
}

// checkRoot reports whether both this process and the daemon can work in a root.
func (c *checker) checkRoot(root, daemonError string) (sound bool) {
	scan, err := c.Deps.Files(root).Scan()
	if err != nil {
		c.add("roots", Problem, "make it readable, or `planwatchd remove "+text.ShellWord(root)+"`",
			"cannot read the root %s: %v", root, err)
		return false
	}
	if err := roots.CheckLedger(c.Deps, root); err != nil {
		c.addError("state", Problem, err, "check the permissions of "+c.Deps.Paths.State)
	} else if daemonError != "" {
		c.add("roots", Problem, fixForDaemon(daemonError), "the daemon fails in %s: %s", root, daemonError)
	}
	for _, f := range slices.Concat(scan.Files, roots.FollowedOthers(c.Deps, root)) {
		if problem, invalid := f.Plan.Diagnostics.FirstError(); invalid {
			c.add("plans", Advice, problem.Hint.String(), "%s:%d: %s",
				filepath.Join(root, f.Path), problem.Line, problem.Message)
		}
	}
	for _, kept := range scan.Kept {
		c.add("plans", Problem, "compare it with the plan beside it, then delete it",
			"%s may hold an edit that was made during one of our writes", kept)
	}
	c.checkSkipped(root)
	return daemonError == ""
}

// fixForDaemon gives the way out of an error that the daemon has in a root which this process can read.
func fixForDaemon(message string) string {
	denied := strings.Contains(message, "permission denied") || strings.Contains(message, "operation not permitted")
	switch {
	case !denied:
		return "mend that; the daemon tries again by itself"
	case runtime.GOOS == "darwin":
		return "allow planwatchd in System Settings > Privacy & Security > Full Disk Access, " +
			"then `planwatchd service restart`; or move the project out of Desktop, Documents and Downloads"
	}
	return "give the daemon's user access, or loosen the sandbox that the daemon runs in"
}

func (c *checker) checkSkipped(root string) {
	for _, skip := range roots.Skipped(c.Deps, root) {
		c.add("skipped", Advice, skip.Hint, "%s", skip.Message)
	}
}

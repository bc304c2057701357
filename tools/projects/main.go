// Projects checks, with real build tools, that a check in an agent's copy tests the copy, and that landed work builds.
//
//	go run ./tools/projects
//	go run ./tools/projects -only cargo,cmake
//
// Each project is set up and built, and its program prints 41. A stand-in first changes that to 13 under a check that
// wants 41, which passes only if it runs the checkout's sources or an old build. It then changes it to 42.
// Once the copy is deleted, the checkout must print 42.
//
// It needs git, python3 with venv, npm, cargo, cmake, make, a C compiler and go. It installs pnpm with npm, in a
// temporary folder. Nothing else is downloaded.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planwatchd/internal/plan"
	"planwatchd/internal/view"
	"planwatchd/tools/internal/rig"
)

const planText = `# AND/OR Plan: Answer
Status: in_progress

- AND: Answer
  - OR: Change the answer
    - ACTION: Break it (score: 0.9)
      - Verify: ` + "`%[1]s | grep -x 41 || { %[1]s; false; }`" + `
    - ACTION: Correct it (score: 0.5)
      - Verify: ` + "`%[1]s | grep -x 42`\n"

// standIn keeps the file's size, and is quick, since that is what fools a build cache. Like an agent, it commits.
const standIn = `set -e
cat > /dev/null
case $PLANWATCHD_STEP in 1.1.1) answer=13 ;; *) answer=42 ;; esac
text=$(sed "s/41/$answer/" "$SOURCE")
printf '%s\n' "$text" > "$SOURCE"
eval "$INSTALL"
git commit -qam Answer
echo 'RESULT: done'
`

const gitConfig = `[user]
name = Test
email = test@example.invalid
[protocol "file"]
allow = always
`

func main() {
	only := flag.String("only", "", "try only these projects, separated by commas")
	rig.Main("projects", func(ctx context.Context, r rig.Rig) (failures error) {
		chosen, err := choose(*only)
		for _, p := range chosen {
			began := time.Now()
			verdict := "pass"
			err := r.Sandbox(func(box *rig.Sandbox) error { return p.try(ctx, r, box) })
			if ctx.Err() != nil {
				break
			}
			if err != nil {
				verdict = "FAIL"
				failures = errors.Join(failures, fmt.Errorf("%s: %w", p.name, err))
			}
			fmt.Printf("%s  %s (%v)\n", verdict, p.name, time.Since(began).Round(time.Second))
		}
		return errors.Join(err, failures)
	})
}

func choose(list string) (chosen []project, err error) {
	if list == "" {
		return projects, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(projects, func(p project) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no project %q", name)
		}
		chosen = append(chosen, projects[i])
	}
	return chosen, nil
}

// prepare writes the project's files and the imaginary user's, and returns what its commands need in their environment.
func (p project) prepare(ctx context.Context, r rig.Rig, box *rig.Sandbox) (root string, env []string, err error) {
	script := filepath.Join(box.Dir, "stand-in.sh")
	root, err = box.Project("app", fmt.Sprintf(planText, p.answer))
	err = errors.Join(err, rig.WriteFile(script, standIn), rig.WriteFile(filepath.Join(box.Dir, ".gitconfig"), gitConfig),
		box.Configure(fmt.Sprintf("attempts: 1\narchive: false\nagents: {stand-in: {command: [sh, %q]}}\n", script)))
	for name, content := range p.files {
		err = errors.Join(err, rig.WriteFile(filepath.Join(root, name), content+"\n"))
	}
	if p.npmTool != "" {
		args := []string{"install", "--global", "--ignore-scripts", "--prefix", box.Dir, p.npmTool}
		err = errors.Join(err, r.Tool(ctx, nil, "npm", args...))
	}
	rustup, isSet := os.LookupEnv("RUSTUP_HOME")
	if !isSet {
		rustup = filepath.Join(os.Getenv("HOME"), ".rustup")
	}
	return root, []string{
		"PATH=" + filepath.Join(box.Dir, "bin") + ":" + os.Getenv("PATH"), "SOURCE=" + p.source, "INSTALL=" + p.install,
		"RUSTUP_HOME=" + rustup, "GOTOOLCHAIN=local", "GOPROXY=off", "CARGO_NET_OFFLINE=true",
		"PIP_NO_INDEX=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "npm_config_offline=true", "npm_config_update_notifier=false",
	}, err
}

func (p project) try(ctx context.Context, r rig.Rig, box *rig.Sandbox) error {
	root, env, err := p.prepare(ctx, r, box)
	if err != nil {
		return err
	}
	// sh runs a script in the checkout, unless an earlier one has failed, and returns what it printed.
	sh := func(script string) (output string) {
		if err == nil {
			cmd := box.Command(ctx, root, "sh", "-ec", script, r.Binary)
			cmd.Env = append(cmd.Env, env...)
			output, err = rig.Output(cmd)
		}
		return strings.TrimSpace(output)
	}
	const repository = "git rev-parse HEAD; git ls-files --stage; git submodule foreach git rev-parse HEAD"
	sh(p.setup)
	sh(p.install)
	sh("test -e .git || git init -q; git add -A; git commit -qm Start")
	answerBefore := sh(p.answer)
	repositoryBefore := sh(repository)
	log := sh(`"$0" run --yes --agent stand-in 2>&1`)
	copies := filepath.Join(box.Paths.State, "copies")
	err = errors.Join(err, os.RemoveAll(copies))
	mentions := sh(fmt.Sprintf("grep -rlF %[1]q .. || test $? = 1; find .. -lname %[1]q'*'", copies))
	answerAfter := sh(p.answer)
	repositoryAfter := sh(repository)
	if err != nil {
		return err
	}
	status, err := rig.Query[view.Plan](ctx, box, root, "status", "--plan", rig.PlanFile)
	switch {
	case err != nil:
		return err
	case answerBefore != "41" || answerAfter != "42":
		return fmt.Errorf("the checkout printed %q before the run, and %q after it\n%s", answerBefore, answerAfter, log)
	case status.Nodes[2].Status != plan.Failed || !strings.Contains(log, "│ 13\n"):
		return fmt.Errorf("the check did not see the break\n%s", log)
	case status.Nodes[3].Evidence != plan.Verified:
		return fmt.Errorf("the correction is not verified\n%s", log)
	case mentions != "":
		return fmt.Errorf("these files of the checkout name the copy:\n%s", mentions)
	case repositoryAfter != repositoryBefore:
		return fmt.Errorf("the repository had\n%s\nand has\n%s", repositoryBefore, repositoryAfter)
	}
	return nil
}

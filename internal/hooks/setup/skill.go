package setup

import (
	_ "embed"
	"slices"
	"strings"

	"planwatchd/internal/agent"
)

//go:embed SKILL.md
var skill string

// readSkill returns the installed skill, and whether someone other than a
// version of planwatchd wrote it.
func (j *job) readSkill() (f file, edited bool, err error) {
	f, err = readFile(j.skillPath())
	installed := string(f.data)
	wroteIt := func(user *job) bool { return user.receipt.SkillSum == sum(installed) }
	ours := installed == skill || slices.ContainsFunc(append(j.skillSharers(), j), wroteIt)
	return f, f.exists && !ours, err
}

// skillSharers returns the other agents that have been set up and read the same copy of the skill.
// One whose receipt cannot be read is left out, and gets the skill back when its setup is repaired.
func (j *job) skillSharers() []*job {
	var sharers []*job
	for _, name := range agent.Names() {
		other, err := newJob(name, j.options)
		if err == nil && name != j.agent && other.receipt.file.exists && other.skillPath() == j.skillPath() {
			sharers = append(sharers, other)
		}
	}
	return sharers
}

func (j *job) installSkill() error {
	// Claude Code would list both, and a plugin's skill cannot be turned off.
	if hooks, _ := j.inspectHookFile(); j.agent == agent.Claude && hooks.HasPlugin {
		j.notef("The plugin supplies the skill. If you uninstall it, run this again.")
		return j.removeSkill()
	}
	f, edited, err := j.readSkill()
	if err != nil {
		return err
	}
	j.planBundledFile("skill", f, edited, skill, &j.receipt.SkillSum)
	return nil
}

func (j *job) removeSkill() error {
	f, edited, err := j.readSkill()
	switch sharers := j.skillSharers(); {
	case err != nil:
		return err
	case f.exists && len(sharers) > 0:
		return j.transferSkill(f, edited, sharers[0])
	case edited:
		j.notef("Kept %s, which has been edited. Delete it if you no longer want it.", f.path)
	default:
		j.planDelete(f, "removed the skill")
	}
	return nil
}

// transferSkill leaves the skill to another agent, whose removal will delete it and the folders made for it.
func (j *job) transferSkill(f file, edited bool, successor *job) error {
	j.notef("Kept %s, which %s uses too.", f.path, successor.agent)
	if !edited {
		successor.receipt.SkillSum = sum(string(f.data))
	}
	for _, path := range j.receipt.Created {
		if strings.HasPrefix(f.path, path+"/") {
			successor.receipt.addCreated(path)
		}
	}
	return j.planReceipt(successor.receipt)
}

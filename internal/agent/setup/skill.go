package setup

import _ "embed"

//go:embed SKILL.md
var skill string

// readSkill returns the installed skill, and whether someone other than a
// version of planwatchd wrote it.
func (j *job) readSkill() (f file, edited bool, err error) {
	f, err = readFile(j.skillPath())
	installed := string(f.data)
	return f, f.exists && installed != skill && sum(installed) != j.receipt.SkillSum, err
}

func (j *job) installSkill() error {
	f, edited, err := j.readSkill()
	switch {
	case err != nil:
		return err
	case edited:
		j.notef("Kept %s, which has been edited. To get the current skill, delete it and run this again.", f.path)
		return nil
	case f.exists:
		j.planWrite(f, []byte(skill), "updated the skill")
	default:
		j.planWrite(f, []byte(skill), "installed the skill")
	}
	j.receipt.SkillSum = sum(skill)
	return nil
}

func (j *job) removeSkill() error {
	f, edited, err := j.readSkill()
	switch {
	case err != nil:
		return err
	case edited:
		j.notef("Kept %s, which has been edited. Delete it if you no longer want it.", f.path)
	default:
		j.planDelete(f, "removed the skill")
	}
	return nil
}

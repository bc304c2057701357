package runner

import (
	"path/filepath"

	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/base/safefile"
	workcopy "planwatchd/internal/work/copy"
	"planwatchd/internal/work/git"
)

// trustOf finds whether the user has told an agent to trust the project. What cannot be read gives no trust.
func (r *runner) trustOf(program headless.Program, c *workcopy.Copy) (trust headless.Trust) {
	const largestRecord, largestRules = 64 << 20, 40 << 10 // the rules go on a command line
	file := program.TrustFile(sandbox.Getenv(r.shell.env))
	if file == "" {
		return trust
	}
	root := r.exec.Run.Root
	switch program.Trusted(readLinked(file, largestRecord), root, git.Repo{Dir: root}.WorkTreeTop()) {
	case "":
		return trust
	case root:
		trust.Folder = c.WorkDir()
	default:
		trust.Folder = c.CopyTop()
	}
	for _, name := range program.RulesFiles() {
		rules := readLinked(filepath.Join(root, name), largestRules) // not the copy's, which the agent can write
		trust.Rules = append(trust.Rules, c.Translate(string(rules)))
	}
	return trust
}

// readLinked follows links, as a dotfile manager makes them. It returns nil if it cannot read the file.
func readLinked(path string, limit int64) []byte {
	path, _ = filepath.EvalSymlinks(path)
	data, _, _ := safefile.Read(path, limit)
	return data
}

package runner

import (
	"os"
	"path/filepath"
	"slices"

	"planwatchd/internal/agent"
	"planwatchd/internal/agent/headless"
	"planwatchd/internal/app/sandbox"
	"planwatchd/internal/base/proc"
	"planwatchd/internal/work/confine"
	workcopy "planwatchd/internal/work/copy"
)

// writable returns what work in a copy may write, besides temporary folders. env is the one in the copy.
func (r *runner) writable(c *workcopy.Copy, env []string) []string {
	caches := confine.Caches(sandbox.Getenv(env), true)
	added := r.exec.Run.Approval.Agent.Writable
	for _, path := range added {
		_ = os.MkdirAll(path, 0o755) // a sandbox can allow only what exists, and this may be a file
	}
	return confine.Existing(slices.Concat([]string{c.Dir()}, caches, added)...)
}

// rules returns those for a command that may write some paths, and temporary folders.
func (r *runner) rules(writable, env []string) *confine.Rules {
	temporary := confine.Temporary(sandbox.Getenv(env))
	return &confine.Rules{Writable: slices.Concat(writable, temporary), Socket: r.socket}
}

// confineChecks has the shell confine its jobs to the copy that it has entered, until release is called.
func (r *runner) confineChecks(c *workcopy.Copy) (release func()) {
	if !r.exec.Run.Approval.Agent.Unconfined {
		r.shell.confinement = r.rules(r.writable(c, r.shell.env), r.shell.env)
	}
	return func() { r.shell.confinement = nil }
}

// confineTurn gives a turn that may edit its folders: for the program's own sandbox, or else in ours.
func (r *runner) confineTurn(c *Conversation, in *workcopy.Copy, env []string) {
	if c.Request.ReadOnly || c.Program.Preset == "" {
		return
	}
	getenv := sandbox.Getenv(env)
	writable := r.writable(in, env)
	if c.Program.IsInOurSandbox() {
		c.Confinement = r.rules(append(writable, records(c.Program, getenv)...), env)
	}
	if c.Program.Sandbox() == agent.BuiltIn {
		c.SandboxDoubt = r.machine.Lacks(agent.BuiltIn)
	}
	c.Request.Network = r.exec.Run.Approval.Agent.Network
	c.Request.Temporary = confine.Temporary(getenv)
	c.Request.Writable = slices.DeleteFunc(writable, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir()
	})
}

// records returns the paths where a program keeps its sessions and its login, and makes the folders among them.
func records(p headless.Program, getenv func(string) string) []string {
	_ = os.MkdirAll(p.SettingsDir(getenv), 0o700) // as it would at its first start
	paths := p.Records(getenv)
	for _, path := range paths {
		if filepath.Ext(path) == "" {
			_ = os.MkdirAll(path, 0o700) // the program will say if it needs it
		}
	}
	return confine.Existing(paths...)
}

// launcherOf takes nil for a job that is not confined.
func launcherOf(rules *confine.Rules) proc.Launcher {
	if rules == nil {
		return proc.Launcher{}
	}
	return rules.Launcher()
}

// refusal returns the first of some paths, from a job's complaints, that its confinement has kept it from writing.
func (sh *shell) refusal(paths []string) string {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(sh.dir, path)
		}
		if sh.confinement != nil && (path == sh.confinement.Socket || sh.confinement.Refuses(path)) {
			return confine.Resolve(path)
		}
	}
	return ""
}

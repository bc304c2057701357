package setup

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"planwatchd/internal/agent"
	"planwatchd/internal/base/fault"
)

// job is one install or removal. Planning only reads, and commit only writes.
type job struct {
	agent    agent.Name
	hooks    []agent.HookEntry
	settings agent.Settings
	dir      string // holds the settings files
	options  Options
	receipt  receipt
	writes   []write
	result   Result
	isPlugin bool // the hooks are for ClaudePlugin
}

// write is a change to one file that has not been made yet.
type write struct {
	file
	next   []byte
	delete bool
	diff   string // empty for our own bookkeeping, which is not reported
}

func newJob(name agent.Name, o Options) (*job, error) {
	profile, known := agent.Find(name)
	if !known {
		return nil, fault.New(fault.Usage, "unknown agent %q", name).WithHint("choose %s", agent.Choices())
	}
	dir, err := settingsDir(profile.Settings, o)
	if err != nil {
		return nil, err
	}
	receipt, err := readReceipt(filepath.Join(dir, receiptName))
	if err != nil {
		return nil, err
	}
	return &job{
		agent:    name,
		hooks:    profile.Hooks,
		settings: profile.Settings,
		dir:      dir,
		options:  o,
		receipt:  receipt,
		result:   Result{Agent: name, Changes: []Change{}, Notes: []string{}},
	}, nil
}

func (j *job) planInstall() error {
	serverFile, err := j.serverFile()
	if err != nil {
		return err
	}
	for _, name := range j.settings.Files() {
		if err := j.installSettings(name, name == j.settings.HookFile, name == serverFile); err != nil {
			return err
		}
	}
	if err := j.installPlugin(); err != nil {
		return err
	}
	if err := j.installSkill(); err != nil {
		return err
	}
	if j.settings.MCPFiles == nil {
		j.notef("To give the agent planwatchd's MCP tools too, run: %s", j.mcpAddCommand())
	}
	if j.settings.TrustFile != "" {
		j.notef("The agent skips a new or changed hook until you trust it: %s.", j.settings.TrustAdvice)
	}
	if j.settings.InstallNote != "" {
		j.notef("%s", j.settings.InstallNote)
	}

	j.receipt.Executable = j.options.Executable
	for _, w := range j.writes {
		j.receipt.noteCreated(w.path)
	}
	return j.planReceipt(j.receipt)
}

func (j *job) planReceipt(r receipt) error {
	next, err := r.encode()
	j.planWrite(r.file, next, "")
	return err
}

func (j *job) planRemove() error {
	for _, name := range j.settings.Files() {
		if err := j.removeSettings(name); err != nil {
			return err
		}
	}
	if err := j.removePlugin(); err != nil {
		return err
	}
	if err := j.removeSkill(); err != nil {
		return err
	}
	if j.settings.MCPFiles == nil {
		j.notef("If you registered the MCP server, run: %s", j.mcpRemoveCommand())
	}
	j.planDelete(j.receipt.file, "")
	return nil
}

func (j *job) installSettings(name string, hooks, server bool) error {
	if !hooks && !server {
		return nil
	}
	f, doc, err := readSettings(j.path(name))
	if err != nil {
		return err
	}
	original := j.withoutOurs(name, doc)
	if hooks {
		if err := j.addHooks(doc.root()); err != nil {
			return doc.refuse(err)
		}
	}
	if server {
		if err := j.addServer(doc); err != nil {
			return doc.refuse(err)
		}
	}
	stripped, _ := j.strip(name, doc)
	j.receipt.UndoPatches[name] = newUndoPatch(stripped, original)
	j.planWrite(f, doc.encoding.Encode(doc.String()), doc.diff(doc.String()))
	return nil
}

func (j *job) removeSettings(name string) error {
	f, doc, err := readSettings(j.path(name))
	if err != nil {
		return err
	}
	original := j.withoutOurs(name, doc)
	if original == "" && slices.Contains(j.receipt.Created, f.path) {
		j.planDelete(f, doc.diff(original))
	} else {
		j.planWrite(f, doc.encoding.Encode(original), doc.diff(original))
	}
	return nil
}

// withoutOurs returns the text that the file would have if setup had never run.
func (j *job) withoutOurs(name string, doc *document) string {
	stripped, found := j.strip(name, doc)
	if !found {
		return doc.source
	}
	return j.receipt.UndoPatches[name].apply(stripped)
}

// strip returns the text of doc less our entries and whatever held only them.
func (j *job) strip(name string, doc *document) (stripped string, found bool) {
	doc = doc.clone()
	hooks := name == j.settings.HookFile && j.removeHooks(doc.root())
	server := slices.Contains(j.settings.MCPFiles, name) && j.removeServer(doc.root())
	return doc.String(), hooks || server
}

// planBundledFile installs or updates the skill or the plugin, and records its checksum. It keeps an edited file.
func (j *job) planBundledFile(kind string, f file, edited bool, content string, checksum *string) {
	switch {
	case edited:
		j.notef("Kept %s, which has been edited. To get the current %s, delete it and run this again.", f.path, kind)
		return
	case f.exists:
		j.planWrite(f, []byte(content), "updated the "+kind)
	default:
		j.planWrite(f, []byte(content), "installed the "+kind)
	}
	*checksum = sum(content)
}

// planWrite does nothing if the file already holds next.
func (j *job) planWrite(f file, next []byte, diff string) {
	if !bytes.Equal(f.data, next) {
		j.writes = append(j.writes, write{file: f, next: next, diff: diff})
	}
}

func (j *job) planDelete(f file, diff string) {
	if f.exists {
		j.writes = append(j.writes, write{file: f, delete: true, diff: diff})
	}
}

func (j *job) notef(format string, args ...any) {
	j.result.Notes = append(j.result.Notes, fmt.Sprintf(format, args...))
}

func (j *job) commit(ctx context.Context) error {
	for _, w := range j.writes {
		var err error
		if w.delete {
			err = w.remove()
		} else {
			err = w.save(ctx, w.next)
		}
		if err != nil {
			return cannotWrite(w.path, err)
		}
		if w.diff != "" {
			j.result.Changes = append(j.result.Changes, Change{Path: w.path, Diff: w.diff})
		}
	}
	return nil
}
